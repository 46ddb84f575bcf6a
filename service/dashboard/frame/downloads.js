// Handing a file to the browser to save.
import { h } from "../elements.js";

/** How long the page holds a file, for the browser to save it. */
const BLOB_LIFETIME_MS = 60_000;

export function saveLink(href, fileName) {
  h("a", { href, download: fileName }).click();
}

export function saveBlob(blob, fileName) {
  const url = URL.createObjectURL(blob);
  saveLink(url, fileName);
  setTimeout(() => URL.revokeObjectURL(url), BLOB_LIFETIME_MS);
}
