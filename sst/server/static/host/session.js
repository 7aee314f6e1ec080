// One session on the server, with what this browser has noted of it: above all its token.

import { request, url } from "../common/api.js";
import { languageName } from "../common/languages.js";
import { requestWithKey } from "./key.js";
import { browserStore } from "./storage.js";

export const BINARY = { "Content-Type": "application/octet-stream" };

export class Session {
  static async create(choices) {
    const { token, ...info } = await requestWithKey("v1/sessions", { method: "POST", json: choices });
    const session = new Session(info);
    session.note({ token });
    return session;
  }

  static async open(id) {
    if (!/^[\w-]+$/.test(id)) throw Object.assign(new Error("There is no such session."), { status: 404 });
    return new Session(await request(`v1/sessions/${id}`));
  }

  constructor(info) {
    this.info = info;
    this.id = info.id;
    this.path = `v1/sessions/${info.id}`;
    this.languages = [info.source, ...info.targets].filter(Boolean);
  }

  // Such as "English → German".
  get direction() {
    const [first, ...others] = this.languages.map(languageName);
    return others.length ? `${first} ${this.info.between ? "⇄" : "→"} ${others.join(", ")}` : first;
  }

  get name() {
    return this.info.title || this.direction;
  }

  // Read anew each time, since another tab may have the same session.
  get notes() {
    return browserStore.get(`session.${this.id}`) ?? {};
  }

  note(more) {
    browserStore.set(`session.${this.id}`, { ...this.notes, ...more });
  }

  ask(path, options) {
    return request(this.path + path, { ...options, bearer: this.notes.token });
  }

  describe() {
    return request(this.path);
  }

  upload(file, signal) {
    return this.ask("/audio?offset=0", { method: "POST", headers: BINARY, body: file, signal });
  }

  end({ discard = false } = {}) {
    return this.ask(`/end?discard=${discard}`, { method: "POST" });
  }

  async erase() {
    if (this.notes.token) await this.ask("", { method: "DELETE" });
    else await requestWithKey(`v1/past-sessions/${this.id}`, { method: "DELETE" });
    browserStore.remove(`session.${this.id}`);
  }

  socketUrl(rate, offset) {
    const address = url(`${this.path}/audio?${new URLSearchParams({ token: this.notes.token, rate, offset })}`);
    return address.href.replace(/^http/, "ws");
  }
}
