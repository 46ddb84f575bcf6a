// A project's files: a batch to answer elsewhere, that batch when it comes back, and the rows that were found.
import { post, randomKey, send } from "../calls/api.js";
import { counted, fill, h } from "../elements.js";
import { actionButton, showingError } from "../frame/actions.js";
import { saveBlob } from "../frame/downloads.js";
import { addDropTarget, chooseFileBy } from "../frame/drops.js";

const BATCH_FORMATS = ["xlsx", "csv", "jsonl"];
const EXPORT_FORMATS = ["csv", "jsonl", "parquet"];
const DEFAULT_BATCH = 50;
const MAX_BATCH = 5000;
/** What an export may hold, and the options that say so. */
const WANTED = {
  "all found": {},
  "95% precise": { precision: 0.95 },
  "answered": { answered: true },
};
/** The counts that the service gives of a batch's answers. */
const OUTCOMES = ["added", "changed", "confirmed", "unchanged", "outdated", "skipped"];

/** `person` gives the reader's name. `onChange` is called when the project has more answers, or more rows out. */
export function filesCard(project, person, onChange, signal) {
  const messageBox = h("div", { role: "alert" });
  const path = `page/projects/${project}`;

  async function download(kind, suffix, body) {
    const response = await send(`${path}/${kind}.${suffix}`, body);
    saveBlob(await response.blob(), `${project}-${kind}.${suffix}`);
  }

  const sizeLimits = { type: "number", min: 1, max: MAX_BATCH, required: true };
  const sizeBox = h("input", { ...sizeLimits, value: DEFAULT_BATCH, "aria-label": "Rows in a batch" });
  const batchFormat = menu("The batch's format", BATCH_FORMATS);
  const batchButton = actionButton("button", "Download", async () => {
    if (!sizeBox.checkValidity()) throw new Error(`A batch has from 1 to ${counted(MAX_BATCH, "row")}.`);
    await download("batch", batchFormat.value, { size: sizeBox.valueAsNumber, key: randomKey() });
    onChange();
  }, messageBox);

  const wanted = menu("Which rows", Object.keys(WANTED));
  const exportFormat = menu("The export's format", EXPORT_FORMATS);
  const exportFound = () => download("found", exportFormat.value, WANTED[wanted.value]);
  const exportButton = actionButton("button", "Export", exportFound, messageBox);

  const returns = new BatchReturns(path, person, messageBox, onChange);
  const element = h("details.card.files", null,
    h("summary", null, "Export, or answer in a spreadsheet"),
    h("h4", null, "Export the rows"),
    h("div.file-controls", null, wanted, exportFormat, exportButton),
    h("h4", null, "A batch to answer elsewhere"),
    h("div.file-controls", null, sizeBox, batchFormat, batchButton),
    returns.element,
    messageBox);
  function take(file) {
    element.open = true;
    returns.add(file);
  }
  addDropTarget({ element, title: `Answers for ${project}`, take, isFilled: () => false }, signal);
  return element;
}

/** Takes a batch back. If that is refused, it shows the controls with which to try again. */
class BatchReturns {
  #path;
  #person;
  #messageBox;
  #onAdded;
  #file = null;
  #overruleBox = h("input", { type: "checkbox" });
  #encodingBox = h("input", { placeholder: "utf-8" });
  #secondTry = h("div.field", { hidden: true },
    h("label.check", null, this.#overruleBox, "Replace answers that differ"),
    h("label.check", null, "Encoding", this.#encodingBox, h("button", { onclick: () => this.#send() }, "Add again")));

  constructor(path, person, messageBox, onAdded) {
    this.#path = path;
    this.#person = person;
    this.#messageBox = messageBox;
    this.#onAdded = onAdded;
    const button = h("button.plain", null, "choose it");
    const fileInput = chooseFileBy(button, (file) => this.add(file));
    const invitation = h("p.about", null, "Drop it back here, or", button, fileInput);
    this.element = h("div.field", null, invitation, this.#secondTry);
  }

  add(file) {
    this.#file = file;
    this.#overruleBox.checked = false; // that was allowed for another file
    this.#send();
  }

  #send() {
    const overrule = this.#overruleBox.checked;
    const query = new URLSearchParams({ file: this.#file.name, by: this.#person(), overrule });
    if (this.#encodingBox.value.trim()) query.set("encoding", this.#encodingBox.value.trim());
    showingError(async () => {
      const added = await post(`${this.#path}/answers?${query}`, this.#file).catch((error) => {
        this.#secondTry.hidden = false;
        throw error;
      });
      this.#secondTry.hidden = true;
      fill(this.#messageBox, h("p.about", null, describeAdded(added)));
      this.#onAdded();
    }, this.#messageBox);
  }
}

function describeAdded(added) {
  const outcomes = OUTCOMES.filter((outcome) => added[outcome] > 0);
  if (outcomes.every((outcome) => outcome === "skipped")) {
    return "No row has an answer. They go in the column “label”. A suggestion is no answer.";
  }
  return `${outcomes.map((outcome) => `${counted(added[outcome], "row")} ${outcome}`).join(", ")}.`;
}

function menu(title, names) {
  return h("select", { "aria-label": title }, names.map((name) => h("option", null, name)));
}
