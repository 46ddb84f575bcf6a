// Files of texts that the reader chooses or drops. The service reads them, so every format of the shell's works here.
import { post } from "./api.js";
import { counted, fill, h, prose } from "./elements.js";

/** The options of /v1/examples, and the titles of their controls. */
const READING_OPTIONS = {
  text_field: "Text column",
  label_field: "Label column",
  encoding: "Encoding",
  format: "Format",
};

/** Gives a file's examples, each as {text} or {text, label}. */
export async function readFile(file) {
  return (await readWithWarnings(file, {})).rows;
}

async function readWithWarnings(file, options) {
  const query = new URLSearchParams({ name: file.name, ...options });
  const { examples, warnings } = await post(`v1/examples?${query}`, file);
  return { rows: examples.map(({ text, label }) => (label === null ? { text } : { text, label })), warnings };
}

/** Take a file that is dropped anywhere on the page, and outline `element` while one is held over it. */
export function acceptDroppedFiles(element, onDrop) {
  const holdsFile = (event) => event.dataTransfer.types.includes("Files");
  window.addEventListener("dragover", (event) => {
    if (!holdsFile(event)) return;
    event.preventDefault();
    element.classList.add("dropping");
  });
  window.addEventListener("dragleave", () => element.classList.remove("dropping"));
  window.addEventListener("drop", (event) => {
    if (!holdsFile(event)) return;
    event.preventDefault();
    element.classList.remove("dropping");
    const [file] = event.dataTransfer.files;
    if (file) onDrop(file, event.target);
  });
}

/**
 * A place in the form for one file. If the file cannot be read, or may be misread, it asks how to read it.
 *
 * It fires "newfile" before it takes another file, and "change" after its file or its options have changed.
 */
export class FileSlot extends EventTarget {
  file = null;
  /** How the file is read: some of READING_OPTIONS, and perhaps no_header. */
  options = {};
  /** While there is a file, a promise of its examples. */
  rows = null;
  #container;

  constructor(container, chooseButton) {
    super();
    this.#container = container;
    const fileInput = h("input", { type: "file", hidden: true });
    container.after(fileInput);
    fileInput.addEventListener("change", () => {
      if (fileInput.files.length > 0) this.take(fileInput.files[0]);
    });
    chooseButton.addEventListener("click", () => {
      fileInput.value = ""; // or choosing the same file again would fire no event
      fileInput.click();
    });
  }

  take(file, options = {}) {
    if (file !== this.file) this.dispatchEvent(new Event("newfile"));
    this.file = file;
    this.options = options;
    const reading = readWithWarnings(file, options);
    this.rows = reading.then(({ rows }) => rows);
    this.#showReading(this.rows, reading);
    this.dispatchEvent(new Event("change"));
  }

  clear() {
    this.file = null;
    this.options = {};
    this.rows = null;
    fill(this.#container);
    this.dispatchEvent(new Event("change"));
  }

  /** Show how the reading goes. Its outcome is not shown if the slot has been given another file meanwhile. */
  async #showReading(promisedRows, reading) {
    fill(this.#container, this.#chip("reading…"));
    try {
      const rows = await promisedRows;
      const notices = (await reading).warnings.map((warning) => h("p.notice", { role: "status" }, warning));
      const controls = notices.length > 0 ? [this.#optionControls()] : [];
      const chip = this.#chip(counted(rows.length, "text"));
      if (this.rows === promisedRows) fill(this.#container, chip, ...notices, ...controls);
    } catch (error) {
      const notice = h("p.notice.error", { role: "alert" }, error.message);
      if (this.rows === promisedRows) fill(this.#container, this.#chip("not read"), notice, this.#optionControls());
    }
  }

  #chip(note) {
    const { name } = this.file;
    const attributes = { type: "button", "aria-label": `Remove ${name}`, onclick: () => this.clear() };
    return h("div.chip", null, prose("span", name), h("span.count", null, note), h("button.plain", attributes, "✕"));
  }

  #optionControls() {
    const inputs = Object.keys(READING_OPTIONS).map((name) => h("input", { name, value: this.options[name] }));
    const noHeader = h("input", { type: "checkbox", checked: Boolean(this.options.no_header) });
    const readAgain = () => {
      const filledIn = inputs.filter((input) => input.value !== "").map((input) => [input.name, input.value]);
      this.take(this.file, Object.fromEntries(noHeader.checked ? [...filledIn, ["no_header", true]] : filledIn));
    };
    const onkeydown = (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault(); // or it would submit the form
      readAgain();
    };
    const labels = inputs.map((input) => h("label", null, READING_OPTIONS[input.name], input));
    labels.push(h("label.check", null, noHeader, "No header"));
    return h("div.two", { onkeydown }, labels, h("button", { type: "button", onclick: readAgain }, "Read again"));
  }
}
