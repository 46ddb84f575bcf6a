// The request as a command, as curl and as Python. The key is never written out.
import { hasKey } from "./api.js";
import { card, h } from "./elements.js";

const SHOWN_LINES = 14;
const OUT = "selected.parquet";

const serviceUrl = () => new URL(".", location).href.slice(0, -1);
const quoted = (text) => (/^[\w./:=-]+$/.test(text) ? text : `'${String(text).replaceAll("'", "'\\''")}'`);
/** Also a Python literal, as a request holds no null and no truth value. */
const json = (value) => JSON.stringify(value).replace(/[\x7f-\x9f\u2028\u2029]/g, (sign) => `\\u${sign.charCodeAt().toString(16).padStart(4, "0")}`);
const listed = (value, indent) => (Array.isArray(value) ? `[\n${value.map((item) => `${indent}    ${json(item)}`).join(",\n")}\n${indent}]` : json(value));

export function codeView({ request, files }, limits) {
  const key = hasKey() ? " Set SENTSIFT_API_KEY first." : "";
  const where = files.examples || files.exclude ? "Run it in the folder of your files." : "";
  return h("div.report", null,
    snippet("Command", where + key, command(request, files)),
    snippet("Python", where + key, python(request, files)),
    snippet("curl", key, curl(request, limits)));
}

function command({ examples, exclude, ...options }, files) {
  const path = (name) => quoted(/^[\w]/.test(name) ? name : `./${name}`);
  const flags = Object.entries({ ...options, ...files.options }).flatMap(([name, value]) =>
    [value].flat().map((item) => `--${name.replaceAll("_", "-")} ${quoted(item)}`));
  const parts = [
    `sentsift select ${quoted(serviceUrl())} ${path(files.examples ?? "pasted.jsonl")} --out ${OUT}`,
    ...flags,
    ...(exclude ? [`--exclude ${path(files.exclude)}`] : []),
  ];
  const saving = files.examples ? "" : `cat > pasted.jsonl <<'END'\n${examples.map(json).join("\n")}\nEND\n`;
  return `${saving}${parts.join(" \\\n  ")}\n`;
}

function python(request, files) {
  const given = { ...request, ...files.options, examples: files.examples ?? request.examples };
  if (request.exclude) given.exclude = files.exclude;
  const lines = Object.entries(given).map(([name, value]) => `    ${name}=${listed(value, "    ")},\n`);
  return `import sentsift\n\nselection = sentsift.Client(${json(serviceUrl())}).select(\n${lines.join("")})\nselection.write("${OUT}")\n`;
}

function curl(request, limits) {
  const route = request.size > limits.max_rows ? "exports" : "select";
  const key = hasKey() ? ' -H "Authorization: Bearer $SENTSIFT_API_KEY"' : "";
  const body = Object.entries(request).map(([name, value]) => `"${name}": ${listed(value, "")}`).join(",\n");
  return `curl -g ${quoted(`${serviceUrl()}/v1/${route}`)}${key} -H 'Content-Type: application/json' --data-binary @- <<'END'\n{${body}}\nEND\n`;
}

function snippet(title, about, code) {
  const lines = code.trimEnd().split("\n"), hidden = lines.length - SHOWN_LINES, tail = SHOWN_LINES - 5;
  const shown = hidden > 1
    ? [lines.slice(0, 5).join("\n"), h("span.quiet", null, `\n… ${hidden.toLocaleString("en")} more lines, which Copy includes\n`), lines.slice(-tail).join("\n")]
    : lines.join("\n");
  const button = h("button", { "aria-label": `Copy ${title}`, onclick: copy }, "Copy");

  async function copy() {
    const copied = await (navigator.clipboard?.writeText(code) ?? Promise.reject()).then(() => true, () => copyByEvent(code));
    button.textContent = copied ? "Copied" : "The browser refused";
    setTimeout(() => (button.textContent = "Copy"), 2000);
  }

  return card(h("span.spread", null, title, button), about.trim() || null, h("pre", { tabindex: 0 }, shown));
}

/** A page on plain HTTP has no clipboard object, unless it is on this machine. */
function copyByEvent(text) {
  const write = (event) => (event.clipboardData.setData("text/plain", text), event.preventDefault());
  document.addEventListener("copy", write, { once: true });
  return document.execCommand("copy");
}
