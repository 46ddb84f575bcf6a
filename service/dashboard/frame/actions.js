// Buttons whose work takes a while, and may fail.
import { fill, h } from "../elements.js";

/** A button that runs its action once for a double click, and not again while that runs. An error goes into a box. */
export function actionButton(tag, text, action, errorBox) {
  const button = h(tag, { type: "button" }, text);
  button.addEventListener("click", async (event) => {
    if (button.ariaBusy || event.detail > 1) return;
    button.ariaBusy = "true";
    await showingError(action, errorBox);
    button.ariaBusy = null;
  });
  return button;
}

export async function showingError(action, errorBox) {
  fill(errorBox);
  try {
    await action();
  } catch (error) {
    fill(errorBox, h("p.notice.error", null, error.message));
  }
}

/** Whether a key was pressed as part of a shortcut of the browser's or the page's. */
export function hasModifier(event) {
  return event.ctrlKey || event.metaKey || event.altKey;
}
