// Examples and excluded texts, from what was pasted or from a file. The service reads every format but plain lines.
import { post } from "./api.js";
import { counted, fill, h, prose } from "./elements.js";

const TEXT_NAME = /^(text|sentence|文本|句子)$/i, LABEL_NAME = /^(labels?|class|category|标签|类别)$/i;

/** What is pasted as a file, if it is JSON or a table that only the service can read. */
export function pastedFile(text) {
  const lines = linesOf(text), tabbed = text.includes("\t");
  if (!lines.length) return null;
  const cells = lines[0].split(tabbed ? "\t" : /[,;]/).map((cell) => cell.trim().replace(/^"|"$/g, ""));
  const named = cells.some((cell) => TEXT_NAME.test(cell) || LABEL_NAME.test(cell));
  const isTable = (cells.length > 1 && named && cells.every((cell) => /^[\p{L}\d_ ]{0,24}$/u.test(cell))) || (tabbed && !pairsOf(text));
  const suffix = isJson(lines[0]) && lines.length > 1 ? "jsonl" : isJson(text) ? "json" : isTable && (tabbed ? "tsv" : "csv");
  return suffix ? new File([text], `pasted.${suffix}`) : null;
}

/** Texts, each perhaps with a label after a tab. Labels may come first where it shows: they repeat, and texts do not. */
export function readLines(text) {
  const rows = pairsOf(text) ?? [];
  const pairs = rows.filter((cells) => cells.length === 2);
  const distinct = (column) => new Set(pairs.map((cells) => cells[column])).size;
  const swapped = distinct(0) < distinct(1) && pairs.every(([first, second]) => first.length < second.length);
  return rows.map((cells) => {
    const [text, label] = swapped ? cells.toReversed() : cells;
    return label ? { text, label } : { text };
  });
}

const linesOf = (text) => text.split(/\r\n?|\n/).filter((line) => line.trim());

/** Null if a row has more than two cells. A spreadsheet puts a cell with a line break between quotes. */
function pairsOf(text) {
  const broken = /(?<=^|\t)"((?:[^"\t]|"")*\n(?:[^"\t]|"")*)"(?=\t|$)/gm;
  const joined = text.includes("\t") ? text.replace(broken, (_, cell) => cell.replaceAll('""', '"').replaceAll("\n", " ")) : text;
  const rows = linesOf(joined).map((line) => line.split("\t").map((cell) => cell.trim()).filter(Boolean));
  return rows.every((cells) => cells.length <= 2) ? rows : null;
}

function isJson(text) {
  try {
    return JSON.parse(text) instanceof Object;
  } catch {
    return false;
  }
}

export async function readFile(file, options) {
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
    if (file && file !== this.file) this.onreplace?.();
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
