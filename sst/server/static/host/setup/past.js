// The server's sessions, newest first, to open, download or delete.

import { $, el } from "../../common/dom.js";
import { offerDownloads } from "../download.js";
import { attempt, confirmed, say } from "../feedback.js";
import { action, item, note } from "../items.js";
import { requestWithKey } from "../key.js";
import { Session } from "../session.js";

const PAGE = 8;
const NONE = "Your sessions will be listed here, with their transcripts.";
const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

let hasKey = false;

async function erase(session, button) {
  const consequence = "Its transcript is erased from the server, and its links stop working. This cannot be undone.";
  if (!(await confirmed(`Delete “${session.name}”?`, consequence, "Delete"))) return;
  const eraseAndUnlist = async () => {
    await session.erase();
    button.closest("li").remove();
    if (!$("past-list").children.length) await list();
  };
  await attempt("past-error", eraseAndUnlist, button);
}

function row(info) {
  const session = new Session(info);
  const length = info.ended_at && `${Math.ceil((info.ended_at - info.created_at) / 60)}\u00a0min`;
  const lines = [el("a", { href: `#${info.id}`, dir: "auto" }, session.name)];
  if (info.title) lines.push(note(session.direction));
  lines.push(note([dates.format(info.created_at * 1000), length].filter(Boolean).join(" · ")));
  if (!info.ended_at) lines.push(el("span", { className: "status", dataset: { state: "live" } }, "Still open"));
  const mayErase = session.notes.token || (hasKey && info.ended_at);
  return item(
    lines,
    action("Download", session.name, () => offerDownloads(session)),
    mayErase && action("Delete", session.name, (button) => erase(session, button)),
  );
}

async function list(skip = 0) {
  const { sessions } = await requestWithKey(`v1/sessions?skip=${skip}&limit=${PAGE + 1}`);
  $("past-list")[skip ? "append" : "replaceChildren"](...sessions.slice(0, PAGE).map(row));
  $("past-more").hidden = sessions.length <= PAGE;
  say("past-note", $("past-list").children.length ? "" : NONE);
}

export function offerPast(needsKey) {
  const listAnew = () => list().catch(({ message }) => say("past-note", message));
  hasKey = needsKey;
  $("key").onchange = listAnew;
  $("past-more").onclick = () => attempt("past-error", () => list($("past-list").children.length), $("past-more"));
  listAnew();
}
