// Files that the reader drops or chooses. A drop is asked about if it is on no target, or would replace something.
import { fill, h, prose } from "../elements.js";

const dialog = document.getElementById("drop-dialog");
const targets = new Set();

/**
 * Take the files that are dropped on an element, for as long as that is in the page.
 * @param target `{element, title, take(file), isFilled()}`. With no element, it is only offered in the question.
 */
export function addDropTarget(target, signal) {
  targets.add(target);
  signal?.addEventListener("abort", () => targets.delete(target));
}

/** Make a button open the browser's file chooser. */
export function chooseFileBy(button, take) {
  const input = h("input", { type: "file", hidden: true });
  input.addEventListener("change", () => {
    if (input.files.length > 0) take(input.files[0]);
  });
  button.addEventListener("click", () => {
    input.value = ""; // or choosing the same file again would fire no event
    input.click();
  });
  return input;
}

function targetOf(event) {
  return [...targets].find((target) => target.element?.contains(event.target));
}

function outline(wanted) {
  for (const target of targets) target.element?.classList.toggle("dropping", target === wanted);
}

function askWhatItIs(file, fileCount) {
  const offered = [...targets].filter((target) => target.element?.checkVisibility() ?? true);
  const buttons = offered.map((target) => {
    const note = target.isFilled() && h("span.count", null, "in place of what is there");
    return h("button", { onclick: () => target.take(file) }, target.title, note);
  });
  const title = h("h2", { id: "drop-title" }, "Use ", prose("span", file.name), " as");
  const note = fileCount > 1 && h("p.quiet", null, "Only the first of the files is taken.");
  const cancel = h("button.plain", { autofocus: true }, "Cancel");
  fill(dialog, h("form", { method: "dialog" }, title, note, buttons, cancel));
  dialog.showModal();
}

const holdsFile = (event) => event.dataTransfer.types.includes("Files");

window.addEventListener("dragover", (event) => {
  if (!holdsFile(event)) return;
  event.preventDefault();
  outline(targetOf(event));
});
window.addEventListener("dragleave", () => outline(null));
window.addEventListener("drop", (event) => {
  if (!holdsFile(event)) return;
  event.preventDefault();
  outline(null);
  const { files } = event.dataTransfer;
  if (files.length === 0) return;
  const target = targetOf(event);
  if (target && !target.isFilled() && files.length === 1) target.take(files[0]);
  else askWhatItIs(files[0], files.length);
});
