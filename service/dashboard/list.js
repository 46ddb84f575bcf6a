// A list of which only the rows in sight exist, so that its length costs nothing.
import { h } from "./elements.js";

const HEIGHT = 78;
const SPARE = 6;

export class VirtualList {
  #items = [];
  #drawn = new Map();
  #body = h("div", { role: "rowgroup" });
  #draw;
  #moved;
  place = 0;

  /** `draw` makes the cells of an item. `moved` is told of each item that becomes the current one. */
  constructor(label, draw, moved) {
    [this.#draw, this.#moved] = [draw, moved];
    this.element = h("div.list", { role: "grid", tabindex: 0, "aria-label": label }, this.#body);
    this.element.addEventListener("scroll", () => this.#paint(), { passive: true });
    this.element.addEventListener("keydown", (event) => this.#pressed(event));
    new ResizeObserver(() => this.#paint()).observe(this.element);
  }

  get current() {
    return this.#items[this.place];
  }

  show(items) {
    this.#items = items;
    this.#body.style.height = `${items.length * HEIGHT}px`;
    this.element.setAttribute("aria-rowcount", items.length);
    this.element.scrollTop = 0;
    this.move(0);
  }

  move(place) {
    this.place = Math.max(0, Math.min(place, this.#items.length - 1));
    const { scrollTop, clientHeight } = this.element, top = this.place * HEIGHT;
    this.element.scrollTop = Math.min(top, Math.max(scrollTop, top + HEIGHT - clientHeight));
    this.element.setAttribute("aria-activedescendant", `row-${this.place}`);
    this.redraw();
    this.#moved(this.current);
  }

  redraw() {
    this.#drawn.clear();
    this.#body.replaceChildren();
    this.#paint();
  }

  #paint() {
    const { scrollTop, clientHeight } = this.element;
    const first = Math.max(0, Math.floor(scrollTop / HEIGHT) - SPARE);
    const end = Math.min(this.#items.length, Math.ceil((scrollTop + clientHeight) / HEIGHT) + SPARE);
    for (const [place, row] of this.#drawn) {
      if (place < first || place >= end) row.remove(), this.#drawn.delete(place);
    }
    for (let place = end - 1; place >= first; place--) {
      if (this.#drawn.has(place)) continue;
      this.#drawn.set(place, this.#body.insertBefore(this.#row(place), this.#drawn.get(place + 1) ?? null));
    }
  }

  #row(place) {
    const onclick = () => (this.move(place), this.element.focus({ preventScroll: true }));
    const style = { top: `${place * HEIGHT}px`, height: `${HEIGHT}px` };
    const state = { "aria-rowindex": place + 1, "aria-selected": String(place === this.place) };
    return h("div", { role: "row", id: `row-${place}`, style, onclick, ...state }, this.#draw(this.#items[place]));
  }

  #pressed(event) {
    const page = Math.floor(this.element.clientHeight / HEIGHT);
    const step = { ArrowDown: 1, j: 1, ArrowUp: -1, k: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity }[event.key];
    if (!step || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    this.move(this.place + step);
  }
}
