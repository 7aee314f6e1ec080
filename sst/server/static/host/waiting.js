// Waiting, asking again, and telling which failures are worth that.

export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// No answer at all, a server that is starting or stopping, or a proxy that has lost it.
export const isPassing = ({ status, code }) => !status || status === 503 || (status > 500 && !code);

// Runs `action` until it works, or fails for good.
export async function persist(action, onFailure) {
  for (;;) {
    try {
      return await action();
    } catch (error) {
      if (!isPassing(error)) throw error;
      onFailure?.(error);
    }
    await sleep(1000);
  }
}

// Runs `action` every so often while the page is seen. A lost link is reported elsewhere.
export async function poll(action, everyMs, signal) {
  while (!signal.aborted) {
    if (!document.hidden) await action().catch(() => {});
    await sleep(everyMs);
  }
}
