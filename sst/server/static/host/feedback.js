// Telling the host what went wrong, and asking before what cannot be undone.

import { $ } from "../common/dom.js";

export function say(id, message = "") {
  if ($(id).textContent !== message) $(id).textContent = message;
  $(id).hidden = !message;
}

// Runs `action` with `control` disabled, and shows its failure in the element `id`.
export async function attempt(id, action, control) {
  const focused = document.activeElement;
  say(id);
  if (control) control.disabled = true;
  try {
    await action();
  } catch (error) {
    say(id, error.message);
    $(id).scrollIntoView({ block: "nearest" });
  } finally {
    if (control) control.disabled = false;
    if (document.activeElement === document.body) focused.focus({ preventScroll: true });
  }
}

export function onSubmit(id, action) {
  $(id).onsubmit = (event) => {
    event.preventDefault();
    action();
  };
}

// Hands over the file that is chosen with the input `id`, even if it is the last one again.
export function onFile(id, action) {
  $(id).onchange = () => {
    const [file] = $(id).files;
    $(id).value = "";
    if (file) action(file);
  };
}

export function confirmed(question, consequence, answer) {
  $("confirm-title").textContent = question;
  $("confirm-text").textContent = consequence;
  $("confirm-yes").textContent = answer;
  $("confirm").returnValue = "";
  $("confirm").showModal();
  return new Promise((resolve) => ($("confirm").onclose = () => resolve($("confirm").returnValue === "yes")));
}

for (const button of document.querySelectorAll("[data-closes]")) button.onclick = () => button.closest("dialog").close();
