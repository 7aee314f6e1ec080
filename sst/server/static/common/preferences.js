// A reader's choices, kept in their browser.

import { $ } from "./dom.js";

// Browsers that block storage throw, and the choices then last until the page closes.
function quietly(use) {
  try {
    return use();
  } catch {
    return null;
  }
}

export class Preferences {
  #key;
  #values;

  constructor(page) {
    this.#key = `sst.${page}.1`;
    this.#values = { ...quietly(() => JSON.parse(localStorage.getItem(this.#key))) };
  }

  get(name) {
    return this.#values[name];
  }

  set(name, value) {
    this.#values[name] = value;
    quietly(() => localStorage.setItem(this.#key, JSON.stringify(this.#values)));
  }

  // Restores the input with this id, and calls `apply` with its value now and at each change.
  bind(id, apply) {
    const input = $(id);
    const property = input.type === "checkbox" ? "checked" : "value";
    input[property] = this.get(id) ?? input[property];
    input.oninput = () => {
      this.set(id, input[property]);
      apply(input[property]);
    };
    apply(input[property]);
  }
}
