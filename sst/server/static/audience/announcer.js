// Hands a screen reader whole clauses: word by word, it would stutter.

import { el } from "../common/dom.js";
import { MISSING } from "../common/transcript.js";
import { writtenIn } from "../common/languages.js";

const CLAUSE_END = /\p{Terminal_Punctuation}[\p{Pe}\p{Pi}\p{Pf}"']*$/u;
const LONGEST = 120; // characters, for speech that comes without punctuation
const KEPT = 10;

export class Announcer {
  #log;
  #transcript;
  #clauses = new Map(); // line number → { lang, text } not yet announced
  #speaker = null;

  constructor(log, transcript) {
    this.#log = log;
    this.#transcript = transcript;
  }

  // Takes a live event, for a reader of `language`.
  hear({ type, line, lang, text, code }, language) {
    if ((type === "source" || type === "target") && lang === language) {
      const before = this.#clauses.get(line);
      const clause = (before?.lang === lang ? before.text : "") + text;
      this.#clauses.set(line, { lang, text: clause });
      if (CLAUSE_END.test(clause) || clause.length > LONGEST) this.#flush(line);
    } else if (type === "line.end") {
      this.#flush(line);
    } else if (type === "warning" && MISSING.has(code)) {
      this.#say(el("p", {}, `${MISSING.get(code)}.`));
    }
  }

  #flush(number) {
    const clause = this.#clauses.get(number);
    if (!this.#clauses.delete(number)) return;
    const { speaker } = this.#transcript.line(number);
    const credit = speaker && speaker !== this.#speaker ? `${this.#transcript.nameOf(speaker)}: ` : "";
    this.#speaker = speaker ?? this.#speaker;
    this.#say(el("p", writtenIn(clause.lang), credit + clause.text.trim()));
  }

  #say(paragraph) {
    this.#log.append(paragraph);
    if (this.#log.children.length > KEPT) this.#log.firstChild.remove();
  }
}
