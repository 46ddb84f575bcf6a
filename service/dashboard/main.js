// The dashboard: the form on one side, and tabs with views of what it selected on the other.
import { bankView } from "./bank-view.js";
import { readServiceInfo } from "./calls/service-info.js";
import { codeView } from "./code/code-view.js";
import { counted, h } from "./elements.js";
import { ExportsView } from "./exports/exports-view.js";
import { RequestForm } from "./form/form.js";
import { KeptWork } from "./form/kept-work.js";
import { emptyState, load, show } from "./frame/states.js";
import { Tabs } from "./frame/tabs.js";
import "./frame/theme.js";
import { addressNamesProject, LabelView } from "./label/label-view.js";
import { modesView } from "./selection/modes-view.js";
import { Preview } from "./selection/preview.js";
import { reportOnSelection } from "./selection/report-view.js";
import { rowsView } from "./selection/rows-view.js";

/** These show the latest selection, and so are drawn again after each. */
const SELECTION_TABS = ["Rows", "Modes", "Report"];

/** What `readServiceInfo` gave, once the service has answered. */
let service = null;
/** Of the request that was selected last. */
let preview = null;

const staleNotice = document.getElementById("stale");
const form = new RequestForm();
const work = new KeptWork(form, connect);
const tabs = new Tabs(document.getElementById("tabs"), {
  Bank: drawBank,
  Rows: drawRows,
  Modes: drawModes,
  Report: drawReport,
  Label: (panel) => new LabelView(panel, form, connect),
  Exports: (panel) => show(panel, new ExportsView(form, work).elements),
  Code: drawCode,
});

function drawBank(panel) {
  load(panel, "Reading the bank…", async () => {
    const { bank } = await connect();
    return bankView(bank, trySample);
  });
}

function drawRows(panel) {
  const makeView = (selection, signal) => rowsView(selection, service.bank, form.marks, signal);
  loadSelection(panel, "Selecting…", makeView, { takesFocus: true });
}

function drawModes(panel) {
  loadSelection(panel, "Trying each mode…", (selection, signal) => modesView(selection, service, useMode, signal));
}

function drawReport(panel) {
  const makeView = (selection, signal) => reportOnSelection(selection, service.limits, signal);
  loadSelection(panel, "Measuring the rows against random ones…", makeView);
}

function drawCode(panel) {
  load(panel, "Writing the code…", async () => {
    let contents;
    try {
      contents = await form.read();
    } catch (error) {
      return emptyState("No request yet", error.message);
    }
    const { limits } = await connect();
    return codeView(contents, limits);
  });
}

/** Fill a panel with a view of the latest selection, or else say that there is none. */
function loadSelection(panel, loadingText, makeView, options = {}) {
  if (!preview) {
    const button = h("button", { onclick: () => tabs.open("Bank") }, "Find a sample to try");
    show(panel, emptyState("Nothing is selected yet", "Paste some examples or drop a file, and press Select.", button));
    return;
  }
  const makeContent = async (signal) => makeView(await preview.selection(), signal);
  // "Try again" reads the form anew, since the reader may have mended it.
  load(panel, loadingText, makeContent, { ...options, retry: () => select() });
}

/** Give the service's info. The first time, fetch it, and show it in the form and the header. */
async function connect() {
  if (service) return service;
  const info = await readServiceInfo();
  if (service) return service; // another view's call was answered first, and the reader may have used the form since
  service = info;
  form.options.offer(service);
  const { rows, sources } = service.bank;
  const about = `${counted(rows, "sentence")} from ${counted(sources.length, "source")}`;
  document.getElementById("about-bank").textContent = about;
  return service;
}

/** Select what the form now asks for, and show it in this tab. */
async function select(tab = SELECTION_TABS.includes(tabs.current) ? tabs.current : "Rows") {
  try {
    const contents = await form.read();
    const earlierPreview = preview;
    preview = new Preview(contents, connect);
    tabs.markStale(SELECTION_TABS);
    earlierPreview?.abort();
    tabs.open(tab);
    document.querySelector("main").scrollIntoView();
  } catch (error) {
    form.showError(error);
  }
}

function showWhetherRowsAreStale() {
  const isStale = preview !== null && preview.signature !== form.signature;
  staleNotice.hidden = !(isStale && SELECTION_TABS.includes(tabs.current));
}

async function trySample(promisedTexts) {
  try {
    if (form.takeSample(await promisedTexts)) select();
  } catch (error) {
    form.showError(error);
  }
}

function useMode(mode) {
  form.options.setMode(mode);
  select("Rows");
}

form.addEventListener("change", () => {
  tabs.markStale(["Code"]);
  showWhetherRowsAreStale();
});
tabs.addEventListener("open", showWhetherRowsAreStale);
staleNotice.querySelector("button").addEventListener("click", () => select());
form.element.addEventListener("submit", (event) => {
  event.preventDefault();
  select();
});
window.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  select();
});
window.addEventListener("hashchange", () => {
  if (!addressNamesProject()) return;
  tabs.markStale(["Label"]);
  tabs.open("Label");
});
tabs.open(addressNamesProject() ? "Label" : "Bank");
