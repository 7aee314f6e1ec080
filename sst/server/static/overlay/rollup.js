// Roll-up captions: words fill the bottom row, and a full row moves up whole.

import { el } from "../common/dom.js";
import { writtenIn } from "../common/languages.js";
import { appendSteadily } from "../common/steady.js";

const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}";
const WORDS = new RegExp(`\\s*(?:[${UNSPACED}]|[^\\s${UNSPACED}]+)`, "gu");
const ROW_MS = 900; // between two rolls, so that a sentence that arrives whole can be read
const ROLL_MS = 160;
const MOST_WAITING = 120; // words. Beyond this, keeping up matters more than reading time
const KEPT = 8; // paragraphs: more than the most rows

export class RollUp {
  #rows;
  #onWord;
  #waiting = [];
  #line = null; // of the last paragraph
  #isResting = false;

  // `onWord(line)` is called as a word goes on air.
  constructor(rows, onWord) {
    this.#rows = rows;
    this.#onWord = onWord;
  }

  add(line, lang, text, isPaced) {
    for (const word of text.match(WORDS) ?? []) this.#waiting.push({ line, lang, word, isPaced });
    this.#drain();
  }

  clear() {
    this.#rows.replaceChildren();
    this.#line = null;
  }

  #drain() {
    while (this.#waiting.length && this.#place(this.#waiting[0])) this.#onWord(this.#waiting.shift().line);
  }

  // False if the word needs a new row, and it is too soon for one.
  #place({ line, lang, word, isPaced }) {
    const rows = this.#rows;
    const height = rows.offsetHeight;
    const paragraph = line === this.#line ? rows.lastChild : rows.appendChild(el("p", writtenIn(lang)));
    const last = paragraph.lastChild;
    appendSteadily(paragraph, word);
    const rise = rows.offsetHeight - height;
    if (rise && height && isPaced) {
      if (this.#isResting && this.#waiting.length <= MOST_WAITING) {
        if (!last) paragraph.remove();
        else while (last.nextSibling) last.nextSibling.remove();
        return false;
      }
      this.#roll(rise);
    }
    this.#line = line;
    if (rows.children.length > KEPT) rows.firstChild.remove();
    return true;
  }

  #roll(rise) {
    if (this.#isResting) return;
    this.#rows.animate({ transform: [`translateY(${rise}px)`, "none"] }, { duration: ROLL_MS, easing: "ease-out" });
    this.#isResting = true;
    setTimeout(() => {
      this.#isResting = false;
      this.#drain();
    }, ROW_MS);
  }
}
