// Rows that the reader has marked as good or bad. They outlast a selection, and steer the next one.
import { counted, fill, h, prose } from "../elements.js";

/** Each kind is named for the field of a request that its texts go into. Its `word` is also a CSS class. */
export const MARK_KINDS = {
  like: { sign: "✓", word: "good", key: "g" },
  unlike: { sign: "✕", word: "bad", key: "b" },
};

/** The marks, which it lists in a box of the form. It fires "change" whenever they change. */
export class Marks extends EventTarget {
  #kindByText = new Map();
  #box;

  constructor(box) {
    super();
    this.#box = box;
  }

  get size() {
    return this.#kindByText.size;
  }

  kindOf(text) {
    return this.#kindByText.get(text);
  }

  texts(kind) {
    return [...this.#kindByText.keys()].filter((text) => this.kindOf(text) === kind);
  }

  /** Giving a text the mark that it has takes that off. */
  toggle(text, kind) {
    if (this.kindOf(text) === kind) this.#kindByText.delete(text);
    else this.#kindByText.set(text, kind);
    this.#changed();
  }

  /** Pairs of a text and its kind. */
  get state() {
    return [...this.#kindByText];
  }

  restore(state = []) {
    this.#kindByText = new Map(state);
    this.#changed();
  }

  #changed() {
    // Drawing replaces the buttons, so the focus is handed to the one that takes the focused one's place.
    const focusedIndex = this.#buttons().indexOf(document.activeElement);
    this.#draw();
    if (focusedIndex >= 0) this.#buttons()[Math.min(focusedIndex, this.size - 1)]?.focus();
    this.dispatchEvent(new Event("change"));
  }

  #buttons() {
    return [...this.#box.querySelectorAll("button")];
  }

  #draw() {
    const counts = Object.entries(MARK_KINDS).map(([kind, { word }]) => `${this.texts(kind).length} ${word}`);
    const items = [...this.#kindByText].map(([text, kind]) => this.#item(text, kind));
    this.#box.hidden = this.size === 0;
    fill(
      this.#box,
      h("summary", null, counted(this.size, "mark"), h("span.count", null, counts.join(", "))),
      h("ul", null, items),
      h("button.plain", { type: "button", onclick: () => this.restore() }, "Clear all"),
    );
  }

  #item(text, kind) {
    const { sign, word } = MARK_KINDS[kind];
    const icon = h(`span.${word}`, { role: "img", "aria-label": word }, sign);
    const undoButton = h("button.plain", { type: "button", onclick: () => this.toggle(text, kind) }, "Undo");
    return h("li", null, icon, prose("span", text), undoButton);
  }
}
