// Marks a cue's words in the paragraph that already shows them.

import { el } from "../common/dom.js";

export function markCue(paragraph, { kind, source, at }) {
  const text = paragraph.textContent;
  const start = [...text].slice(0, at).join("").length; // `at` counts code points, strings do not
  if (!source || !text.startsWith(source, start)) return;
  const range = new Range();
  range.setStart(...place(paragraph, start + 1, -1));
  range.setEnd(...place(paragraph, start + source.length, 0));
  range.insertNode(el("mark", { className: kind }, range.extractContents()));
}

// The text node that holds the paragraph's `count`th character, and the offset after it, plus `shift`.
function place(paragraph, count, shift) {
  const nodes = document.createTreeWalker(paragraph, NodeFilter.SHOW_TEXT);
  while (nodes.nextNode().length < count) count -= nodes.currentNode.length;
  return [nodes.currentNode, count + shift];
}
