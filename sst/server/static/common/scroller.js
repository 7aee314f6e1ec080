// Keeps a box at its end, except while its reader looks back.

const AT_END_PX = 8;
const calm = matchMedia("(prefers-reduced-motion: reduce)");

export class Scroller {
  isFollowing = true;
  #box;
  #onChange;
  #top = 0;

  constructor(box, onChange) {
    this.#box = box;
    this.#onChange = onChange;
    box.addEventListener("scroll", () => this.#scrolled(), { passive: true });
  }

  resume() {
    this.#set(true);
    this.catchUp();
  }

  // A short way is glided, so that the eye keeps its place.
  catchUp() {
    const box = this.#box;
    if (!this.isFollowing) return;
    const glides = !calm.matches && this.#distance < box.clientHeight / 2;
    box.scrollTo({ top: box.scrollHeight, behavior: glides ? "smooth" : "auto" });
    this.#top = box.scrollTop;
  }

  // Runs `change`, and leaves the element that `find` gives where it was on the screen.
  holding(find, change) {
    const top = () => find()?.getBoundingClientRect().top;
    const before = top();
    change();
    const shift = top() - before;
    if (shift) this.#box.scrollTop += shift;
    this.#top = this.#box.scrollTop;
  }

  get #distance() {
    return this.#box.scrollHeight - this.#box.scrollTop - this.#box.clientHeight;
  }

  #scrolled() {
    if (this.#distance < AT_END_PX) this.#set(true);
    else if (this.#box.scrollTop < this.#top) this.#set(false);
    this.#top = this.#box.scrollTop;
  }

  #set(isFollowing) {
    if (isFollowing === this.isFollowing) return;
    this.isFollowing = isFollowing;
    this.#onChange(isFollowing);
  }
}
