// The growing text. Everything is inserted as text, never as markup.

const STICK_PX = 60; // further from the bottom than this, the reader is looking back
const HUE_STEP = 137; // the golden angle keeps any number of speakers' colours apart

export class Lines {
  #cells = new Map(); // line number → language → paragraph
  #tails = new Map(); // language → its tentative words
  #names = new Map(); // slot → name

  // `onSpeaker(slot, name)` is called when a label is pressed.
  constructor(box, languages, onSpeaker) {
    Object.assign(this, { box, languages, onSpeaker });
    box.replaceChildren();
  }

  show(event) {
    const { box } = this;
    const atBottom = box.scrollHeight - box.scrollTop - box.clientHeight < STICK_PX;
    if (event.type === "tentative") this.#guess(event);
    else if (event.type === "source" || event.type === "target") this.#commit(event);
    else if (event.type === "speaker") this.#label(event);
    else if (event.type === "name") this.#rename(event);
    else if (event.type === "line.end") this.#dropTails(event.line);
    else if (event.type === "session.end") this.#tails.forEach((tail) => tail.remove());
    if (atBottom) box.scrollTop = box.scrollHeight;
  }

  get isEmpty() {
    return this.box.textContent === "";
  }

  #commit({ line, lang, text }) {
    this.#tails.get(lang)?.remove();
    this.#cell(line, lang).append(text);
  }

  #guess({ line, lang, text }) {
    this.#tails.get(lang)?.remove();
    if (!text) return;
    const tail = Object.assign(document.createElement("span"), { className: "tail", textContent: text });
    tail.ariaHidden = "true";
    this.#tails.set(lang, tail);
    this.#cell(line, lang).append(tail);
  }

  #label({ line, speaker }) {
    const textContent = this.#names.get(speaker) ?? speaker;
    const label = Object.assign(document.createElement("button"), { className: "speaker", textContent, dir: "auto" });
    label.dataset.slot = speaker;
    label.title = "Name this speaker";
    label.style.setProperty("--hue", (Number(speaker.match(/\d+$/)) * HUE_STEP) % 360);
    label.onclick = () => this.onSpeaker(speaker, label.textContent);
    this.#cell(line, this.languages[0]).before(label);
  }

  #rename({ speaker, name }) {
    this.#names.set(speaker, name);
    for (const label of this.box.querySelectorAll(".speaker")) {
      if (label.dataset.slot === speaker) label.textContent = name;
    }
  }

  #dropTails(line) {
    this.#cells.get(line)?.forEach((cell) => cell.querySelector(".tail")?.remove());
  }

  #cell(line, lang) {
    if (!this.#cells.has(line)) {
      const paragraph = (code) => Object.assign(document.createElement("p"), { lang: code, dir: "auto" });
      const cells = new Map(this.languages.map((code) => [code, paragraph(code)]));
      const row = Object.assign(document.createElement("div"), { className: "row" });
      row.append(...cells.values());
      this.box.append(row);
      this.#cells.set(line, cells);
    }
    return this.#cells.get(line).get(lang);
  }
}
