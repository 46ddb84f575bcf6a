// The form, from which a request is read. Its controls are in index.html.
import { counted, fill, h } from "./elements.js";
import { acceptDroppedFiles, FileSlot } from "./file-slot.js";
import { Marks } from "./marks.js";
import { readPastedText } from "./pasted-text.js";
import { SourcePicker } from "./source-picker.js";

/** The pasted text is read once the reader has stopped typing for this long. */
const TYPING_PAUSE_MS = 200;
const MAX_NAMED_LABELS = 4;
const MAX_LABEL_LENGTH = 30;

const byId = (id) => document.getElementById(id);

/** It fires "change" whenever its request may have changed. */
export class RequestForm extends EventTarget {
  element = byId("request");
  marks = new Marks(byId("marks"));

  #pastedBox = byId("pasted");
  #examplesFile = new FileSlot(byId("examples-file"), byId("choose-examples"));
  #excludedFile = new FileSlot(byId("excluded-file"), byId("choose-excluded"));
  #sources = new SourcePicker(byId("sources"), byId("all-sources"));
  /** The service's modes, by name. */
  #modes = new Map();
  /** The fields of a request that have a control with the same id, each with the value at which it is left out. */
  #defaults = {
    mode: "",
    dedupe: "near-copies",
    shares: "examples",
    teacher: "",
    min_words: "",
    max_words: "",
    size: "",
  };
  /** What `takeSample` last pasted, which is no work of the reader's. */
  #sampleText = "";
  #typingTimer;

  constructor() {
    super();
    this.element.addEventListener("input", () => this.#changed());
    for (const part of [this.marks, this.#examplesFile, this.#excludedFile, this.#sources]) {
      part.addEventListener("change", () => this.#changed());
    }

    this.#examplesFile.addEventListener("newfile", () => this.#offerToClearMarks());
    this.#pastedBox.addEventListener("paste", () => {
      const { selectionStart, selectionEnd, value } = this.#pastedBox;
      const replacesAll = selectionEnd - selectionStart === value.length;
      if (replacesAll) this.#offerToClearMarks();
    });
    window.addEventListener("beforeunload", (event) => {
      if (this.marks.size > 0) event.preventDefault(); // so that the browser asks before the marks are lost
    });
    acceptDroppedFiles(this.element, (file, target) => {
      const isTestSet = byId("excluded-file").parentElement.contains(target);
      const slot = isTestSet ? this.#excludedFile : this.#examplesFile;
      slot.take(file);
    });
  }

  /** Offer the modes, teachers, sources and fields that this service has. */
  offer(service) {
    this.#modes = new Map(service.modes.map((mode) => [mode.name, mode]));
    this.#defaults.mode = service.default_mode;
    fill(byId("mode"), [...this.#modes.keys()].map(option));
    byId("mode").value = service.default_mode;
    this.#describeMode();

    fill(byId("teacher"), h("option", { value: "" }, "none"), service.teachers.map(option));
    byId("teacher").parentElement.hidden = service.teachers.length === 0;

    const { fields } = service.bank;
    byId("where").parentElement.hidden = fields.length === 0;
    if (fields.length > 0) byId("where").placeholder = `${fields[0]}=…`;
    this.#sources.offer(service.bank);
  }

  /** Put a sample in place of the examples, unless the reader would rather keep their own. Tells whether it did. */
  takeSample(texts) {
    const hasOwnText = this.#pastedBox.value !== "" && this.#pastedBox.value !== this.#sampleText;
    const hasOwnWork = hasOwnText || this.#examplesFile.file !== null || this.marks.size > 0;
    if (hasOwnWork && !confirm("Replace your examples and marks with a sample?")) return false;

    // A tab or a line break in a text would be read as the start of a label, or of another example.
    this.#sampleText = texts.map((text) => text.replace(/\s+/g, " ")).join("\n");
    this.#pastedBox.value = this.#sampleText;
    this.#examplesFile.clear();
    this.marks.clear();
    return true;
  }

  setMode(name) {
    byId("mode").value = name;
    if (!this.#modes.get(name).has_label_shares) byId("shares").value = this.#defaults.shares;
    this.#changed();
  }

  /** Gives {request, files}: the request without its defaults, and the files that it was read from. */
  async read() {
    const examples = await this.#readExamples();
    if (examples.length === 0) {
      throw new Error("There are no examples yet. Paste a few sentences of your task, or drop a file.");
    }
    const request = { examples, ...this.#readOptions(), ...(await this.#readLists()) };
    const files = {
      examples: this.#examplesFile.file?.name,
      exclude: this.#excludedFile.file?.name,
      options: this.#examplesFile.options,
    };
    return { request, files };
  }

  showError(error) {
    byId("form-error").textContent = error.message;
    byId("form-error").hidden = false;
  }

  #readExamples() {
    if (this.#examplesFile.file) return this.#examplesFile.rows;
    return readPastedText(this.#pastedBox.value);
  }

  #readOptions() {
    const options = {};
    for (const [name, defaultValue] of Object.entries(this.#defaults)) {
      const control = byId(name);
      if (!control.checkValidity()) {
        throw new Error(`${control.labels[0].textContent.trim()} must be a whole number, 1 or more.`);
      }
      if (control.value === defaultValue) continue;
      options[name] = control.type === "number" ? control.valueAsNumber : control.value;
    }
    return options;
  }

  /** The fields of the request that are lists, without those that are empty. */
  async #readLists() {
    const sourceFields = this.#sources.read();
    const condition = byId("where").value.trim();
    const excludedRows = this.#excludedFile.file ? await this.#excludedFile.rows : [];
    const lists = {
      ...sourceFields,
      where: condition ? [condition] : [],
      like: this.marks.texts("like"),
      unlike: this.marks.texts("unlike"),
      exclude: excludedRows.map((row) => row.text),
    };
    return Object.fromEntries(Object.entries(lists).filter(([, list]) => list.length > 0));
  }

  #offerToClearMarks() {
    if (this.marks.size === 0) return;
    const question = `Clear the ${counted(this.marks.size, "mark")} that you gave for the earlier examples?`;
    if (confirm(question)) this.marks.clear();
  }

  #changed() {
    const markCount = this.marks.size;
    byId("form-error").hidden = true;
    byId("select").textContent = markCount > 0 ? `Select again with ${counted(markCount, "mark")}` : "Select";
    this.#pastedBox.hidden = this.#examplesFile.file !== null;
    this.#describeMode();
    this.#describeExamplesSoon();
    this.dispatchEvent(new Event("change"));
  }

  #describeMode() {
    byId("about-mode").textContent = this.#modes.get(byId("mode").value)?.description ?? "";
  }

  #describeExamplesSoon() {
    clearTimeout(this.#typingTimer);
    const timer = setTimeout(async () => {
      const description = await this.#examplesDescription();
      const isLatest = timer === this.#typingTimer;
      if (isLatest) byId("about-examples").textContent = description;
    }, TYPING_PAUSE_MS);
    this.#typingTimer = timer;
  }

  async #examplesDescription() {
    try {
      return describeExamples(await this.#readExamples());
    } catch (error) {
      return this.#examplesFile.file ? "" : error.message; // a file's slot shows its own error
    }
  }
}

function option(name) {
  return h("option", { value: name }, name);
}

function describeExamples(examples) {
  if (examples.length === 0) return "";
  const count = counted(examples.length, "example");
  const labels = [...new Set(examples.map((example) => example.label).filter(Boolean))];
  if (labels.length === 0) return `${count}, without labels`;

  const names = labels.slice(0, MAX_NAMED_LABELS).map((label) => label.slice(0, MAX_LABEL_LENGTH));
  if (labels.length > MAX_NAMED_LABELS) names.push("…");
  return `${count}, ${counted(labels.length, "label")}: ${names.join(", ")}`;
}
