// The form, as a request.
import { compact, counted, fill, h, prose } from "./elements.js";
import { Marks } from "./marks.js";
import { FileSlot, pastedFile, readFile, readLines } from "./texts.js";

export const MODES = {
  blend: "Examples and label averages together, and then the wording. The best in most cases.",
  "per-sentence": "The neighbours of each example, in turn.",
  "label-average": "What is typical of each label.",
  "all-average": "What is typical of all examples. The quickest.",
  random: "The baseline: any rows that pass the filters.",
  auto: "Tries each mode on a part of the examples, and keeps the one that fits the rest best.",
};
/** These know no labels, and so no equal shares. */
export const UNLABELLED = ["all-average", "random"];
const DEFAULTS = { mode: "blend", dedupe: "near-copies", shares: "examples", teacher: "", min_words: "", max_words: "", size: "" };
const LISTED_SOURCES = 1000;

const field = (id) => document.getElementById(id);

export class Form {
  element = field("request");
  marks = new Marks(field("marks"));
  #examples = new FileSlot(field("examples-file"), field("choose-examples"), () => this.#edited());
  #excluded = new FileSlot(field("excluded-file"), field("choose-excluded"), () => this.#edited());
  #sources = [];
  #unlisted = 0;
  #sample;
  #changed;
  #pause;

  constructor(changed) {
    this.#changed = changed;
    this.element.addEventListener("input", () => this.#edited());
    this.marks.addEventListener("change", () => this.#edited());
    field("all-sources").addEventListener("click", () => {
      const all = this.#sources.every((box) => box.checked);
      for (const box of this.#sources) box.checked = !all;
      this.#edited();
    });
    this.#examples.onreplace = () => this.#askAboutMarks();
    field("pasted").addEventListener("paste", ({ target }) => {
      if (target.selectionEnd - target.selectionStart === target.value.length) this.#askAboutMarks();
    });
    addEventListener("beforeunload", (event) => this.marks.size && event.preventDefault());
    this.#acceptDrops();
    this.#edited();
  }

  /** Offer what this bank and this service have. */
  offer(bank, teachers) {
    const listed = bank.sources.slice(0, LISTED_SOURCES);
    this.#unlisted = bank.sources.length - listed.length;
    this.#sources = listed.map(({ name }) => h("input", { type: "checkbox", value: name, checked: true }));
    fill(field("sources"), listed.map(({ name, rows }, place) =>
      h("label", { title: name }, this.#sources[place], prose("span", bank.short(name)), h("span.count", null, compact(rows)))),
      this.#unlisted > 0 && h("p.about", null, `${counted(this.#unlisted, "smaller source")} will be searched too.`));
    fill(field("teacher"), h("option", { value: "" }, "none"), teachers.map((name) => h("option", { value: name }, name)));
    field("teacher").parentElement.hidden = !teachers.length;
    field("where").parentElement.hidden = !bank.fields.length;
    field("where").placeholder = `${bank.fields[0]}=…`;
  }

  /** Put a sample in place of the examples, unless the reader would rather keep their own. */
  takeSample(texts) {
    const own = this.#examples.file || this.marks.size || ![this.#sample, ""].includes(field("pasted").value);
    if (own && !confirm("Replace your examples and marks with a sample?")) return false;
    field("pasted").value = this.#sample = texts.map((text) => text.replace(/\s+/g, " ")).join("\n");
    this.#examples.take(null);
    this.marks.clear();
    return true;
  }

  setMode(mode) {
    field("mode").value = mode;
    if (UNLABELLED.includes(mode)) field("shares").value = "examples";
    this.#edited();
  }

  /** The request, without what is at its default, and the files that it was read from. */
  async read() {
    const examples = await this.#readExamples();
    if (!examples.length) throw new Error("There are no examples yet. Paste a few sentences of your task, or drop a file.");
    const request = { examples };
    for (const [name, standard] of Object.entries(DEFAULTS)) {
      const input = field(name);
      if (!input.checkValidity()) throw new Error(`${input.labels[0].textContent.trim()} must be a whole number, 1 or more.`);
      if (input.value !== standard) request[name] = input.type === "number" ? input.valueAsNumber : input.value;
    }
    const names = (checked) => this.#sources.filter((box) => box.checked === checked).map((box) => box.value);
    const [taken, skipped] = [names(true), names(false)];
    if (skipped.length && !taken.length) throw new Error("No source is ticked. Tick at least one, under Filters.");
    const lists = {
      ...(taken.length < skipped.length && !this.#unlisted ? { source: taken } : { skip_source: skipped }),
      where: [field("where").value.trim()].filter(Boolean),
      like: this.marks.texts("like"),
      unlike: this.marks.texts("unlike"),
      exclude: ((await this.#excluded.rows) ?? []).map((row) => row.text),
    };
    for (const [name, list] of Object.entries(lists)) if (list.length) request[name] = list;
    const files = { examples: this.#examples.file?.name, exclude: this.#excluded.file?.name, options: this.#examples.options };
    return { request, files };
  }

  complain(error) {
    field("form-error").textContent = error?.message;
    field("form-error").hidden = !error;
  }

  #askAboutMarks() {
    if (this.marks.size && confirm(`Clear the ${counted(this.marks.size, "mark")} that you gave for the earlier examples?`)) this.marks.clear();
  }

  #readExamples() {
    const text = field("pasted").value, file = pastedFile(text);
    return this.#examples.rows ?? (file ? readFile(file) : Promise.resolve(readLines(text)));
  }

  #edited() {
    this.complain(null);
    field("pasted").hidden = this.#examples.file !== null;
    field("about-mode").textContent = MODES[field("mode").value];
    field("select").textContent = this.marks.size ? `Select again with ${counted(this.marks.size, "mark")}` : "Select";
    clearTimeout(this.#pause);
    const pause = (this.#pause = setTimeout(async () => {
      const about = await this.#readExamples().then(described, (error) => (this.#examples.file ? "" : error.message));
      if (pause === this.#pause) field("about-examples").textContent = about;
    }, 200));
    this.#changed();
  }

  #acceptDrops() {
    const hasFile = (event) => event.dataTransfer.types.includes("Files");
    addEventListener("dragover", (event) => {
      if (!hasFile(event)) return;
      event.preventDefault();
      this.element.classList.add("dropping");
    });
    addEventListener("dragleave", () => this.element.classList.remove("dropping"));
    addEventListener("drop", (event) => {
      if (!hasFile(event)) return;
      event.preventDefault();
      this.element.classList.remove("dropping");
      const isTestSet = field("excluded-file").parentElement.contains(event.target);
      (isTestSet ? this.#excluded : this.#examples).take(event.dataTransfer.files[0]);
    });
  }
}

function described(examples) {
  const labels = [...new Set(examples.map((example) => example.label).filter(Boolean))];
  if (!labels.length) return examples.length ? `${counted(examples.length, "example")}, without labels` : "";
  const names = labels.slice(0, 4).map((label) => label.slice(0, 30)).join(", ") + (labels.length > 4 ? ", …" : "");
  return `${counted(examples.length, "example")}, ${counted(labels.length, "label")}: ${names}`;
}
