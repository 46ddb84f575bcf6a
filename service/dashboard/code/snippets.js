// What `RequestForm.read` gives, written as shell commands, as Python and as a call of curl. None holds the API key.
//
// A snippet names the reader's own files if the shell would read them as the page did, and otherwise holds the texts.
import { needsKey } from "../calls/api-key.js";

const OUT_FILE = "selected.parquet";
const MODEL_FOLDER = "model";
const EXAMPLES_FILE = "pasted.jsonl";
const TEST_FILE = "pasted-test.jsonl";
const INDENT = "    ";
/** The fields of a request that `train` takes too. It chooses its own size, and its own teacher. */
const TRAIN_FIELDS = ["mode", "shares", "dedupe", "min_words", "max_words", "source", "skip_source", "where", "seed"];

export function shellCommand(contents) {
  const { examples: _, exclude, ...options } = contents.request;
  const test = contents.test && testInput(contents, exclude.map((text) => ({ text })));
  const testOptions = test && { exclude: test.path, exclude_text_field: test.options.text_field };
  return command("select", contents, test, { out: OUT_FILE, ...options, ...testOptions });
}

/** A test set is scored on if it has labels, and is kept out of the rows in either case. */
export function trainCommand(contents) {
  const { request } = contents;
  const options = Object.fromEntries(TRAIN_FIELDS.map((name) => [name, request[name]]));
  if (!contents.test) return command("train", contents, null, { out: MODEL_FOLDER, ...options });

  const hasLabels = contents.test.rows.every((row) => row.label);
  const test = testInput(contents, hasLabels ? contents.test.rows : request.exclude.map((text) => ({ text })));
  const { text_field: textField, label_field: labelField } = test.options;
  const testOptions = hasLabels
    ? { test: test.path, test_text_field: textField, test_label_field: labelField }
    : { exclude: test.path, exclude_text_field: textField };
  return command("train", contents, test, { out: MODEL_FOLDER, ...options, ...testOptions });
}

export function pythonScript(contents) {
  const keywords = { ...contents.request };
  const examplesFile = contents.examples.file;
  if (examplesFile) Object.assign(keywords, { examples: examplesFile.name }, examplesFile.options);
  const testFile = ownTestFile(contents);
  if (testFile) Object.assign(keywords, { exclude: testFile.name, exclude_text_field: testFile.options.text_field });
  const lines = [
    "import sentsift",
    "",
    `selection = sentsift.Client(${literal(serviceUrl())}).select(`,
    ...given(keywords).map(([name, value]) => `${INDENT}${name}=${pythonLiteral(value)},`),
    ")",
    `selection.write("${OUT_FILE}")`,
  ];
  return `${lines.join("\n")}\n`;
}

export function curlCommand({ request }, limits) {
  const route = request.size > limits.max_rows ? "exports" : "select";
  // -g keeps curl from reading the brackets of an IPv6 address as a pattern.
  const words = ["curl -g", shellWord(`${serviceUrl()}/v1/${route}`)];
  if (needsKey()) words.push('-H "Authorization: Bearer $SENTSIFT_API_KEY"');
  words.push("-H 'Content-Type: application/json'", "--data-binary @-");
  const fields = Object.entries(request).map(([name, value]) => `"${name}": ${multilineLiteral(value, "")}`);
  return withInput(words.join(" "), `{${fields.join(",\n")}}`);
}

/** One command has one format and one encoding for all its files, so a test file is named only if neither is needed. */
function ownTestFile({ examples, test }) {
  const needsMore = (file) => Boolean(file?.options.format || file?.options.encoding);
  return test?.file && !needsMore(test.file) && !needsMore(examples.file) ? test.file : null;
}

function testInput(contents, rows) {
  return input(ownTestFile(contents), TEST_FILE, rows);
}

/** Gives {path, options, setUp}: the reader's file, or else one that the lines of `setUp` write. */
function input(file, fallbackPath, rows) {
  // A name that starts with a dash would be taken for a flag, so any odd one gets "./" before it.
  if (file) return { path: /^\w/.test(file.name) ? file.name : `./${file.name}`, options: file.options, setUp: "" };
  return { path: fallbackPath, options: {}, setUp: withInput(`cat > ${fallbackPath}`, rows.map(literal).join("\n")) };
}

function command(name, contents, test, options) {
  const examples = input(contents.examples.file, EXAMPLES_FILE, contents.examples.rows);
  const flags = given({ ...options, ...examples.options }).flatMap(([field, value]) => flagsFor(field, value));
  const lines = [`sentsift ${name} ${shellWord(serviceUrl())} ${shellWord(examples.path)}`, ...flags];
  return `${examples.setUp}${test?.setUp ?? ""}${lines.join(" \\\n  ")}\n`;
}

function flagsFor(field, value) {
  const flag = field.replaceAll("_", "-");
  if (typeof value === "boolean") return [value ? `--${flag}` : `--no-${flag}`];
  return [value].flat().map((item) => `--${flag} ${shellWord(item)}`);
}

function given(fields) {
  return Object.entries(fields).filter(([, value]) => value !== undefined);
}

/** The page's own folder, which behind a proxy need not be the root. */
function serviceUrl() {
  return new URL(".", location).href.replace(/\/$/, "");
}

/** A command with a here-document. With its marker in quotes, the shell expands nothing in the text. */
function withInput(commandLine, text) {
  return `${commandLine} <<'END'\n${text}\nEND\n`;
}

function shellWord(value) {
  const text = String(value);
  if (/^[\w./:=-]+$/.test(text)) return text;
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** A request holds no null, so but for its truth values, its JSON is also Python. */
function pythonLiteral(value) {
  if (typeof value === "boolean") return value ? "True" : "False";
  return multilineLiteral(value, INDENT);
}

/** A value as JSON, which also escapes the control characters and line separators that JSON.stringify leaves. */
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
