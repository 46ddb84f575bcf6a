// A request written as a shell command, as Python and as a call of curl. None of them ever holds the API key.
//
// `files` is what the form says of the files that it read: {examples, exclude, options}. The first two are names, and
// `options` is how the examples' file was read. Pasted examples have no file, so a snippet holds them itself.
import { hasKey } from "./api-key.js";

const OUT_FILE = "selected.parquet";
const PASTED_FILE = "pasted.jsonl";
const INDENT = "    ";

export function shellCommand(request, files) {
  const { examples, exclude, ...options } = request;
  const examplesPath = shellPath(files.examples ?? PASTED_FILE);
  const lines = [`sentsift select ${shellWord(serviceUrl())} ${examplesPath} --out ${OUT_FILE}`];
  for (const [name, value] of Object.entries({ ...options, ...files.options })) {
    const flag = `--${name.replaceAll("_", "-")}`;
    const values = Array.isArray(value) ? value : [value];
    for (const item of values) lines.push(`${flag} ${shellWord(item)}`);
  }
  if (exclude) lines.push(`--exclude ${shellPath(files.exclude)}`);

  const command = `${lines.join(" \\\n  ")}\n`;
  if (files.examples) return command;
  return withInput(`cat > ${PASTED_FILE}`, examples.map(literal).join("\n")) + command;
}

export function pythonScript(request, files) {
  const keywords = { ...request, ...files.options };
  if (files.examples) keywords.examples = files.examples;
  if (request.exclude) keywords.exclude = files.exclude;
  const lines = [
    "import sentsift",
    "",
    `selection = sentsift.Client(${literal(serviceUrl())}).select(`,
    ...Object.entries(keywords).map(([name, value]) => `${INDENT}${name}=${multilineLiteral(value, INDENT)},`),
    ")",
    `selection.write("${OUT_FILE}")`,
  ];
  return `${lines.join("\n")}\n`;
}

export function curlCommand(request, limits) {
  const route = request.size > limits.max_rows ? "exports" : "select";
  // -g keeps curl from reading the brackets of an IPv6 address as a pattern.
  const words = ["curl -g", shellWord(`${serviceUrl()}/v1/${route}`)];
  if (hasKey()) words.push('-H "Authorization: Bearer $SENTSIFT_API_KEY"');
  words.push("-H 'Content-Type: application/json'", "--data-binary @-");
  const fields = Object.entries(request).map(([name, value]) => `"${name}": ${multilineLiteral(value, "")}`);
  return withInput(words.join(" "), `{${fields.join(",\n")}}`);
}

/** The page's own folder, which behind a proxy need not be the root. */
function serviceUrl() {
  return new URL(".", location).href.replace(/\/$/, "");
}

/** A command with a here-document. With its marker in quotes, the shell expands nothing in the text. */
function withInput(command, text) {
  return `${command} <<'END'\n${text}\nEND\n`;
}

function shellWord(value) {
  const text = String(value);
  if (/^[\w./:=-]+$/.test(text)) return text;
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** A name that starts with a dash would be taken for a flag, so any odd one gets "./" before it. */
function shellPath(name) {
  return shellWord(/^\w/.test(name) ? name : `./${name}`);
}

/**
 * A value as JSON, which is also Python, because a request holds no null and no boolean.
 * The control characters and line separators that JSON.stringify leaves as they are, are escaped too.
 */
function literal(value) {
  const escape = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value).replace(/[\x7f-\x9f\u2028\u2029]/g, escape);
}

/** Like `literal`, but a list has one item on each line. */
function multilineLiteral(value, indent) {
  if (!Array.isArray(value)) return literal(value);
  const lines = value.map((item) => indent + INDENT + literal(item));
  return `[\n${lines.join(",\n")}\n${indent}]`;
}
