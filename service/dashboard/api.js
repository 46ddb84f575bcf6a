// Calls to the service, and the key that they may need.

const KEY = "sentsift-key";
const dialog = document.getElementById("key-dialog"), forget = document.getElementById("forget-key");
const FIELDS = {
  "--size": "Rows", "--mode": "Mode", "--min-words": "Fewest words", "--max-words": "Most words", "--shares": "Label shares",
  "--where": "Condition", "--text-field": "Text column", "--label-field": "Label column", "--encoding": "Encoding",
};
let asking;

export const hasKey = () => sessionStorage.getItem(KEY) !== null;

forget.hidden = !hasKey();
forget.addEventListener("click", () => {
  sessionStorage.removeItem(KEY);
  forget.hidden = true;
});

export const get = async (path, signal) => (await call(path, { signal })).json();

/** The body is a file, or else is sent as JSON. */
export async function post(path, body, signal) {
  const content = body instanceof Blob ? { body } : { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  return (await call(path, { method: "POST", signal, ...content })).json();
}

export async function call(path, options) {
  const key = sessionStorage.getItem(KEY);
  const headers = { ...options?.headers, ...(key && { Authorization: `Bearer ${key}` }) };
  const answer = await fetch(path, { ...options, headers }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The service does not answer. Check that it is running, and try again.");
  });
  if (answer.ok) return answer;
  if (answer.status === 401) {
    if (sessionStorage.getItem(KEY) === key) await (asking ??= askForKey(key !== null).finally(() => (asking = null)));
    return call(path, options);
  }
  const problem = await answer.json().catch(() => null);
  throw new Error(inPageWords(problem?.error?.message ?? `The service answered with status ${answer.status}. Try again.`));
}

/** The service words its remedies for the shell. */
export function inPageWords(message) {
  return message
    .replace(/(pasted\.\w+ .*)Pass --(text|label)-field.*/, '$1Put a header above it, with "text" and "label" over those columns.')
    .replace(/Pass (?=--(text-field|label-field|encoding))/, "Fill in ")
    .replace(", or a test set (--test)", "")
    .replace(/--[a-z-]+/g, (flag) => (FIELDS[flag] ? `“${FIELDS[flag]}”` : flag));
}

async function askForKey(refused) {
  const field = document.getElementById("key");
  document.getElementById("key-error").hidden = !refused;
  field.value = dialog.returnValue = "";
  dialog.showModal();
  await new Promise((closed) => dialog.addEventListener("close", closed, { once: true }));
  if (!dialog.returnValue) throw new Error("This service needs an API key. Try again to enter it.");
  sessionStorage.setItem(KEY, field.value.trim());
  forget.hidden = false;
}
