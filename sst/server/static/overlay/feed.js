// Picks from a session the text that goes on air, in the order of its lines.

import { preferred } from "../common/languages.js";
import { Transcript } from "../common/transcript.js";

export class Feed {
  transcript = new Transcript();
  #wish;
  #sent = new Map(); // unfinished line → how much of its text has been given out

  // `wish` is a language, "original", or null for the first target.
  constructor(wish) {
    this.#wish = wish;
  }

  get hasWishedLanguage() {
    return !this.#wish || this.#wish === "original" || Boolean(preferred(this.transcript.languages, [this.#wish]));
  }

  // Yields [line, lang, text] for the words that this event releases.
  *take(event) {
    const line = this.transcript.apply(event).at(-1);
    if (event.type === "source" && !this.#sent.has(line)) this.#sent.set(line, 0);
    let awaitsTranslation = false;
    for (const [line, sent] of this.#sent) {
      const lang = this.#languageOf(line);
      const isSpoken = lang === line.lang;
      // In two-way mode a reply can begin while the question is still being translated.
      if (isSpoken && awaitsTranslation) return;
      const text = line.text(lang);
      if (line.ended) this.#sent.delete(line);
      else this.#sent.set(line, text.length);
      awaitsTranslation ||= !isSpoken && !line.ended;
      if (text.length > sent) yield [line, lang, text.slice(sent)];
    }
  }

  #languageOf(line) {
    if (this.#wish === "original") return line.lang;
    const { languages, targets } = this.transcript;
    return preferred(languages, this.#wish ? [this.#wish] : []) ?? targets[0] ?? line.lang;
  }
}
