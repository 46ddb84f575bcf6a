// A row among its neighbours in the bank.
import { get } from "../calls/api.js";
import { h, number, prose } from "../elements.js";

/** Gives {sentence, before, after}. */
export function fetchContext(rowId) {
  return get(`v1/sentences/${rowId}?context=1`);
}

/**
 * In a split bank the neighbours are of the row's own document. In any other, each row was a record of its own, so
 * they are only what stood beside it in its file, and a line sets them apart.
 */
export function passage(text, context, bank) {
  const paragraphs = (sentences) => sentences.map((sentence) => prose("p.quiet", sentence.text));
  const boundary = (words) => !bank.split && h("p.boundary", null, words);
  const { before, after } = context ?? { before: [], after: [] };
  return [
    paragraphs(before),
    before.length > 0 && boundary("↑ another record of the file"),
    h("p", null, prose("mark", text)),
    after.length > 0 && boundary("↓ another record of the file"),
    paragraphs(after),
  ];
}

export function provenance({ id, source, line }, bank) {
  return h("p.about", { title: source }, prose("span", bank.shortName(source)), `, line ${number(line)} · id ${id}`);
}
