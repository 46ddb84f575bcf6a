// The API key: asking for it, and keeping it until the browser's tab is closed.

const STORAGE_NAME = "sentsift-key";
const WAS_ASKED = "sentsift-key-was-asked-for";

const dialog = document.getElementById("key-dialog");
const keyInput = document.getElementById("key");
const refusalNotice = document.getElementById("key-error");
const forgetButton = document.getElementById("forget-key");

/** While the dialog is open, a promise of its end. */
let openQuestion = null;

/** The key, or null if none has been given. */
export function storedKey() {
  return sessionStorage.getItem(STORAGE_NAME);
}

export function hasKey() {
  return storedKey() !== null;
}

/** Whether the service wants a key, even if the page has none at present. */
export function needsKey() {
  return hasKey() || sessionStorage.getItem(WAS_ASKED) !== null;
}

/** Resolves once the reader has given a key. Calls that are refused at the same time share one dialog. */
export function askForKey() {
  openQuestion ??= showDialog().finally(() => {
    openQuestion = null;
  });
  return openQuestion;
}

async function showDialog() {
  sessionStorage.setItem(WAS_ASKED, "yes");
  refusalNotice.hidden = !hasKey();
  keyInput.value = "";
  dialog.returnValue = "";
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  if (!dialog.returnValue) throw new Error("This service needs an API key. Try again to enter it.");
  sessionStorage.setItem(STORAGE_NAME, keyInput.value.trim());
  forgetButton.hidden = false;
}

forgetButton.hidden = !hasKey();
forgetButton.addEventListener("click", () => {
  sessionStorage.removeItem(STORAGE_NAME);
  forgetButton.hidden = true;
});
