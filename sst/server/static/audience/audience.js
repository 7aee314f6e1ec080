// The audience's page: everything in the reader's language, and the other beside it if they wish.

import { offerAppearance } from "../common/appearance.js";
import { $, el } from "../common/dom.js";
import { ownName, preferred } from "../common/languages.js";
import { Lines } from "../common/lines.js";
import { Preferences } from "../common/preferences.js";
import { read, readWhole } from "../common/reading.js";
import { Announcer } from "./announcer.js";

const [language, both] = [$("language"), $("both")];
const preferences = new Preferences("audience");
const lines = new Lines($("lines"), { languages: languagesOf, readWhole, label: "Captions" });
const { transcript } = lines;
const announcer = new Announcer($("announcements"), transcript);

function languagesOf(line) {
  const own = language.value;
  const other = transcript.languages.find((lang) => lang !== own);
  if (both.checked && other) return [own, other];
  // A line whose translation never came is better read in the original than missed.
  return [line.ended && line.lang && !line.text(own) ? line.lang : own];
}

function offerLanguages() {
  const { languages, targets } = transcript;
  language.append(...languages.map((lang) => el("option", { value: lang, lang }, ownName(lang))));
  const wishes = [preferences.get("language"), ...navigator.languages].filter(Boolean);
  language.value = preferred(languages, wishes) ?? targets[0] ?? languages[0];
  $("both-choice").hidden = languages.length < 2;
}

language.onchange = () => lines.redraw(() => preferences.set("language", language.value));
preferences.bind("both", (isOn) => lines.redraw(() => document.body.classList.toggle("both", isOn)));
offerAppearance($("open-appearance"), preferences, 1.75, (change) => lines.redraw(change));

read((event, isLive) => {
  lines.show(event);
  if (event.type === "session.start") offerLanguages();
  if (isLive) announcer.hear(event, language.value);
});
