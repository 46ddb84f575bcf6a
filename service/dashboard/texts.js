// Examples and excluded texts, from what was pasted or from a file. The service reads every format but plain lines.
import { post } from "./api.js";
import { counted, fill, h, prose } from "./elements.js";

const TEXT_COLUMN = /^"?(text|sentence)"?$/i;

export async function readPasted(text) {
  const lines = text.split(/\r\n?|\n/).filter((line) => line.trim());
  if (!lines.length) return [];
  const suffix = isJson(lines[0]) && lines.length > 1 ? "jsonl" : isJson(text) ? "json" : tableSuffix(lines[0]);
  if (suffix) return readFile(new File([text], `pasted.${suffix}`));
  const rows = lines.map((line) => line.split("\t"));
  if (rows.some((cells) => cells.length > 2)) return lines.map((line) => ({ text: line.trim() }));
  const pairs = rows.filter((cells) => cells.length === 2 && cells.every((cell) => cell.trim()));
  const width = (column) => pairs.reduce((sum, cells) => sum + cells[column].length, 0);
  const labelFirst = width(1) > width(0) && new Set(pairs.map(([cell]) => cell)).size <= new Set(pairs.map(([, cell]) => cell)).size;
  return rows.map((cells) => {
    const [text, label] = (labelFirst ? cells.toReversed() : cells).map((cell) => cell.trim()).filter(Boolean);
    return label ? { text, label } : { text };
  });
}

function isJson(text) {
  try {
    return typeof JSON.parse(text) === "object";
  } catch {
    return false;
  }
}

/** A table is known by its header. */
function tableSuffix(line) {
  const cells = line.split(/[\t,;]/).map((cell) => cell.trim());
  const isHeader = cells.some((cell) => TEXT_COLUMN.test(cell)) && cells.every((cell) => /^"?\w*"?$/.test(cell));
  return isHeader && cells.length > 1 && (line.includes("\t") ? "tsv" : "csv");
}

async function readFile(file, options) {
  const { examples } = await post(`v1/examples?${new URLSearchParams({ name: file.name, ...options })}`, file);
  return examples.map(({ text, label }) => (label === null ? { text } : { text, label }));
}

/** A place for one file. If the file cannot be read, it asks for the columns and the encoding. */
export class FileSlot {
  #box;
  #changed;
  file = null;
  options = {};
  rows = null;

  constructor(box, button, changed) {
    [this.#box, this.#changed] = [box, changed];
    const input = h("input", { type: "file", hidden: true, onchange: () => input.files[0] && this.take(input.files[0]) });
    box.after(input);
    button.addEventListener("click", () => {
      input.value = "";
      input.click();
    });
  }

  take(file, options = {}) {
    const rows = file && readFile(file, options);
    [this.file, this.options, this.rows] = [file, options, rows];
    const chip = (note) =>
      h("div.chip", null, prose("span", file.name), h("span.count", null, note),
        h("button.plain", { type: "button", "aria-label": `Remove ${file.name}`, onclick: () => this.take(null) }, "✕"));
    fill(this.#box, file && chip("reading…"));
    rows?.then(
      (found) => this.rows === rows && fill(this.#box, chip(counted(found.length, "text"))),
      (error) => this.rows === rows && fill(this.#box, chip("not read"), this.#remedies(error)),
    );
    this.#changed();
  }

  #remedies(error) {
    const titles = { text_field: "Text column", label_field: "Label column", encoding: "Encoding" };
    const inputs = Object.keys(titles).map((name) => h("input", { name, value: this.options[name] }));
    const again = () => this.take(this.file, Object.fromEntries(inputs.filter((one) => one.value).map((one) => [one.name, one.value])));
    return [
      h("p.notice.error", { role: "alert" }, error.message),
      h("div.two", { onkeydown: (event) => event.key === "Enter" && (event.preventDefault(), again()) },
        inputs.map((input) => h("label", null, titles[input.name], input)),
        h("button", { type: "button", onclick: again }, "Read again")),
    ];
  }
}
