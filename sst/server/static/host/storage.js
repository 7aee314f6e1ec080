// What the page keeps in the browser. It works on without, where storage is blocked or full.

const PREFIX = "sst.host.1."; // with the version of what is stored

class Store {
  #area;
  #unsaved = new Map();

  constructor(area) {
    this.#area = area;
  }

  get(name) {
    try {
      return this.#unsaved.get(name) ?? JSON.parse(window[this.#area].getItem(PREFIX + name));
    } catch {
      return null;
    }
  }

  // Gives whether it will outlast the page.
  set(name, value) {
    try {
      window[this.#area].setItem(PREFIX + name, JSON.stringify(value));
      this.#unsaved.delete(name);
    } catch {
      this.#unsaved.set(name, value);
    }
    return !this.#unsaved.has(name);
  }

  remove(name) {
    this.#unsaved.delete(name);
    if (this.get(name)) window[this.#area].removeItem(PREFIX + name);
  }
}

export const browserStore = new Store("localStorage");
export const tabStore = new Store("sessionStorage");
