// What a view shows while it is empty, loading or broken.
import { fill, h } from "./elements.js";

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
 */
export async function load(box, loadingText, makeContent, retry = () => load(box, loadingText, makeContent)) {
  const hadFocus = box.contains(document.activeElement);
  show(box, loadingState(loadingText));
  const controller = new AbortController();
  loadControllers.set(box, controller);
  try {
    const content = await makeContent(controller.signal);
    if (controller.signal.aborted) return;
    fill(box, content);
    // The spinner took the focus away. It is given back unless the reader has moved it since.
    if (hadFocus && document.activeElement === document.body) box.querySelector("[tabindex='0']")?.focus();
  } catch (error) {
    if (!controller.signal.aborted) fill(box, failedState(error, retry));
  }
}

/** Show this in a box, and stop what was loading into it. */
export function show(box, content) {
  loadControllers.get(box)?.abort();
  fill(box, content);
}
