// Feeds a session from a file. After any break it goes again from its start, and the server drops
// what it has heard.

import { isPassing, sleep } from "../waiting.js";

const RETRY_MS = 2000;

export class FileFeed {
  isSending = false;
  #session;
  #listeners;
  #attempt = null;

  // `listeners` has onDone() and onFault(message).
  constructor(session, listeners) {
    this.#session = session;
    this.#listeners = listeners;
  }

  async open({ file }) {
    const begun = this.#session.notes.file;
    const isOther = begun && (begun.name !== file.name || begun.size !== file.size);
    if (isOther && (await this.#session.describe()).ack) {
      throw new Error(`This session began with ${begun.name}. Choose that file again, or start a new session.`);
    }
    this.#session.note({ file: { name: file.name, size: file.size } });
    this.isSending = true;
    this.#send(file)
      .finally(() => (this.isSending = false))
      .then((isWhole) => isWhole && this.#listeners.onDone())
      .catch((error) => this.#listeners.onFault(error.message.replace(/^The body/, () => file.name)));
  }

  reconnect() {
    this.#attempt?.abort();
  }

  // Once the upload has returned nothing is left to discard, so that only hastens a stop.
  finish() {
    this.close();
    return this.#session.end({ discard: true });
  }

  close() {
    this.isSending = false;
    this.#attempt?.abort();
  }

  async #send(file) {
    while (this.isSending) {
      this.#attempt = new AbortController();
      try {
        await this.#session.upload(file, this.#attempt.signal);
        return true;
      } catch (error) {
        if (!this.isSending) break;
        if (!isPassing(error)) throw error;
      }
      // To a script, a file that has gone looks like a server that has.
      await file.slice(0, 1).text().catch(() => Promise.reject(new Error(`${file.name} can no longer be read.`)));
      await sleep(RETRY_MS);
    }
    return false;
  }
}
