// The overlay for OBS. Whatever goes wrong, it shows captions or nothing.

import { sessionInAddress } from "../common/api.js";
import { $ } from "../common/dom.js";
import { follow } from "../common/follow.js";
import { farewell } from "../common/status.js";
import { Feed } from "./feed.js";
import { RollUp } from "./rollup.js";
import { applyLook, readSettings } from "./settings.js";

const SAMPLE = "This is how the captions will look. Each word stays where it appears, and full rows roll up.";

const { settings, problems } = readSettings(location.search);
const fadeS = Number(settings.fade) || Infinity;
const feed = new Feed(settings.lang);
const captions = $("captions");
const rollUp = new RollUp($("rows"), onWord);
let onAir = null; // the line of the newest word
let timer;
let history = []; // what came before the page, until its age is known

function onWord(line) {
  onAir = line;
  showSpeaker();
  captions.classList.remove("idle");
  fadeAfter(fadeS);
}

function fadeAfter(seconds) {
  clearTimeout(timer);
  if (seconds < Infinity && settings.preview === "0") timer = setTimeout(() => captions.classList.add("idle"), 1000 * seconds);
}

function showSpeaker() {
  $("speaker").hidden = settings.speakers === "0" || !onAir?.speaker;
  $("speaker").textContent = $("speaker").hidden ? "" : feed.transcript.nameOf(onAir.speaker);
}

function air(words, isPaced) {
  if (captions.classList.contains("idle")) rollUp.clear();
  rollUp.add(...words, isPaced);
}

function onEvent(event, isLive) {
  for (const words of feed.take(event)) {
    if (isLive) air(words, true);
    else history.push({ words, at: event.wall_s });
  }
  showSpeaker();
}

// After a reload the newest lines return, unless they would have faded by now.
function onHeartbeat({ wall_s }) {
  const left = fadeS - (wall_s - history.at(-1)?.at || 0);
  if (history.length && left > 0) {
    const lines = [...new Set(history.map(({ words }) => words[0]))].slice(-settings.rows);
    for (const { words } of history) if (lines.includes(words[0])) air(words, false);
    fadeAfter(left);
  }
  history = [];
}

// Off air, this says what is wrong with the address.
async function preview() {
  const heard = new AbortController();
  const onState = (state) => {
    if (state === "deleted") problems.push(farewell(null));
    if (state === "lost") problems.push("The server cannot be reached.");
    if (state !== "connecting") heard.abort();
  };
  await follow(sessionInAddress(), { tail: 1, signal: heard.signal, onState, onEvent: (event) => feed.transcript.apply(event) });
  const { languages } = feed.transcript;
  if (languages.length && !feed.hasWishedLanguage) problems.push(`lang must be one of ${languages.join(", ")}, original.`);
  air([{ speaker: "Speaker01" }, "en", problems[0] ?? SAMPLE], false);
}

applyLook(captions, settings);
problems.forEach((problem) => console.warn(problem));
if (settings.preview === "1") preview();
else follow(sessionInAddress(), { tail: Number(settings.rows) + 2, onEvent, onHeartbeat });
