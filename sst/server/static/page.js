// Ties the controls to one session at a time.

import { Session } from "./api.js";
import { chosen, offerChoices, showHeadings } from "./choices.js";
import { follow } from "./follow.js";
import { Lines } from "./lines.js";
import { level, openMicrophone } from "./microphone.js";
import { Publisher } from "./publisher.js";
import { askName } from "./speakers.js";
import "./voices.js";

const $ = (id) => document.getElementById(id);

function say(id, message = "") {
  $(id).textContent = message;
  $(id).hidden = !message;
}

function setRunning(running) {
  document.body.classList.toggle("running", running);
  $("choices").disabled = $("microphone").hidden = $("choose").hidden = running;
  $("stop").hidden = !running;
  $("stop").disabled = $("level").hidden = true;
}

function stopRequested() {
  $("stop").disabled = false;
  return new Promise((resolve) => ($("stop").onclick = resolve)).then(() => {
    $("stop").disabled = true;
    say("status", "Finishing…");
  });
}

// An input has a `status`, `send(session, signal)`, which ends the session, and may have `close()`.
async function microphoneInput() {
  const microphone = await openMicrophone();
  async function send(session, signal) {
    await new Promise((resolve, reject) => {
      const publisher = new Publisher(session, microphone.rate, reject);
      signal.addEventListener("abort", () => publisher.close());
      const onSamples = (samples) => {
        publisher.send(samples);
        $("level").value = level(samples);
      };
      microphone.listen(onSamples, () => reject(new Error("The microphone was disconnected.")));
      $("level").hidden = false;
      stopRequested().then(microphone.close).then(() => publisher.drain()).then(resolve);
    })
      .finally(microphone.close)
      .finally(() => session.end());
  }
  return { status: "Listening", send, close: microphone.close };
}

function fileInput(file) {
  // Once the upload has returned nothing is left to discard, so this only hastens a stop.
  const send = (session) =>
    Promise.race([session.upload(file), stopRequested()])
      .catch((error) => {
        throw new Error(error.message.replace(/^The body/, () => file.name));
      })
      .finally(() => session.end({ discard: true }));
  return { status: "Working through the file", send };
}

async function runSession(input, signal) {
  const session = await Session.create(chosen(), $("key").value.trim());
  addEventListener("pagehide", () => session.end(), { signal });
  const lines = new Lines($("lines"), session.languages, (slot, name) => askName(session, slot, name));
  $("lines").classList.toggle("labelled", session.speakers);
  showHeadings(session.languages);
  Object.assign($("download"), { href: `${session.path}/transcript?format=txt`, hidden: false });
  say("status", input.status);
  const ended = follow(session, {
    signal,
    onEvent: (event) => (event.type === "warning" ? say("warning", event.message) : lines.show(event)),
    onConnection: (up) => say("status", up ? input.status : "Reconnecting…"),
  });
  // If the audio fails, the words that came before it are still on their way.
  const sent = input.send(session, signal).catch(async (error) => {
    say("error", error.message);
    await session.describe();
  });
  const end = await Promise.race([ended, sent.then(() => ended)]);
  if (end.reason !== "ended") throw new Error(`The session ended. ${end.message}`);
  await sent; // its error, if any, can arrive after the last event
  if (lines.isEmpty && $("error").hidden) say("warning", "No speech was heard.");
}

async function run(openInput) {
  const connections = new AbortController();
  let input;
  say("error");
  say("warning");
  say("status", "Starting…");
  setRunning(true);
  try {
    input = await openInput();
    await runSession(input, connections.signal);
  } catch (error) {
    say("error", error.code === "unauthorized" ? "Enter this server's API key." : error.message);
  } finally {
    input?.close?.();
    connections.abort();
    setRunning(false);
    say("status", $("error").hidden ? "Finished" : "Stopped");
  }
}

$("microphone").onclick = () => run(microphoneInput);
$("choose").onclick = () => $("file").click();
$("file").onchange = () => {
  const [file] = $("file").files;
  $("file").value = ""; // so that the same file can be chosen again
  if (file) run(() => fileInput(file));
};

try {
  await offerChoices();
  $("microphone").disabled = $("choose").disabled = false;
} catch (error) {
  say("error", error.message);
}
