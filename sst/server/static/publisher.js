// Sends raw audio over a WebSocket, and sends again what a lost connection left unacknowledged.

const RETRY_MS = 1000;
const KEEP_S = 120; // older audio is dropped, and the server reports a gap
const SILENCE_MS = 30_000; // a server that acknowledges nothing for this long is given up
const DRAIN_MS = 15_000;

export class Publisher {
  #unacknowledged = [];
  #start = 0; // the first unacknowledged sample
  #end = 0;
  #closed = false;
  #socket;
  #watchdog;

  constructor(session, rate, onRefusal) {
    Object.assign(this, { session, rate, onRefusal });
    this.#connect();
  }

  send(samples) {
    this.#unacknowledged.push(samples);
    this.#end += samples.length;
    if (this.#socket.readyState === WebSocket.OPEN) {
      this.#socket.send(samples);
      this.#watchdog ??= setTimeout(() => this.#reconnect(), SILENCE_MS);
    }
    // While connecting, the offset in the URL must stay true.
    if (this.#socket.readyState !== WebSocket.CONNECTING) this.#forget(this.#end - KEEP_S * this.rate);
  }

  // Resolves once all audio is on its way, so that a stop while reconnecting loses none.
  async drain() {
    const deadline = Date.now() + DRAIN_MS;
    while (this.#socket.readyState !== WebSocket.OPEN || this.#socket.bufferedAmount) {
      if (this.#closed || Date.now() > deadline) return;
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
  }

  close() {
    this.#closed = true;
    this.#socket.close();
  }

  #forget(until) {
    while (this.#unacknowledged.length && this.#start + this.#unacknowledged[0].length <= until) {
      this.#start += this.#unacknowledged.shift().length;
    }
  }

  #calm() {
    clearTimeout(this.#watchdog);
    this.#watchdog = undefined;
  }

  // A frozen server never finishes the closing handshake, so this does not wait for it.
  #reconnect() {
    this.#socket.onmessage = this.#socket.onclose = null;
    this.#socket.close();
    this.#calm();
    this.#connect();
  }

  #connect() {
    if (this.#closed) return;
    const socket = (this.#socket = new WebSocket(this.session.socketUrl(this.rate, this.#start)));
    let message;
    socket.onopen = () => this.#unacknowledged.forEach((samples) => socket.send(samples));
    socket.onmessage = ({ data }) => {
      const reply = JSON.parse(data);
      message = reply.message;
      this.#calm();
      this.#forget(reply.ack);
    };
    socket.onclose = ({ code }) => {
      this.#calm();
      if (code >= 4000) this.onRefusal(new Error(message));
      else if (code !== 1000) setTimeout(() => this.#connect(), RETRY_MS);
    };
  }
}
