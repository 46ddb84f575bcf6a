// The card beside the list: the current row among its neighbours, and the example that led to it.
import { fill, h, prose } from "../elements.js";
import { fetchContext, passage, provenance } from "./context.js";

/** By `finder.by`, which is the kind of query that found a row, whatever the mode that made the query. */
const FINDER_HEADINGS = {
  example: "Found by this example",
  "label-average": "Found by its label's average. The nearest example",
  "all-average": "Found by the examples' average. The nearest one",
  random: "Drawn at random. The nearest example",
};
const OTHER_FINDER_HEADING = "The nearest example";
/** The neighbours are fetched only after this long, so that holding an arrow key down sends no requests. */
const CONTEXT_DELAY_MS = 80;

export class RowDetail {
  element = h("aside.card.detail", { "aria-label": "The current row", tabindex: 0 });
  #request;
  #bank;
  #contextTimer;

  constructor(request, bank) {
    this.#request = request;
    this.#bank = bank;
  }

  /** `row` is undefined when the list is empty. */
  show(row) {
    clearTimeout(this.#contextTimer);
    if (!row) {
      fill(this.element, h("p.quiet", null, "No row holds that text."));
      return;
    }
    const passageBox = h("div.passage", null, passage(row.text, null, this.#bank));
    const example = this.#request.examples[row.finder.example];
    fill(
      this.element,
      h("h4", null, "In its context"),
      passageBox,
      provenance(row, this.#bank),
      h("h4", null, FINDER_HEADINGS[row.finder.by] ?? OTHER_FINDER_HEADING),
      prose("blockquote", example.text),
      example.label && h("p", null, prose("span.tag", example.label)),
    );
    const isWholeDocument = this.#request.documents || this.#request.records;
    if (!isWholeDocument) this.#contextTimer = setTimeout(() => this.#addNeighbours(passageBox, row), CONTEXT_DELAY_MS);
  }

  async #addNeighbours(passageBox, row) {
    try {
      fill(passageBox, passage(row.text, await fetchContext(row.id), this.#bank));
    } catch (error) {
      passageBox.append(h("p.notice.error", null, error.message));
    }
  }
}
