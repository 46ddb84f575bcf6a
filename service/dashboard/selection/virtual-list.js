// A list in which only the rows in sight have elements, so that its length costs nothing.
import { h } from "../elements.js";
import { hasModifier } from "../frame/actions.js";

/** In pixels. All rows have one height, so that a row's position follows from its index. */
const ROW_HEIGHT = 78;
/** So many more rows are drawn above and below those in sight, so that scrolling shows no gap. */
const SPARE_ROWS = 6;

export class VirtualList {
  #items = [];
  #currentIndex = 0;
  /** The element of each row that has one, by index. */
  #drawnRows = new Map();
  #body = h("div", { role: "rowgroup" });
  #drawCells;
  #onMove;

  /** `drawCells` makes the cells of an item. `onMove` is given each item that becomes the current one. */
  constructor({ label, drawCells, onMove }) {
    this.#drawCells = drawCells;
    this.#onMove = onMove;
    const attributes = { role: "grid", tabindex: 0, "aria-label": label, "data-first-stop": true };
    this.element = h("div.list", attributes, this.#body);
    this.element.addEventListener("scroll", () => this.#drawRowsInSight(), { passive: true });
    this.element.addEventListener("keydown", (event) => this.#moveByKey(event));
    new ResizeObserver(() => this.#drawRowsInSight()).observe(this.element);
  }

  /** Undefined if the list is empty. */
  get currentItem() {
    return this.#items[this.#currentIndex];
  }

  /** Replace the items, and go to the first. */
  show(items) {
    this.#items = items;
    this.#body.style.height = `${items.length * ROW_HEIGHT}px`;
    this.element.setAttribute("aria-rowcount", items.length);
    this.element.scrollTop = 0;
    this.#moveTo(0);
  }

  /** Move down by so many rows, or up if that is negative. It stops at either end. */
  moveBy(rows) {
    this.#moveTo(this.#currentIndex + rows);
  }

  redraw() {
    this.#drawnRows.clear();
    this.#body.replaceChildren();
    this.#drawRowsInSight();
  }

  #moveTo(index) {
    this.#currentIndex = Math.max(0, Math.min(index, this.#items.length - 1));
    this.#scrollToCurrent();
    this.element.setAttribute("aria-activedescendant", `row-${this.#currentIndex}`);
    this.redraw();
    this.#onMove(this.currentItem);
  }

  /** Scroll no further than it takes to bring the current row into sight. */
  #scrollToCurrent() {
    const withRowAtTop = this.#currentIndex * ROW_HEIGHT;
    const withRowAtBottom = withRowAtTop + ROW_HEIGHT - this.element.clientHeight;
    this.element.scrollTop = Math.min(withRowAtTop, Math.max(this.element.scrollTop, withRowAtBottom));
  }

  #moveByKey(event) {
    const page = Math.floor(this.element.clientHeight / ROW_HEIGHT);
    const steps = {
      ArrowDown: 1,
      j: 1,
      ArrowUp: -1,
      k: -1,
      PageDown: page,
      PageUp: -page,
      End: Infinity,
      Home: -Infinity,
    };
    const step = steps[event.key];
    if (!step || hasModifier(event)) return;
    event.preventDefault();
    this.moveBy(step);
  }

  #drawRowsInSight() {
    const { scrollTop, clientHeight } = this.element;
    const first = Math.max(0, Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const end = Math.min(this.#items.length, Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT) + SPARE_ROWS);
    for (const [index, row] of this.#drawnRows) {
      if (index >= first && index < end) continue;
      row.remove();
      this.#drawnRows.delete(index);
    }
    // From the last row up, so that each can go before the next. Screen readers follow the order of the elements.
    for (let index = end - 1; index >= first; index--) {
      if (this.#drawnRows.has(index)) continue;
      const row = this.#makeRow(index);
      this.#body.insertBefore(row, this.#drawnRows.get(index + 1) ?? null);
      this.#drawnRows.set(index, row);
    }
  }

  #makeRow(index) {
    const attributes = {
      role: "row",
      id: `row-${index}`,
      style: { top: `${index * ROW_HEIGHT}px`, height: `${ROW_HEIGHT}px` },
      "aria-rowindex": index + 1,
      "aria-selected": String(index === this.#currentIndex),
      onclick: () => {
        this.#moveTo(index);
        this.element.focus({ preventScroll: true });
      },
    };
    return h("div", attributes, this.#drawCells(this.#items[index]));
  }
}
