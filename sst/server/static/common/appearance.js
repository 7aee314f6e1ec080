// The dialog in which a reader chooses the text's size and the colours.

import { el } from "./dom.js";

const THEMES = { system: "Automatic", light: "Light", dark: "Dark" };
const PHONE_SIZE = 1.375;
const isPhone = matchMedia("(max-width: 44rem), (max-height: 30rem)").matches;

// Sizes are in rem. `onSize(change)` must call `change`, and lay the text out anew.
export function offerAppearance(opener, preferences, usualSize, onSize) {
  const size = el("input", { id: "size", type: "range", min: 1, max: 4, step: 0.125 });
  size.value = isPhone ? PHONE_SIZE : usualSize;
  const form = el(
    "form",
    { method: "dialog" },
    el("h2", {}, "Appearance"),
    el("label", { className: "field" }, "Text size", size),
    el("fieldset", { className: "field" }, el("legend", {}, "Colours"), themes(preferences)),
    el("button", { className: "primary" }, "Done"),
  );
  const dialog = el("dialog", { id: "appearance", ariaLabel: "Appearance" }, form);
  dialog.addEventListener("click", ({ target }) => target === dialog && dialog.close());
  document.body.append(dialog);
  opener.onclick = () => dialog.showModal();
  preferences.bind("size", (rem) => onSize(() => document.body.style.setProperty("--text-size", `${rem}rem`)));
}

function themes(preferences) {
  const chosen = (document.documentElement.dataset.theme = preferences.get("theme") ?? "system");
  const choice = ([theme, label]) => {
    const onchange = () => preferences.set("theme", (document.documentElement.dataset.theme = theme));
    return el("label", {}, el("input", { type: "radio", name: "theme", checked: theme === chosen, onchange }), label);
  };
  return el("div", { className: "segmented" }, ...Object.entries(THEMES).map(choice));
}
