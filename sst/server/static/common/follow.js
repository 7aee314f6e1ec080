// Follows a session's events, each once, through errors, restarts and a locked screen.

import { request, url } from "./api.js";

const TYPES = ["session.start", "source", "target", "tentative", "speaker", "name", "cue", "line.end", "warning", "session.end"];
const SILENCE_MS = 12_000; // two heartbeats missed: the link is dead, though nothing has said so
const RECENT_MS = 30_000; // what was missed in a shorter break is still news
const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 4000;

// Resolves with `session.end`, or with null if the session is gone or `signal` aborts.
//   onEvent(event, isLive)  `isLive` is false for history: before the page opened, or in a long break
//   onState(state)          "connecting", "live", "paused", "behind", "lost", "ended" or "deleted"
//   onHeartbeat(heartbeat)
//   tail                    starts that many lines before the end
export function follow(session, options) {
  return new Promise((resolve) => new Follower(`v1/sessions/${session}`, options, resolve));
}

class Follower {
  #path;
  #options;
  #resolve;
  #finished = new AbortController();
  #stream = null;
  #timer;
  #state;
  #heardAt = 0;
  #liveAt = 0;
  #retryMs = FIRST_RETRY_MS;
  #after = 0;
  #history = []; // held until it is whole, since a tail cannot be resumed half-way
  #storeIsUp = true;

  constructor(path, options, resolve) {
    this.#path = path;
    this.#options = options;
    this.#resolve = resolve;
    const { signal } = this.#finished;
    // Timers stand still behind a locked screen, and the link has usually died meanwhile.
    const wake = () => !document.hidden && this.#wake();
    document.addEventListener("visibilitychange", wake, { signal });
    for (const type of ["online", "pageshow"]) addEventListener(type, wake, { signal });
    options.signal?.addEventListener("abort", () => this.#finish(null), { signal });
    this.#report("connecting");
    if (options.signal?.aborted) this.#finish(null);
    else this.#connect();
  }

  #connect() {
    const { tail, tentative = false } = this.#options;
    const start = this.#after || !tail ? { after: this.#after } : { tail };
    const query = new URLSearchParams({ ...start, tentative, heartbeat: true, status: true });
    this.#hangUp();
    this.#history &&= [];
    this.#storeIsUp = true;
    this.#stream = new EventSource(url(`${this.#path}/events?${query}`));
    // The browser's own reconnection gives up for good at a proxy's first 502.
    this.#stream.onerror = () => this.#retry();
    for (const type of [...TYPES, "heartbeat", "status"]) {
      this.#stream.addEventListener(type, ({ data }) => this.#receive(JSON.parse(data)));
    }
    this.#expectMore();
  }

  #receive(event) {
    this.#expectMore();
    if (event.type === "status") {
      this.#storeIsUp = event.store === "up";
      if (!this.#storeIsUp) this.#report("lost");
    } else if (event.type === "heartbeat") {
      if (this.#storeIsUp) this.#caughtUp(event);
    } else if (this.#history) {
      this.#history.push(event);
    } else {
      this.#deliver(event, Date.now() - this.#liveAt < RECENT_MS);
    }
    if (event.type === "session.end") {
      this.#deliverHistory();
      this.#finish(event, "ended");
    }
  }

  #caughtUp(heartbeat) {
    this.#retryMs = FIRST_RETRY_MS;
    this.#liveAt = Date.now();
    this.#deliverHistory();
    this.#options.onHeartbeat?.(heartbeat);
    this.#report(heartbeat.state ?? "live");
  }

  #deliverHistory() {
    const history = this.#history ?? [];
    this.#history = null;
    for (const event of history) this.#deliver(event, false);
  }

  #deliver(event, isLive) {
    if (event.id <= this.#after) return;
    this.#after = event.id ?? this.#after;
    this.#options.onEvent(event, isLive);
  }

  #expectMore() {
    this.#heardAt = Date.now();
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#retry(), SILENCE_MS);
  }

  #wake() {
    if (this.#stream && Date.now() - this.#heardAt < SILENCE_MS / 2) return;
    if (this.#state !== "lost") this.#report("connecting");
    this.#connect();
  }

  #retry() {
    this.#hangUp();
    this.#report("lost");
    // At random, so that a hall full of phones does not return at one instant.
    this.#timer = setTimeout(() => this.#connect(), this.#retryMs * (0.5 + Math.random() / 2));
    this.#retryMs = Math.min(2 * this.#retryMs, LAST_RETRY_MS);
    // A stream does not tell why it failed.
    request(this.#path, { signal: AbortSignal.timeout?.(LAST_RETRY_MS) }).catch((error) => {
      if (error.code === "not_found") this.#finish(null, "deleted");
    });
  }

  #hangUp() {
    clearTimeout(this.#timer);
    this.#stream?.close();
    this.#stream = null;
  }

  #finish(end, state) {
    this.#hangUp();
    if (state) this.#report(state);
    this.#finished.abort();
    this.#resolve(end);
  }

  #report(state) {
    if (state === this.#state || this.#finished.signal.aborted) return;
    this.#state = state;
    this.#options.onState?.(state);
  }
}
