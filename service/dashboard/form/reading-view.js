// How some pasted or dropped texts were read: their first rows, and the controls with which to read them otherwise.
import { inPageWords } from "../calls/page-words.js";
import { counted, h, prose } from "../elements.js";

const PREVIEWED_ROWS = 3;
const PREVIEWED_CHARACTERS = 200;
const MAX_NAMED_LABELS = 4;
const MAX_LABEL_LENGTH = 30;
const FORMATS = ["text", "labelled", "csv", "tsv", "jsonl", "json", "fasttext", "document"];

export function describeRows(rows, noun) {
  if (rows.length === 0) return "";
  const count = counted(rows.length, noun);
  const labels = [...new Set(rows.map((row) => row.label).filter(Boolean))];
  if (labels.length === 0) return `${count}, without labels`;

  const names = labels.slice(0, MAX_NAMED_LABELS).map((label) => label.slice(0, MAX_LABEL_LENGTH));
  if (labels.length > MAX_NAMED_LABELS) names.push("…");
  return `${count}, ${counted(labels.length, "label")}: ${names.join(", ")}`;
}

/** `reading` is what page/texts answers. `onChoice` is given all the choices, whenever the reader changes one. */
export function readingView(reading, { file, choices }, onChoice) {
  const { examples, problem, warnings = [], columns = [], header = null } = reading;
  /** A value of undefined leaves that choice to the service again. */
  function choose(changes) {
    const entries = Object.entries({ ...choices, ...changes });
    onChoice(Object.fromEntries(entries.filter(([, value]) => value !== undefined)));
  }

  const isInDoubt = Boolean(problem) || warnings.length > 0 || "format" in choices || "encoding" in choices;
  const isPlainPaste = !file && columns.length <= 1 && !header && !examples.some((row) => row.label);
  const isUnchecked = reading.is_guess && !("text" in choices || "label" in choices);
  return [
    problem && h("p.notice.error", { role: "alert" }, inPageWords(problem)),
    warnings.map((warning) => h("p.notice.warning", null, inPageWords(warning))),
    !isPlainPaste && examples.length > 0 && previewTable(examples),
    isUnchecked && h("p.about.guess", null, "The columns are a guess. Check them."),
    columns.length > 1 && h("div.two", null, textChooser(reading, choose), labelChooser(reading, choose)),
    header !== null && headerBox(header, choose),
    isInDoubt && h("div.two", null, formatChooser(choices, choose), file && encodingBox(choices, choose)),
  ];
}

function previewTable(examples) {
  const rows = examples.slice(0, PREVIEWED_ROWS).map(({ text, label }) => {
    const labelCell = h("td", null, label && prose("span.tag", label.slice(0, MAX_LABEL_LENGTH)));
    return h("tr", null, prose("td", text.slice(0, PREVIEWED_CHARACTERS)), labelCell);
  });
  return h("table.preview", { "aria-label": "The first rows, as they were read" }, h("tbody", null, rows));
}

function textChooser({ columns, text }, choose) {
  const options = columnOptions(columns);
  if (text === null) options.unshift(["", "the conversation"]);
  return menu("Text column", "text", options, text ?? "", (name) => choose({ text: name || undefined }));
}

function labelChooser({ columns, text, label }, choose) {
  const options = [["", "none"], ...columnOptions(columns.filter((name) => name !== text))];
  return menu("Label column", "label", options, label ?? "", (name) => choose({ label: name }));
}

function columnOptions(columns) {
  return columns.map((name) => [name, name]);
}

function headerBox(header, choose) {
  // The columns' names change with it.
  const onchange = (event) => choose({ header: event.target.checked, text: undefined, label: undefined });
  const box = h("input", { type: "checkbox", name: "header", checked: header, onchange });
  return h("label.check", null, box, "First row is a header");
}

function formatChooser(choices, choose) {
  const options = [["", "as it seems"], ...FORMATS.map((name) => [name, name])];
  return menu("Format", "format", options, choices.format ?? "", (name) => choose({ format: name || undefined }));
}

function encodingBox(choices, choose) {
  const onchange = (event) => choose({ encoding: event.target.value.trim() || undefined });
  const onkeydown = (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault(); // or it would submit the form
    onchange(event);
  };
  const input = h("input", { name: "encoding", value: choices.encoding, placeholder: "utf-8", onchange, onkeydown });
  return h("label", null, "Encoding", input);
}

/** Each option is a pair of its value and its words. */
function menu(title, name, options, chosen, onChoice) {
  const elements = options.map(([value, words]) => h("option", { value, selected: value === chosen }, words));
  return h("label", null, title, h("select", { name, onchange: (event) => onChoice(event.target.value) }, elements));
}
