// Feeds a session from a microphone or a tab, through pauses, lost devices and reloads.

import { level, openCapture } from "./capture.js";
import { Publisher } from "./publisher.js";
import { stash, unstash } from "./stash.js";
import { Tape } from "./tape.js";

const MARK_MS = 1000; // how often the place is noted, for a page that crashes
const FIRST_TELL_MS = 1000; // into a pause, when the last sound has reached the server
const TELL_MS = 10_000; // and again, for a server that has restarted

export class LiveFeed {
  isPaused = false;
  wasInterrupted = false; // by a reload of this tab, while it was capturing
  #session;
  #listeners;
  #capture = null;
  #tape = null;
  #publisher = null;
  #markedAt = 0;
  #tellAt = null;
  #isClosed = false;

  // `listeners` has onChange(), onLevel(level) and onFault(message).
  constructor(session, listeners) {
    this.#session = session;
    this.#listeners = listeners;
    const stashed = unstash(session);
    if (stashed && session.notes.mark) {
      this.#thread(session.notes.mark);
      for (const { at, samples } of stashed.pieces) this.#tape.put(at, samples);
      this.isPaused = this.#tape.isPaused;
      this.wasInterrupted = stashed.wasCapturing;
    }
    addEventListener("pagehide", () => this.#leave());
  }

  get isSending() {
    return Boolean(this.#capture?.isRunning);
  }

  get isLost() {
    return Boolean(this.#publisher?.isLost);
  }

  // Starts, or changes over without a break. A `choice` may bring its `capture` along.
  async open(choice) {
    const capture = choice.capture ?? (await openCapture(choice, this.#session.notes.mark?.rate));
    if (this.#isClosed) return capture.close();
    if (!this.#tape) this.#thread(this.#session.notes.mark ?? { rate: capture.rate });
    this.#capture?.close();
    this.#capture = capture;
    capture.listen({
      onBatch: (samples, time) => this.#hear(samples, time),
      onState: this.#listeners.onChange,
      onLoss: (message, isTotal) => {
        if (isTotal) this.#stopCapturing();
        this.#listeners.onFault(`${message} ${isTotal ? "Nothing is heard until you resume." : "The other source is still heard. Switch under Audio to have both again."}`);
      },
    });
  }

  reconnect() {
    this.#publisher?.reconnect();
  }

  async finish() {
    this.#isClosed = true;
    this.#stopCapturing();
    await this.#publisher?.deliver();
    await this.#session.end();
  }

  close() {
    this.#isClosed = true;
    this.#giveUp();
  }

  #thread(mark) {
    this.#tape = new Tape(mark);
    this.#publisher = new Publisher(this.#session, this.#tape, {
      onChange: this.#listeners.onChange,
      onRefusal: ({ code, message }) => {
        this.#giveUp();
        this.#listeners.onFault(code === "replaced" ? "Another tab has taken over this session's audio." : message);
      },
    });
  }

  #hear(samples, time) {
    this.#tape.record(samples, time, this.isPaused);
    this.#publisher.pump();
    this.#listeners.onLevel(this.isPaused ? null : level(samples));
    this.#tellOfPause(time);
    if (Math.abs(time - this.#markedAt) < MARK_MS) return;
    this.#markedAt = time;
    this.#session.note({ mark: this.#tape.mark });
  }

  // So that the audience's pages say so. The next sound ends it.
  #tellOfPause(time) {
    this.#tellAt = this.isPaused && !this.isLost ? (this.#tellAt ?? time + FIRST_TELL_MS) : null;
    if (this.#tellAt === null || time < this.#tellAt) return;
    this.#tellAt = time + TELL_MS;
    this.#session.ask("/pause", { method: "POST" }).catch(() => {});
  }

  #stopCapturing() {
    this.#capture?.close();
    this.#capture = null;
    this.#tape?.cut();
    this.#listeners.onLevel(null);
  }

  #giveUp() {
    this.#stopCapturing();
    this.#publisher?.close();
    this.#tape = this.#publisher = null;
  }

  #leave() {
    if (!this.#tape) return;
    // A tab that has long been silent must not set the place back.
    if (this.#tape.end >= (this.#session.notes.mark?.end ?? 0)) this.#session.note({ mark: this.#tape.mark });
    stash(this.#session, this.#tape, Boolean(this.#capture));
  }
}
