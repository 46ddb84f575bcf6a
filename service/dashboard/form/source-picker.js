// The form's checkboxes, which say which of the bank's sources to search.
import { compact, counted, fill, h, prose } from "../elements.js";

/** Any further sources, which are the smallest, have no checkbox and are always searched. */
const MAX_LISTED_SOURCES = 1000;

/** It fires "change" when the reader has ticked or unticked boxes. */
export class SourcePicker extends EventTarget {
  #container;
  #checkboxes = [];
  #unlistedCount = 0;
  /** The names that are unticked. They may be restored before there are any boxes. */
  #skipped = new Set();

  constructor(container, allOrNoneButton) {
    super();
    this.#container = container;
    container.addEventListener("input", () => this.#choose(this.#checkboxes.filter((box) => !box.checked)));
    allOrNoneButton.addEventListener("click", () => this.#choose(this.#skipped.size === 0 ? this.#checkboxes : []));
  }

  get skipped() {
    return [...this.#skipped].sort();
  }

  set skipped(names) {
    const listed = new Set(this.#names);
    this.#skipped = new Set(names.filter((name) => listed.size === 0 || listed.has(name)));
    for (const box of this.#checkboxes) box.checked = !this.#skipped.has(box.value);
  }

  get #names() {
    return this.#checkboxes.map((box) => box.value);
  }

  offer(bank) {
    const listed = bank.sources.slice(0, MAX_LISTED_SOURCES);
    this.#unlistedCount = bank.sources.length - listed.length;
    this.#checkboxes = listed.map(({ name }) => h("input", { type: "checkbox", value: name }));
    const labels = listed.map(({ name, rows }, index) => {
      const count = h("span.count", null, compact(rows));
      return h("label", { title: name }, this.#checkboxes[index], prose("span", bank.shortName(name)), count);
    });
    const note = h("p.about", null, `${counted(this.#unlistedCount, "smaller source")} will be searched too.`);
    fill(this.#container, labels, this.#unlistedCount > 0 && note);
    this.skipped = [...this.#skipped]; // which ticks the new boxes
  }

  /** The names that a request leaves out. Null if the boxes cannot say what it does, as with a wildcard. */
  skippedBy({ source = [], skip_source: skipped = [] }) {
    const names = this.#names;
    const areAllListed = [...source, ...skipped].every((name) => names.includes(name));
    if (!areAllListed || (source.length > 0 && this.#unlistedCount > 0)) return null;
    return names.filter((name) => skipped.includes(name) || (source.length > 0 && !source.includes(name)));
  }

  /**
   * Gives the request's `source` or its `skip_source`, whichever is the shorter way to say what is ticked.
   * @param others Fields that the request has already, which may name sources too.
   */
  read(others) {
    if (this.#skipped.size === 0) return {};
    const ticked = this.#names.filter((name) => !this.#skipped.has(name));
    if (ticked.length === 0 && this.#checkboxes.length > 0) {
      throw new Error("No source is ticked. Tick at least one, under Filters.");
    }
    const canNameTicked = ticked.length > 0 && this.#unlistedCount === 0 && !others.source;
    if (canNameTicked && ticked.length < this.#skipped.size) return { source: ticked };
    return { skip_source: [...(others.skip_source ?? []), ...this.skipped] };
  }

  #choose(untickedBoxes) {
    this.skipped = untickedBoxes.map((box) => box.value);
    this.dispatchEvent(new Event("change"));
  }
}
