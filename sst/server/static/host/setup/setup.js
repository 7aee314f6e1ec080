// The form that starts a session. It opens with the last session's choices.

import { openCapture } from "../audio/capture.js";
import { chosenAudio, offerAudio } from "../audio/picker.js";
import { $ } from "../../common/dom.js";
import { attempt, onSubmit } from "../feedback.js";
import { Session } from "../session.js";
import { browserStore } from "../storage.js";
import { chosenLanguages, offerLanguages } from "./languages.js";
import { offerPast } from "./past.js";

// The audio comes first, so that a refused microphone leaves no empty session behind.
async function begin() {
  const audio = chosenAudio();
  const choices = { ...chosenLanguages(), latency: $("latency").value, speakers: $("speakers").checked };
  const capture = audio.kind === "file" ? null : await openCapture(audio);
  $("start").textContent = "Loading the models…";
  try {
    const session = await Session.create({ ...choices, title: $("title").value });
    browserStore.set("choices", { ...choices, audio: { kind: audio.kind, device: audio.device } });
    return { session, audio: { ...audio, capture }, glossary: $("first-glossary").files[0] };
  } catch (error) {
    capture?.close();
    throw error;
  } finally {
    $("start").textContent = "Start";
  }
}

// Resolves with { session, audio, glossary } once a session has been created.
export async function offerSetup(defaults) {
  const last = browserStore.get("choices") ?? defaults;
  $("latency").value = last.latency;
  $("speakers").checked = last.speakers;
  await Promise.all([offerLanguages(last, defaults), offerAudio(last.audio)]);
  $("setup").hidden = false;
  offerPast(defaults.needs_key);
  return new Promise((resolve) => onSubmit("new", () => attempt("error", () => begin().then(resolve), $("start"))));
}
