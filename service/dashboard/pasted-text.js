// Reading examples from pasted text. Plain lines are read here, and JSON and tables by the service.
import { readFile } from "./file-slot.js";

const COLUMN_NAME = /^(text|sentence|文本|句子|labels?|class|category|标签|类别)$/i;
/** Short, and without punctuation. */
const HEADER_CELL = /^[\p{L}\d_ ]{0,24}$/u;
/** A whole cell between quotes, with a line break in it, as a spreadsheet copies it. Its own quotes are doubled. */
const MULTILINE_CELL = /(?<=^|\t)"((?:[^"\t]|"")*\n(?:[^"\t]|"")*)"(?=\t|$)/gm;

/** Gives the examples, each as {text} or {text, label}. */
export async function readPastedText(text) {
  const suffix = fileSuffix(text);
  if (suffix) return readFile(new File([text], `pasted.${suffix}`));
  return readLines(text);
}

/** The suffix of the kind of file that the text is, or null if it is plain lines. */
function fileSuffix(text) {
  const lines = nonBlankLines(text);
  if (lines.length === 0) return null;
  if (lines[0].includes("__label__")) return "txt"; // The service knows fastText's format.
  if (lines.length > 1 && isJsonContainer(lines[0])) return "jsonl";
  if (isJsonContainer(text)) return "json";
  if (!text.includes("\t")) return isHeader(lines[0].split(/[,;]/)) ? "csv" : null;

  const hasThirdColumn = tabbedRows(text).some((cells) => cells.length > 2);
  return hasThirdColumn || isHeader(lines[0].split("\t")) ? "tsv" : null;
}

function isHeader(rawCells) {
  const cells = rawCells.map((cell) => cell.trim().replace(/^"|"$/g, ""));
  if (cells.length < 2) return false;
  return cells.some((cell) => COLUMN_NAME.test(cell)) && cells.every((cell) => HEADER_CELL.test(cell));
}

function isJsonContainer(text) {
  try {
    return JSON.parse(text) instanceof Object;
  } catch {
    return false;
  }
}

/** Each line is a text, perhaps with a label on the other side of a tab. */
function readLines(pasted) {
  const rows = tabbedRows(pasted);
  const labelFirst = labelsComeFirst(rows);
  return rows.map((cells) => {
    const [text, label] = labelFirst ? cells.toReversed() : cells;
    return label ? { text, label } : { text };
  });
}

/** Only where it shows: the first column repeats more than the second, and is shorter in every row. */
function labelsComeFirst(rows) {
  const pairs = rows.filter((cells) => cells.length === 2);
  const distinctIn = (column) => new Set(pairs.map((cells) => cells[column])).size;
  return distinctIn(0) < distinctIn(1) && pairs.every(([first, second]) => first.length < second.length);
}

/** Each line as its cells that are not empty. */
function tabbedRows(text) {
  const onOneLine = (_, cell) => cell.replaceAll('""', '"').replaceAll("\n", " ");
  const unbroken = text.includes("\t") ? text.replace(MULTILINE_CELL, onOneLine) : text;
  return nonBlankLines(unbroken).map((line) => {
    const cells = line.split("\t").map((cell) => cell.trim());
    return cells.filter((cell) => cell !== "");
  });
}

function nonBlankLines(text) {
  return text.split(/\r\n?|\n/).filter((line) => line.trim() !== "");
}
