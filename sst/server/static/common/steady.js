// Adds text to a paragraph without moving a word that is already there.

import { el } from "./dom.js";

const LEADING_PUNCTUATION = /^[^\s\p{L}\p{N}]+/u;

// Punctuation that does not fit would take the word before it down to the next row.
// It hangs in the margin instead, so the paragraph must be redrawn if its width changes.
export function appendSteadily(paragraph, text) {
  const [punctuation] = text.match(LEADING_PUNCTUATION) ?? [];
  if (!punctuation || !paragraph.isConnected || !paragraph.hasChildNodes()) return paragraph.append(text);
  const height = paragraph.offsetHeight;
  const node = paragraph.appendChild(new Text(punctuation));
  if (paragraph.offsetHeight > height) {
    const hung = el("span", { className: "hung" }, punctuation);
    Object.assign(hung.style, { display: "inline-block", width: 0, whiteSpace: "nowrap" });
    node.replaceWith(hung);
  }
  paragraph.append(text.slice(punctuation.length));
}
