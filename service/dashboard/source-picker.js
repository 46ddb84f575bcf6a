// The form's checkboxes, which say which of the bank's sources to search.
import { compact, counted, fill, h, prose } from "./elements.js";

/** Any further sources, which are the smallest, have no checkbox and are always searched. */
const MAX_LISTED_SOURCES = 1000;

/** It fires "change" when its button has ticked or unticked all boxes. A single box fires "input" by itself. */
export class SourcePicker extends EventTarget {
  #container;
  #checkboxes = [];
  #unlistedCount = 0;

  constructor(container, allOrNoneButton) {
    super();
    this.#container = container;
    allOrNoneButton.addEventListener("click", () => this.#tickAllOrNone());
  }

  offer(bank) {
    const listed = bank.sources.slice(0, MAX_LISTED_SOURCES);
    this.#unlistedCount = bank.sources.length - listed.length;
    this.#checkboxes = listed.map(({ name }) => h("input", { type: "checkbox", value: name, checked: true }));
    const labels = listed.map(({ name, rows }, index) => {
      const count = h("span.count", null, compact(rows));
      return h("label", { title: name }, this.#checkboxes[index], prose("span", bank.shortName(name)), count);
    });
    const note = h("p.about", null, `${counted(this.#unlistedCount, "smaller source")} will be searched too.`);
    fill(this.#container, labels, this.#unlistedCount > 0 && note);
  }

  /** Gives the request's `source` or its `skip_source`, whichever is the shorter way to say what is ticked. */
  read() {
    const ticked = this.#checkboxes.filter((box) => box.checked).map((box) => box.value);
    const unticked = this.#checkboxes.filter((box) => !box.checked).map((box) => box.value);
    if (ticked.length === 0 && unticked.length > 0) {
      throw new Error("No source is ticked. Tick at least one, under Filters.");
    }
    if (ticked.length < unticked.length && this.#unlistedCount === 0) return { source: ticked };
    return { skip_source: unticked };
  }

  #tickAllOrNone() {
    const allAreTicked = this.#checkboxes.every((box) => box.checked);
    for (const box of this.#checkboxes) box.checked = !allAreTicked;
    this.dispatchEvent(new Event("change"));
  }
}
