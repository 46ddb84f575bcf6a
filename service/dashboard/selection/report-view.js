// The Report tab. The service measures the selection, and the HTML report's own script draws the result.
import { post } from "../calls/api.js";
import { inPageWords } from "../calls/page-words.js";
import { counted, h } from "../elements.js";
import { emptyState } from "../frame/states.js";
import { describeReport, reportView } from "../report.js";
import { evenlySpaced, labelOf } from "./preview.js";

/** The most that the service takes. */
const MAX_TEST_TEXTS = 5000;

export async function reportOnSelection({ request, wantedRows, isPartial, testTexts, answer }, limits, signal) {
  if (isPartial && wantedRows > limits.max_rows) {
    const advice = "Ask for fewer, or export them and give the file to sentsift report.";
    return emptyState(`This service reports on up to ${counted(limits.max_rows, "row")}`, advice);
  }
  // The best rows of a larger selection would flatter it, so the service selects all of that for itself.
  const rows = answer.rows.map((row) => ({ id: row.id, score: row.score, label: labelOf(row) }));
  const selection = isPartial ? { size: wantedRows } : { rows, summary: answer.summary };
  const test = evenlySpaced(testTexts, MAX_TEST_TEXTS);
  const report = await post("v1/report", { ...request, ...selection, test }, signal);

  const reworded = {
    findings: report.findings.map(inPageWords),
    warnings: report.warnings.map(inPageWords),
    removed: report.removed.map((filter) => ({ ...filter, name: inPageWords(filter.name) })),
  };
  const printButton = h("button.plain.unprinted", { onclick: () => print() }, "Print");
  const heading = h("div.spread", null, h("p", null, describeReport(report)), printButton);
  return [heading, reportView({ ...report, ...reworded })];
}
