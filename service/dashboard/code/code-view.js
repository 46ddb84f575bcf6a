// The Code tab: the form's request as snippets to copy.
import { needsKey } from "../calls/api-key.js";
import { card, h, number } from "../elements.js";
import { curlCommand, pythonScript, shellCommand, trainCommand } from "./snippets.js";

/** Of a long snippet, only so many lines are shown from its start and from its end. */
const HEAD_LINES = 5;
const TAIL_LINES = 9;
const COPIED_NOTICE_MS = 2000;
const TRAIN_ADVICE = "It makes a small classifier on your machine, with its own teacher and size, and no marks.";

/** `contents` is what `RequestForm.read` gives. */
export function codeView(contents, limits) {
  const keyAdvice = needsKey() ? "Set SENTSIFT_API_KEY first." : "";
  const folderAdvice = contents.examples.file || contents.test?.file ? "Run it in the folder of your files." : "";
  const bothAdvice = `${folderAdvice} ${keyAdvice}`.trim();
  const labels = new Set(contents.examples.rows.map((row) => row.label).filter(Boolean));
  const trainCard = labels.size > 1
    ? snippetCard("Train a model", `${TRAIN_ADVICE} ${bothAdvice}`, trainCommand(contents))
    : card("Train a model", "That takes examples with two labels or more.");
  return h(
    "div.report",
    null,
    snippetCard("Command", bothAdvice, shellCommand(contents)),
    trainCard,
    snippetCard("Python", bothAdvice, pythonScript(contents)),
    snippetCard("curl", keyAdvice, curlCommand(contents, limits)),
  );
}

function snippetCard(title, advice, code) {
  const heading = h("span.spread", null, title, copyButton(title, code));
  return card(heading, advice || null, h("pre", { tabindex: 0 }, abridged(code)));
}

function abridged(code) {
  const lines = code.trimEnd().split("\n");
  const hiddenCount = lines.length - HEAD_LINES - TAIL_LINES;
  if (hiddenCount <= 1) return lines.join("\n");
  return [
    lines.slice(0, HEAD_LINES).join("\n"),
    h("span.quiet", null, `\n… ${number(hiddenCount)} more lines, which Copy includes\n`),
    lines.slice(-TAIL_LINES).join("\n"),
  ];
}

function copyButton(title, code) {
  const button = h("button", { "aria-label": `Copy ${title}` }, "Copy");
  button.addEventListener("click", async () => {
    const copied = await copyToClipboard(code);
    button.textContent = copied ? "Copied" : "The browser refused";
    setTimeout(() => {
      button.textContent = "Copy";
    }, COPIED_NOTICE_MS);
  });
  return button;
}

/** Tells whether it worked. */
async function copyToClipboard(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // A page on plain HTTP has no navigator.clipboard, unless it comes from this machine.
    return copyByEvent(text);
  }
}

function copyByEvent(text) {
  function fillClipboard(event) {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  }
  document.addEventListener("copy", fillClipboard, { once: true });
  return document.execCommand("copy");
}
