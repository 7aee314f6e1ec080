// The rows of the page's lists.

import { el } from "../common/dom.js";

// `lines` stand one under another, the name first. A missing action is left out.
export const item = (lines, ...actions) => el("li", {}, el("div", { className: "grow" }, ...lines), ...actions.filter(Boolean));

export const note = (text) => el("span", { className: "hint" }, text);

// A screen reader hears what it acts on, since each row has the same buttons.
export function action(label, subject, act) {
  const button = el("button", { type: "button", className: "quiet", ariaLabel: `${label} ${subject}` }, label);
  button.onclick = () => act(button);
  return button;
}

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
