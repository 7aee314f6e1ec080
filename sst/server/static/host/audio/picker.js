// The fields that choose what is heard. They serve the set-up, and then move into the session.

import { $ } from "../../common/dom.js";
import { attempt, say } from "../feedback.js";
import { level, openCapture } from "./capture.js";
import { INSECURE } from "./inputs.js";

const HINTS = {
  microphone: "For a room. Put the microphone near whoever speaks.",
  tab: "For a webinar or a stream that plays in another tab.",
  both: "For a call in another tab: the tab has the others' voices, and the microphone has yours.",
  file: "Any audio or video file. It is worked through as fast as the server can.",
};

const radios = [...document.getElementsByName("kind")];
const kind = () => radios.find((radio) => radio.checked).value;
let trial = null;

function show() {
  stopTrial();
  $("kind-hint").textContent = HINTS[kind()];
  $("device-field").hidden = !navigator.mediaDevices || !["microphone", "both"].includes(kind());
  $("file-field").hidden = kind() !== "file";
  say("insecure", navigator.mediaDevices || kind() === "file" ? "" : INSECURE);
}

// A browser names its microphones only once one has been allowed.
export async function listDevices(wanted = $("device").value) {
  const devices = (await navigator.mediaDevices?.enumerateDevices()) ?? [];
  const named = devices.filter(({ kind, label, deviceId }) => kind === "audioinput" && label && deviceId !== "default");
  const option = ({ label, deviceId }) => new Option(label, deviceId, false, deviceId === wanted);
  $("device").replaceChildren(new Option("The system's default", ""), ...named.map(option));
}

export async function offerAudio(choice = {}) {
  for (const radio of radios) radio.checked = radio.value === (choice.kind ?? "microphone");
  show();
  await listDevices(choice.device);
}

export function chosenAudio() {
  stopTrial();
  const [file] = $("file").files;
  if (kind() === "file" && !file) throw new Error("Choose a file first.");
  return { kind: kind(), device: $("device").value, file };
}

// A session's samples are counted either along a file or along the clock, so it stays with one.
export function movePicker(place) {
  const isFile = kind() === "file";
  for (const radio of radios) radio.parentElement.hidden = isFile || radio.value === "file";
  $("kinds").hidden = isFile;
  $("try").hidden = true;
  place.prepend($("picker"));
}

function stopTrial() {
  trial?.close();
  trial = null;
  $("trial-level").hidden = true;
  $("try").textContent = "Test";
}

async function startTrial() {
  const capture = await openCapture({ kind: "microphone", device: $("device").value });
  stopTrial();
  trial = capture;
  $("trial-level").hidden = false;
  $("try").textContent = "Stop test";
  trial.listen({ onBatch: (samples) => ($("trial-level").value = level(samples)), onLoss: stopTrial });
  await listDevices();
}

for (const radio of radios) radio.onchange = show;
$("try").onclick = () => (trial ? stopTrial() : attempt("error", startTrial, $("try")));
$("device").onchange = () => trial && attempt("error", startTrial, $("try"));
navigator.mediaDevices?.addEventListener("devicechange", () => listDevices());
