// The state of the connection, in words.

const WORDS = {
  connecting: "Connecting…",
  live: "Live",
  paused: "Paused",
  behind: "Delayed",
  lost: "Reconnecting…",
  ended: "Ended",
  deleted: "Not available",
};

export function showState(element, state) {
  element.dataset.state = state;
  element.textContent = WORDS[state];
}

// What to tell a reader once `follow` has finished with `end`.
export function farewell(end) {
  if (!end) return "This session was deleted, or its link is wrong.";
  if (end.reason === "idle") return "The session has ended, since no more audio came.";
  return end.reason === "error" ? "The session has ended because of a fault." : "The session has ended.";
}
