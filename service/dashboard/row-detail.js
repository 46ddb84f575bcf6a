// The card beside the list: the current row among its neighbours, and the example that led to it.
import { get } from "./api.js";
import { fill, h, number, prose } from "./elements.js";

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
  element = h("aside.card.detail", { "aria-label": "The current row" });
  #examples;
  #bank;
  #contextTimer;

  constructor(examples, bank) {
    this.#examples = examples;
    this.#bank = bank;
  }

  /** `row` is undefined when the list is empty. */
  show(row) {
    clearTimeout(this.#contextTimer);
    if (!row) {
      fill(this.element, h("p.quiet", null, "No row holds that text."));
      return;
    }
    const passage = h("div.passage", null, h("p", null, prose("mark", row.text)));
    const sourceName = prose("span", this.#bank.shortName(row.source));
    const example = this.#examples[row.finder.example];
    fill(
      this.element,
      h("h4", null, "In its context"),
      passage,
      h("p.about", { title: row.source }, sourceName, `, line ${number(row.line)} · id ${row.id}`),
      h("h4", null, FINDER_HEADINGS[row.finder.by] ?? OTHER_FINDER_HEADING),
      prose("blockquote", example.text),
      example.label && h("p", null, prose("span.tag", example.label)),
    );
    this.#contextTimer = setTimeout(() => addNeighbours(passage, row), CONTEXT_DELAY_MS);
  }
}

async function addNeighbours(passage, row) {
  const paragraph = (sentence) => prose("p.quiet", sentence.text);
  try {
    const { before, after } = await get(`v1/sentences/${row.id}?context=1`);
    passage.prepend(...before.map(paragraph));
    passage.append(...after.map(paragraph));
  } catch (error) {
    passage.append(h("p.notice.error", null, error.message));
  }
}
