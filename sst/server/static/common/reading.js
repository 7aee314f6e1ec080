// What the audience page and the booth page do alike: follow the session in their address.

import { request, sessionInAddress, url } from "./api.js";
import { $ } from "./dom.js";
import { follow } from "./follow.js";
import { SHOWN } from "./lines.js";
import { farewell, showState } from "./status.js";
import { Transcript } from "./transcript.js";

const session = sessionInAddress();

export async function readWhole(id = session) {
  const response = await fetch(url(`v1/sessions/${id}/transcript?format=jsonl`));
  if (!response.ok) throw new Error(`The server answered ${response.status}.`);
  const whole = new Transcript();
  for (const row of (await response.text()).split("\n")) if (row) whole.apply(JSON.parse(row));
  return whole;
}

// Shows the connection in #status, and the session's end in #farewell.
export async function read(onEvent) {
  request(`v1/sessions/${session}`).then(introduce, () => {}); // the page works without it
  const awake = new AbortController();
  keepScreenOn(awake.signal);
  const end = await follow(session, {
    tail: SHOWN,
    onState: (state) => showState($("status"), state),
    onEvent(event, isLive) {
      if (event.type === "source") $("waiting").hidden = true;
      onEvent(event, isLive);
    },
  });
  awake.abort();
  $("waiting").hidden = true;
  $("farewell").textContent = farewell(end);
  // Whoever deletes a session wants its words gone.
  if (!end) document.querySelectorAll("[data-words]").forEach((part) => part.remove());
}

function introduce({ title, speakers }) {
  document.body.classList.toggle("labelled", speakers);
  if (!title) return;
  document.title = `${title} · ${document.title}`;
  $("title").textContent = title;
}

// Browsers allow this over HTTPS only, and take it back whenever the page is hidden.
function keepScreenOn(signal) {
  let lock;
  const ask = async () => (lock = await navigator.wakeLock?.request().catch(() => null));
  document.addEventListener("visibilitychange", ask, { signal });
  signal.addEventListener("abort", () => lock?.release());
  ask();
}
