// The interpreter's page: what is hard to catch or recall, where the eye expects it.

import { offerAppearance } from "../common/appearance.js";
import { $ } from "../common/dom.js";
import { languageName } from "../common/languages.js";
import { Lines } from "../common/lines.js";
import { Preferences } from "../common/preferences.js";
import { read, readWhole } from "../common/reading.js";
import { markCue } from "./mark.js";
import { Panel } from "./panel.js";

const preferences = new Preferences("booth");
const panels = new Map(["number", "term", "name"].map((kind) => [kind, new Panel($(kind))]));

// Two panes, since a translation that grew beneath its line would push the next line down.
const spoken = (line) => (line.lang ? [line.lang] : []);
const floor = new Lines($("lines"), { languages: spoken, onCue: markCue, readWhole });
const { transcript } = floor;
const translated = (line) => spoken(line).map(() => transcript.targetOf(line));
const machine = new Lines($("translation"), { languages: translated, label: "Machine translation" });

function showTranslation() {
  $("translation-choice").hidden = transcript.languages.length < 2;
  $("machine").hidden = $("translation-choice").hidden || !$("translated").checked;
}

function showLanguages({ source, targets }) {
  $("floor-title").append(` · ${(source ? [source] : targets).map(languageName).join(" and ")}`);
  showTranslation();
}

preferences.bind("translated", showTranslation);
offerAppearance($("open-appearance"), preferences, 2.125, (change) => {
  floor.redraw(change);
  machine.redraw();
});

read((event) => {
  floor.show(event);
  if (event.type !== "speaker") machine.show(event);
  if (event.type === "session.start") showLanguages(event);
  if (event.type === "cue") panels.get(event.kind)?.show(event, transcript.line(event.line).lang ?? event.lang);
});
