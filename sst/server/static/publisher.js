// Sends raw audio over a WebSocket, and sends again what a lost connection left unacknowledged.

const RETRY_MS = 1000;
const KEEP_S = 120; // older audio is dropped, and the server reports a gap

export class Publisher {
  #unacknowledged = [];
  #start = 0; // the first unacknowledged sample
  #end = 0;
  #closed = false;
  #socket;

  constructor(session, rate, onRefusal) {
    Object.assign(this, { session, rate, onRefusal });
    this.#connect();
  }

  send(samples) {
    this.#unacknowledged.push(samples);
    this.#end += samples.length;
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(samples);
    // While connecting, the offset in the URL must stay true.
    if (this.#socket.readyState !== WebSocket.CONNECTING) this.#forget(this.#end - KEEP_S * this.rate);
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

  #connect() {
    if (this.#closed) return;
    const socket = (this.#socket = new WebSocket(this.session.socketUrl(this.rate, this.#start)));
    let message;
    socket.onopen = () => this.#unacknowledged.forEach((samples) => socket.send(samples));
    socket.onmessage = ({ data }) => {
      const reply = JSON.parse(data);
      message = reply.message;
      this.#forget(reply.ack);
    };
    socket.onclose = ({ code }) => {
      if (code >= 4000) this.onRefusal(new Error(message));
      else if (code !== 1000) setTimeout(() => this.#connect(), RETRY_MS);
    };
  }
}
