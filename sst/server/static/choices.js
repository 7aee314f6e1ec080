// The language, delay and key fields.

import { request } from "./api.js";

// Offered beside the server's defaults. The server says so if it has no model for a choice.
const COMMON = "ar cs de en es fr hi it ja ko nl pl pt ro ru sv tr uk vi zh".split(" ");

const $ = (id) => document.getElementById(id);
const names = new Intl.DisplayNames(["en"], { type: "language" });

function offer(select, codes, chosen) {
  const options = [...new Set(codes)].map((code) => new Option(names.of(code), code));
  select.append(...options.sort((a, b) => a.text.localeCompare(b.text)));
  select.value = chosen;
}

export async function offerChoices() {
  const { source, targets, latency, speakers, needs_key } = await request("v1/defaults");
  $("target").append(new Option("Transcript only", ""));
  offer($("source"), [...COMMON, source], source);
  offer($("target"), [...COMMON, ...targets], targets[0] ?? "");
  $("latency").value = latency;
  $("speakers").value = speakers ? "on" : "";
  $("key-field").hidden = !needs_key;
  showHeadings([source, ...targets]);
}

export function chosen() {
  const targets = $("target").value ? [$("target").value] : [];
  return { source: $("source").value, targets, latency: $("latency").value, speakers: Boolean($("speakers").value) };
}

export function showHeadings([source, target]) {
  $("source-name").textContent = names.of(source);
  $("target-name").textContent = target ? names.of(target) : "";
}
