// The Rows tab: a selection's rows, which the reader can narrow and mark, and beside them the current one in full.
import { inPageWords } from "../calls/page-words.js";
import { counted, h, prose, warning } from "../elements.js";
import { MARK_KINDS } from "../form/marks.js";
import { hasModifier } from "../frame/actions.js";
import { emptyState } from "../frame/states.js";
import { labelOf } from "./preview.js";
import { RowDetail } from "./row-detail.js";
import { RowFilter } from "./row-filter.js";
import { VirtualList } from "./virtual-list.js";

const MAX_SHOWN_CHARACTERS = 600;

/** The view follows the marks until `signal` aborts. */
export function rowsView(selection, bank, marks, signal) {
  const { summary, finders } = selection.answer;
  const rows = selection.answer.rows.map((row, index) => ({ ...row, finder: finders[index] }));
  if (rows.length === 0) {
    return emptyState("No row passed the filters", inPageWords(summary.shortfall ?? "Loosen one, and select again."));
  }

  const detail = new RowDetail(selection.request, bank);
  const list = new VirtualList({
    label: "Selected rows",
    drawCells: (row) => [textCell(row, bank), markCell(row, marks)],
    onMove: (row) => detail.show(row),
  });
  list.element.addEventListener("keydown", (event) => markByKey(event, list, marks));
  marks.addEventListener("change", () => list.redraw(), { signal });
  list.show(rows);
  const filter = new RowFilter(rows, (passingRows) => list.show(passingRows));

  const notices = [...summary.warnings];
  if (summary.shortfall) notices.push(summary.shortfall);
  return [
    h("div.spread", null, statusLine(selection), keyHints()),
    notices.map(inPageWords).map(warning),
    filter.element,
    h("div.reader", null, list.element, detail.element),
  ];
}

function markByKey(event, list, marks) {
  const kind = Object.keys(MARK_KINDS).find((name) => MARK_KINDS[name].key === event.key);
  if (!kind || !list.currentItem || hasModifier(event)) return;
  marks.toggle(list.currentItem.text, kind);
  list.moveBy(1);
}

function statusLine({ request, wantedRows, isPartial, answer, seconds }) {
  const { summary } = answer;
  const sentences = [`by ${summary.mode}, in ${seconds.toFixed(1)} s.`];
  if (summary.auto) sentences.push(inPageWords(summary.auto.reason));
  if (request.exclude) {
    const cause = request.unlike ? "The test set and your marks" : "The test set";
    sentences.push(`${cause} removed ${counted(summary.removed.excluded ?? 0, "row")}.`);
  }
  if (isPartial) sentences.push(`This is a preview. Export for all ${counted(wantedRows, "row")}.`);
  const count = h("strong", null, counted(summary.rows, "row"));
  return h("p", { role: "status" }, count, h("span.quiet", null, ` ${sentences.join(" ")}`));
}

function keyHints() {
  const keycap = (key) => h("kbd", null, key);
  const marking = Object.values(MARK_KINDS).map(({ key, word }) => [keycap(key), ` ${word} `]);
  return h("p.about.keys", null, keycap("↑"), keycap("↓"), " read ", marking);
}

function textCell(row, bank) {
  const label = labelOf(row);
  const facts = [h("span", null, row.score.toFixed(2))];
  if (label) facts.push(prose("span.tag", label));
  if (row.confidence != null) facts.push(h("span", null, `${Math.round(100 * row.confidence)}% sure`));
  facts.push(prose("span", bank.shortName(row.source)));
  const text = prose("p.clamped", row.text.slice(0, MAX_SHOWN_CHARACTERS));
  return h("div.words", { role: "gridcell" }, text, h("p.meta", null, facts));
}

function markCell(row, marks) {
  const buttons = Object.entries(MARK_KINDS).map(([kind, { sign, word }]) => {
    const attributes = {
      tabindex: -1, // the list is one stop for Tab, and has keys of its own for marking
      title: `Mark as ${word}`,
      "aria-label": `Mark as ${word}`,
      "aria-pressed": String(marks.kindOf(row.text) === kind),
      onclick: () => marks.toggle(row.text, kind),
    };
    return h(`button.mark.${word}`, attributes, sign);
  });
  return h("div.marking", { role: "gridcell" }, buttons);
}
