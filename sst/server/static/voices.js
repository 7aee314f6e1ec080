// The dialog of enrolled voices: listing, enrolling and deleting them.

import { request } from "./api.js";
import { openMicrophone } from "./microphone.js";

const RECORDING_S = 8;

const $ = (id) => document.getElementById(id);
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const ask = (path, options) => request(`v1/voices${path}`, { bearer: $("key").value.trim(), ...options });

// Runs one action, and then shows the list as it is now, or what went wrong.
async function act(action = () => {}) {
  $("voices-error").hidden = true;
  $("voices-fields").disabled = true;
  try {
    await action();
    $("voices-list").replaceChildren(...(await ask("")).voices.map(row));
  } catch (error) {
    const message = error.code === "unauthorized" ? "Enter this server's API key first." : error.message;
    Object.assign($("voices-error"), { textContent: message, hidden: false });
  } finally {
    $("voices-fields").disabled = false;
    $("voices-status").textContent = "";
  }
}

function row({ id, name }) {
  const onclick = () => act(() => ask(`/${id}`, { method: "DELETE" }));
  const item = element("li");
  item.append(element("bdi", { textContent: name }));
  item.append(element("button", { type: "button", textContent: "Delete", ariaLabel: `Delete ${name}`, onclick }));
  return item;
}

async function enrol(body, type) {
  const query = new URLSearchParams({ name: $("voices-name").value });
  await ask(`?${query}`, { method: "POST", headers: { "Content-Type": type }, body });
  $("voices-name").value = "";
}

async function record() {
  const microphone = await openMicrophone();
  const pieces = [];
  $("voices-status").textContent = `Keep talking for ${RECORDING_S} seconds…`;
  await new Promise((resolve) => {
    microphone.listen((samples) => pieces.push(samples), resolve);
    setTimeout(resolve, RECORDING_S * 1000);
  });
  microphone.close();
  await enrol(new Blob(pieces), `audio/pcm;rate=${microphone.rate}`);
}

$("open-voices").onclick = () => {
  $("voices").showModal();
  act();
};
$("voices-record").onclick = () => $("voices-name").reportValidity() && act(record);
$("voices-choose").onclick = () => $("voices-name").reportValidity() && $("voices-file").click();
$("voices-file").onchange = () => {
  const [file] = $("voices-file").files;
  $("voices-file").value = "";
  if (file) act(() => enrol(file, "application/octet-stream"));
};
$("voices-close").onclick = () => $("voices").close();
