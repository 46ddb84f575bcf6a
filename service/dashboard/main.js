// The dashboard: the form on one side, and the views of what it selected on the other.
import { get, inPageWords, post } from "./api.js";
import { bankView, readBank } from "./bank.js";
import { codeView } from "./code.js";
import { counted, h } from "./elements.js";
import { exportsView } from "./exports.js";
import { Form } from "./form.js";
import { modesView } from "./modes.js";
import { reportView } from "./report.js";
import { labelOf, rowsView } from "./rows.js";
import { empty, load, show } from "./states.js";
import { Tabs } from "./tabs.js";
import "./theme.js";

const PREVIEW_ROWS = 10_000;

/** `asked` is the request that was last sent, and `selection` a promise of what came of it. */
let bank, limits, asked, selection;

const tabs = new Tabs(document.getElementById("tabs"), {
  Bank: (panel) => load(panel, "Reading the bank…", async () => bankView(await connect(), tryOut)),
  Rows: needingSelection("Selecting…", (made, signal) => rowsView(made, bank, form.marks, signal)),
  Modes: needingSelection("Trying each mode…", (made, signal) => modesView(made, bank, useMode, signal)),
  Report: needingSelection("Measuring the rows against random ones…", async ({ request, answer }, signal) => {
    const rows = answer.rows.map((row) => ({ id: row.id, score: row.score, label: labelOf(row) }));
    const report = await post("v1/report", { ...request, rows, summary: answer.summary }, signal);
    return reportView({ ...report, findings: report.findings.map(inPageWords), warnings: report.warnings.map(inPageWords) });
  }),
  Exports: (panel) => show(panel, exportsView(form)),
  Code: (panel) =>
    load(panel, "Writing the code…", () =>
      form.read().then(async (read) => codeView(read, limits ?? (await connect(), limits)), (error) => empty("No request yet", error.message))),
});
tabs.open("Bank");
const form = new Form(() => tabs.outdate("Code"));

async function connect() {
  const [found, service] = await Promise.all([readBank(), get("v1/service")]);
  [bank, limits] = [found, service.limits];
  form.offer(bank, service.teachers);
  document.getElementById("about-bank").textContent = `${counted(bank.rows, "sentence")} from ${counted(bank.sources.length, "source")}`;
  return bank;
}

function needingSelection(text, view) {
  return (panel) => {
    if (asked) return load(panel, text, async (signal) => view(await selected(), signal), () => select());
    const button = h("button", { onclick: () => tabs.open("Bank") }, "Find a sample to try");
    show(panel, empty("Nothing is selected yet", "Paste some examples or drop a file, and press Select.", button));
  };
}

/** A selection that failed is made again by the next view that needs it. */
function selected() {
  const own = asked;
  return (selection ??= search(own).catch((error) => {
    if (own === asked) selection = null;
    throw error;
  }));
}

async function search({ whole, control }) {
  if (!bank) await connect();
  const request = { ...whole, size: Math.min(whole.size, PREVIEW_ROWS, limits.max_rows) }, started = performance.now();
  const answer = await post("v1/select?explain=true", request, control.signal);
  return { request, wanted: whole.size, answer, seconds: (performance.now() - started) / 1000 };
}

async function select(view = ["Modes", "Report"].includes(tabs.opened) ? tabs.opened : "Rows") {
  try {
    const { request } = await form.read();
    const earlier = asked;
    [asked, selection] = [{ whole: request, control: new AbortController() }, null];
    tabs.outdate("Rows", "Modes", "Report");
    earlier?.control.abort();
    tabs.open(view);
    document.querySelector("main").scrollIntoView();
  } catch (error) {
    form.complain(error);
  }
}

function tryOut(sample) {
  sample.then((texts) => form.takeSample(texts) && select(), (error) => form.complain(error));
}

function useMode(mode) {
  form.setMode(mode);
  select("Rows");
}

form.element.addEventListener("submit", (event) => (event.preventDefault(), select()));
addEventListener("keydown", (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && (event.preventDefault(), select()));
