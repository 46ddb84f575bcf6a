// The Report tab. The service measures the rows that are on screen, and the HTML report's own script draws the result.
import { post } from "./api.js";
import { inPageWords } from "./page-words.js";
import { labelOf } from "./preview.js";
import { reportView } from "./report.js";

export async function reportOnSelection({ request, answer }, signal) {
  const rows = answer.rows.map((row) => ({ id: row.id, score: row.score, label: labelOf(row) }));
  const report = await post("v1/report", { ...request, rows, summary: answer.summary }, signal);
  const findings = report.findings.map(inPageWords);
  const warnings = report.warnings.map(inPageWords);
  return reportView({ ...report, findings, warnings });
}
