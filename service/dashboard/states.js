// What a view shows while it is empty, loading or broken.
import { fill, h } from "./elements.js";

export const empty = (title, advice, ...more) => h("div.state", null, h("h2", null, title), h("p", null, advice), more);

export const loading = (text) => h("div.state", { role: "status" }, h("span.spinner"), h("p", null, text));

export function failed(error, retry) {
  return h("div.state", { role: "alert" },
    h("p.notice.error", null, error.message), h("button", { onclick: retry }, "Try again"));
}

const running = new WeakMap();

/** Fill a box with what `make` gives in the end. A later call for the same box stops this one. */
export async function load(box, text, make, retry = () => load(box, text, make)) {
  running.get(box)?.abort();
  const control = new AbortController();
  running.set(box, control);
  const focused = box.contains(document.activeElement);
  fill(box, loading(text));
  try {
    const made = await make(control.signal);
    if (control.signal.aborted) return;
    fill(box, made);
    if (focused && document.activeElement === document.body) box.querySelector("[tabindex='0']")?.focus();
  } catch (error) {
    if (!control.signal.aborted) fill(box, failed(error, retry));
  }
}

/** Show this in a box, and stop what was loading into it. */
export function show(box, content) {
  running.get(box)?.abort();
  fill(box, content);
}
