// Follows a session's events, each once, through lost connections and server restarts.

const TYPES = ["source", "target", "tentative", "speaker", "name", "line.end", "warning", "session.end"];
const RETRY_MS = 1000;

// Resolves with `session.end`. Rejects if the session is gone.
export function follow(session, { onEvent, onConnection, signal }) {
  return new Promise((resolve, reject) => {
    let after = 0;
    let stream;

    function receive(message) {
      const event = JSON.parse(message.data);
      after = event.id ?? after;
      onEvent(event);
      if (event.type === "session.end") {
        stream.close();
        resolve(event);
      }
    }

    // The browser's own reconnection gives up for good at a proxy's first 502.
    async function retry() {
      stream.close();
      onConnection(false);
      const problem = await session.describe().then(() => null, (error) => error);
      if (problem?.code === "not_found") reject(new Error("The session was deleted."));
      else setTimeout(connect, RETRY_MS);
    }

    function connect() {
      if (signal.aborted) return;
      stream = new EventSource(`${session.path}/events?tentative=1&status=1&after=${after}`);
      stream.addEventListener("status", ({ data }) => onConnection(JSON.parse(data).store === "up"));
      stream.onopen = () => onConnection(true);
      stream.onerror = retry;
      for (const type of TYPES) stream.addEventListener(type, receive);
    }

    signal.addEventListener("abort", () => stream.close());
    connect();
  });
}
