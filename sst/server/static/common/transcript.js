// A session's events as lines. It knows nothing of the page.

// What readers are told in place of speech that has no text, by the warning's code.
export const MISSING = new Map([
  ["gap", "Some audio is missing here"],
  ["unclear", "Some speech could not be made out here"],
]);

class Line {
  lang = null; // the language that was spoken
  texts = new Map(); // language → committed text
  guess = null; // { lang, text } of the tentative words
  speaker = null;
  cues = [];
  ended = false;

  constructor(number) {
    this.number = number;
  }

  text(lang) {
    return this.texts.get(lang) ?? "";
  }
}

export class Transcript {
  source = null; // stays null in two-way mode
  targets = [];
  entries = []; // lines, and a `{ gap }` with its message wherever speech has no text
  #lines = new Map();
  #names = new Map();
  #guessed = null;

  get languages() {
    return [...new Set([this.source, ...this.targets])].filter(Boolean);
  }

  line(number) {
    return this.#lines.get(number);
  }

  // The language of a line's first translation, or its own.
  targetOf(line) {
    return this.targets.find((lang) => lang !== line.lang) ?? line.lang;
  }

  nameOf(slot) {
    return this.#names.get(slot) ?? slot.replace(/^Speaker0*/, "Speaker ");
  }

  // Takes an event, and gives the entries that it changed.
  apply(event) {
    switch (event.type) {
      case "session.start":
        Object.assign(this, { source: event.source, targets: event.targets });
        return [];
      case "name":
        this.#names.set(event.speaker, event.name);
        return this.entries.filter((entry) => entry.speaker === event.speaker);
      case "warning":
        return MISSING.has(event.code) ? [this.#add({ gap: event.message, note: MISSING.get(event.code) })] : [];
      case "session.end":
        return this.#dropGuess();
      default:
        return event.line ? this.#applyToLine(event) : [];
    }
  }

  // Puts in front what `whole`, which was read from the session's start, has before this one's first line.
  extendBack(whole) {
    const firstLine = (entries, number) => entries.findIndex((entry) => entry.number >= number);
    const start = firstLine(this.entries, 1);
    const earlier = whole.entries.slice(0, firstLine(whole.entries, this.entries[start].number));
    this.entries = [...earlier, ...this.entries.slice(start)];
  }

  #applyToLine(event) {
    const { type, lang, text } = event;
    if (!this.#lines.has(event.line)) this.#lines.set(event.line, this.#add(new Line(event.line)));
    const line = this.#lines.get(event.line);
    const endsGuess = type === "source" || type === "tentative" || (type === "line.end" && line.guess);
    const changed = endsGuess ? this.#dropGuess() : [];
    if (type === "source") line.lang = lang;
    if (type === "source" || type === "target") line.texts.set(lang, line.text(lang) + text);
    else if (type === "speaker") line.speaker = event.speaker;
    else if (type === "cue") line.cues.push(event);
    else if (type === "line.end") line.ended = true;
    else if (type === "tentative" && text && !line.ended) (this.#guessed = line).guess = { lang, text };
    return [...changed, line];
  }

  #add(entry) {
    this.entries.push(entry);
    return entry;
  }

  #dropGuess() {
    const line = this.#guessed;
    if (!line) return [];
    line.guess = this.#guessed = null;
    return [line];
  }
}
