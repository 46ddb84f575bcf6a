// Rows marked as good or bad. They outlast a selection, and are the next one's `like` and `unlike`.
import { counted, fill, h, prose } from "./elements.js";

export const SIGNS = { like: ["✓", "good"], unlike: ["✕", "bad"] };

export class Marks extends EventTarget {
  #kinds = new Map();
  #box;

  constructor(box) {
    super();
    this.#box = box;
  }

  of(text) {
    return this.#kinds.get(text);
  }

  /** The same mark twice takes it off. */
  toggle(text, kind) {
    if (this.of(text) === kind) this.#kinds.delete(text);
    else this.#kinds.set(text, kind);
    this.#changed();
  }

  clear() {
    this.#kinds.clear();
    this.#changed();
  }

  texts(kind) {
    return [...this.#kinds].filter(([, own]) => own === kind).map(([text]) => text);
  }

  get size() {
    return this.#kinds.size;
  }

  #changed() {
    const tally = Object.entries(SIGNS).map(([kind, [, word]]) => `${this.texts(kind).length} ${word}`).join(", ");
    const item = ([text, kind]) =>
      h("li", null, h(`span.${SIGNS[kind][1]}`, { role: "img", "aria-label": SIGNS[kind][1] }, SIGNS[kind][0]), prose("span", text),
        h("button.plain", { type: "button", onclick: () => this.toggle(text, kind) }, "Undo"));
    const focused = [...this.#box.querySelectorAll("button")].indexOf(document.activeElement);
    this.#box.hidden = !this.size;
    fill(this.#box,
      h("summary", null, counted(this.size, "mark"), h("span.count", null, tally)),
      h("ul", null, [...this.#kinds].map(item)),
      h("button.plain", { type: "button", onclick: () => this.clear() }, "Clear all"));
    this.#box.querySelectorAll("button")[Math.min(focused, this.size - 1)]?.focus();
    this.dispatchEvent(new Event("change"));
  }
}
