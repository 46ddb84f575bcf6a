// What a view shows while it is empty, loading or broken.
import { fill, h } from "../elements.js";

/** For each box, the AbortController of the latest `load` into it. */
const loadControllers = new WeakMap();

export function emptyState(title, advice, button = null) {
  return h("div.state", null, h("h2", null, title), h("p", null, advice), button);
}

export function loadingState(text) {
  return h("div.state", { role: "status" }, h("span.spinner"), h("p", null, text));
}

export function failedState(error, retry) {
  const button = h("button", { onclick: retry }, "Try again");
  return h("div.state", { role: "alert" }, h("p.notice.error", null, error.message), button);
}

/**
 * Show a spinner in a box, and then what `makeContent(signal)` gives, or its error with a button that calls `retry`.
 * The signal aborts when something else is loaded or shown in the same box.
 *
 * The content's element with data-first-stop gets the focus if the box had it or `takesFocus` is set, unless the reader
 * has moved on meanwhile, or is walking through the tabs.
 */
export async function load(box, loadingText, makeContent, options = {}) {
  const { retry = () => load(box, loadingText, makeContent, options), takesFocus = false } = options;
  const isAmongTabs = document.activeElement.matches("[role='tab']:focus-visible");
  const getsFocus = box.contains(document.activeElement) || (takesFocus && !isAmongTabs);
  show(box, loadingState(loadingText));
  const controller = new AbortController();
  loadControllers.set(box, controller);
  let readerHasMovedOn = false;
  const listening = { once: true, signal: controller.signal };
  for (const name of ["focusin", "input"]) document.addEventListener(name, () => (readerHasMovedOn = true), listening);
  try {
    const content = await makeContent(controller.signal);
    if (controller.signal.aborted) return;
    fill(box, content);
    if (getsFocus && !readerHasMovedOn) box.querySelector("[data-first-stop]")?.focus({ preventScroll: true });
  } catch (error) {
    if (!controller.signal.aborted) fill(box, failedState(error, retry));
  }
}

/** Show this in a box, and stop what was loading into it. */
export function show(box, content) {
  loadControllers.get(box)?.abort();
  fill(box, content);
}
