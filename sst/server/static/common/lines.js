// The scrolling transcript. Only its end is on the page, so the third hour costs what the first did.

import { el } from "./dom.js";
import { gapRow, Row } from "./row.js";
import { Scroller } from "./scroller.js";
import { Transcript } from "./transcript.js";

export const SHOWN = 60; // entries on the page, and how many more each look back adds

export class Lines {
  transcript = new Transcript();
  #options;
  #rows = new Map(); // entry → row
  #changed = new Set();
  #count = SHOWN;
  #frame = 0;
  #scroll;
  #list = el("div", { className: "lines-list" });
  #earlier = el("button", { className: "quiet earlier", hidden: true, onclick: () => this.#showEarlier() }, "Show earlier lines");
  #scroller;

  // Every option may be left out.
  //   languages                   a list, or a function of the line. By default all of the session's
  //   label                       what a screen reader calls it
  //   speakers                    keeps room for labels, which come after a line's first words
  //   onSpeaker(slot, name)       makes the labels buttons
  //   onCue(paragraph, cue)       marks a cue
  //   readWhole()                 gives a Transcript from the start, for a page that began near the end
  constructor(box, options = {}) {
    this.#options = options;
    const ariaLabel = options.label ?? "Transcript";
    this.#scroll = el("div", { className: "lines-scroll", tabIndex: 0, ariaLabel }, this.#earlier, this.#list);
    this.#scroll.setAttribute("role", "region");
    const live = el("button", { className: "primary to-live", hidden: true, onclick: () => this.#toLive() }, "Back to live");
    this.#scroller = new Scroller(this.#scroll, (isFollowing) => {
      live.hidden = isFollowing;
      if (isFollowing) this.#count = SHOWN;
    });
    this.box = box;
    box.classList.add("lines");
    box.classList.toggle("labelled", Boolean(options.speakers));
    box.replaceChildren(this.#scroll, live);
    let width;
    new ResizeObserver(([{ contentRect }]) => {
      if (width !== contentRect.width) this.redraw();
      else this.#scroller.catchUp();
      width = contentRect.width;
    }).observe(this.#scroll);
  }

  get isEmpty() {
    return !this.transcript.entries.some((entry) => entry.lang);
  }

  show(event) {
    const { entries } = this.transcript;
    const before = entries.length;
    for (const entry of this.transcript.apply(event)) this.#changed.add(entry);
    if (!this.#scroller.isFollowing) this.#count += entries.length - before;
    if (event.type === "speaker") this.box.classList.add("labelled");
    this.#frame ||= requestAnimationFrame(() => this.#draw());
  }

  // Lays everything out anew after `change`, such as another size or language, and keeps the reader's place.
  redraw(change) {
    this.#draw(() => {
      change?.();
      this.#rows.clear();
      this.#list.replaceChildren();
    });
  }

  #draw(change) {
    cancelAnimationFrame(this.#frame);
    this.#frame = 0;
    const { top } = this.#scroll.getBoundingClientRect();
    const [anchor] = [...this.#rows].find(([, row]) => row.element.getBoundingClientRect().bottom > top) ?? [];
    this.#scroller.holding(
      () => this.#rows.get(anchor)?.element,
      () => {
        change?.();
        this.#drawRows();
      },
    );
    this.#scroller.catchUp();
  }

  #drawRows() {
    const { entries } = this.transcript;
    const shown = new Set(entries.slice(-this.#count));
    for (const [entry, row] of this.#rows) {
      if (!shown.has(entry) && this.#rows.delete(entry)) row.element.remove();
    }
    let next = this.#list.firstChild;
    const rows = new Map();
    for (const entry of shown) {
      const known = this.#rows.get(entry);
      const row = known ?? (entry.gap ? gapRow(entry) : new Row(entry, this.#options));
      if (!known || this.#changed.has(entry)) row.update(this.#languagesOf(entry), this.transcript);
      if (known) next = row.element.nextSibling;
      else this.#list.insertBefore(row.element, next);
      rows.set(entry, row);
    }
    this.#rows = rows;
    this.#changed.clear();
    this.#earlier.hidden = entries.length <= this.#count && !this.#beganLate;
  }

  #languagesOf(line) {
    const { languages = this.transcript.languages } = this.#options;
    return typeof languages === "function" ? languages(line) : [...new Set(languages)].filter(Boolean);
  }

  get #beganLate() {
    return Boolean(this.#options.readWhole) && this.transcript.entries.find((entry) => entry.number)?.number > 1;
  }

  async #showEarlier() {
    if (this.#beganLate && this.#count + SHOWN > this.transcript.entries.length) {
      this.#earlier.textContent = "Loading…";
      const whole = await this.#options.readWhole().catch(() => null);
      this.#earlier.textContent = whole ? "Show earlier lines" : "They could not be loaded. Try again";
      if (!whole) return;
      this.transcript.extendBack(whole);
      this.#options = { ...this.#options, readWhole: null };
    }
    this.#draw(() => (this.#count += SHOWN));
    this.#scroll.focus({ preventScroll: true });
  }

  #toLive() {
    this.#scroller.resume();
    this.#scroll.focus({ preventScroll: true });
  }
}
