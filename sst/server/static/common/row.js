// One line of a transcript on the page: its speaker, and a paragraph for each language.

import { el } from "./dom.js";
import { writtenIn } from "./languages.js";
import { appendSteadily } from "./steady.js";

const HUE_STEP = 137; // the golden angle keeps any number of speakers' colours apart

export class Row {
  #line;
  #options;
  #label;
  #cells = new Map(); // language → its paragraph, and how much of its text and cues that shows

  constructor(line, options) {
    this.#line = line;
    this.#options = options;
    this.element = el("div", { className: "line", dataset: { line: line.number } });
  }

  update(languages, transcript) {
    const line = this.#line;
    if (String(languages) !== String([...this.#cells.keys()])) this.#makeCells(languages);
    for (const [lang, cell] of this.#cells) this.#fill(cell, lang);
    if (line.speaker) this.#name(line.speaker, transcript.nameOf(line.speaker));
    this.element.hidden = !languages.some((lang) => line.text(lang) || line.guess?.lang === lang);
  }

  #makeCells(languages) {
    this.#cells.forEach(({ paragraph }) => paragraph.remove());
    const cell = (lang) => ({ paragraph: el("p", writtenIn(lang)), length: 0, cues: 0 });
    this.#cells = new Map(languages.map((lang) => [lang, cell(lang)]));
    this.#cells.forEach(({ paragraph }) => this.element.append(paragraph));
  }

  #fill(cell, lang) {
    const { paragraph } = cell;
    const line = this.#line;
    const text = line.text(lang);
    const isSpoken = lang === (line.lang ?? line.guess?.lang);
    paragraph.className = isSpoken ? "spoken" : "translated";
    paragraph.querySelector(".tail")?.remove();
    if (text.length > cell.length) appendSteadily(paragraph, text.slice(cell.length));
    cell.length = text.length;
    if (isSpoken) {
      for (const cue of line.cues.slice(cell.cues)) this.#options.onCue?.(paragraph, cue);
      cell.cues = line.cues.length;
    }
    if (line.guess?.lang === lang) paragraph.append(el("span", { className: "tail", ariaHidden: "true" }, line.guess.text));
  }

  #name(slot, name) {
    const { onSpeaker } = this.#options;
    if (!this.#label) {
      const action = onSpeaker && { title: "Name this speaker", onclick: () => onSpeaker(slot, this.#label.textContent) };
      this.#label = el(action ? "button" : "span", { className: "speaker", dir: "auto", dataset: { slot }, ...action });
      this.#label.style.setProperty("--hue", (Number(slot.match(/\d+$/)) * HUE_STEP) % 360);
      this.element.prepend(this.#label);
    }
    if (this.#label.textContent !== name) this.#label.textContent = name;
  }
}

export function gapRow({ gap, note }) {
  return { element: el("p", { className: "gap", title: gap }, note), update() {} };
}
