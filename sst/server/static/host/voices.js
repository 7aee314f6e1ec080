// The dialog of enrolled voices: listing, enrolling and deleting them.

import { $, el } from "../common/dom.js";
import { openCapture } from "./audio/capture.js";
import { attempt, onFile, say } from "./feedback.js";
import { action, item } from "./items.js";
import { requestWithKey } from "./key.js";
import { BINARY } from "./session.js";

const RECORDING_S = 8;

const ask = (path, options) => requestWithKey(`v1/voices${path}`, options);

// Makes one change, and then shows the list as it is now.
async function act(change) {
  const changeAndList = async () => {
    await change?.();
    $("voices-list").replaceChildren(...(await ask("")).voices.map(row));
  };
  await attempt("voices-error", changeAndList, change && $("voices-fields"));
  say("voices-status");
}

function row({ id, name }) {
  const forget = () => act(() => ask(`/${id}`, { method: "DELETE" }));
  return item([el("bdi", {}, name)], action("Delete", name, forget));
}

async function enrol(body, headers) {
  say("voices-status", "Making the voiceprint…");
  await ask(`?${new URLSearchParams({ name: $("voices-name").value })}`, { method: "POST", headers, body });
  $("voices-name").value = "";
}

async function record() {
  const capture = await openCapture({ kind: "microphone", device: $("device").value });
  const batches = [];
  await new Promise((resolve) => {
    let left = RECORDING_S;
    const onBatch = (samples) => {
      batches.push(samples);
      left -= samples.length / capture.rate;
      if (left <= 0) resolve();
      else say("voices-status", `Keep talking for ${Math.ceil(left)} s…`);
    };
    capture.listen({ onBatch, onLoss: resolve });
    $("voices").onclose = resolve;
  });
  capture.close();
  if ($("voices").open) await enrol(new Blob(batches), { "Content-Type": `audio/pcm;rate=${capture.rate}` });
}

$("open-voices").onclick = () => {
  if ($("setup").hidden) {
    $("voices-list").before($("key-field")); // a session may have been opened without the key
    $("key").onchange = () => act();
  }
  $("voices").showModal();
  act();
};
$("voices-record").onclick = () => $("voices-name").reportValidity() && act(record);
$("voices-choose").onclick = () => $("voices-name").reportValidity() && $("voices-file").click();
onFile("voices-file", (file) => act(() => enrol(file, BINARY)));
