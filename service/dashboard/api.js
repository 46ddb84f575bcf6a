// Calls to the service. A call that fails throws an Error whose message is fit to show.
import { askForKey, storedKey } from "./api-key.js";
import { inPageWords } from "./page-words.js";

export async function get(path, signal) {
  const response = await call(path, { signal });
  return response.json();
}

/** A file is sent as it is, and any other body as JSON. */
export async function post(path, body, signal) {
  const options = { method: "POST", signal, body };
  if (!(body instanceof Blob)) {
    options.body = JSON.stringify(body);
    options.headers = { "Content-Type": "application/json" };
  }
  const response = await call(path, options);
  return response.json();
}

/** Like `fetch`, but it asks for the API key when the service wants one, and throws unless the call succeeds. */
export async function call(path, options) {
  const key = storedKey();
  const response = await fetchWithKey(path, options, key);
  if (response.ok) return response;
  if (response.status !== 401) throw await errorOf(response);

  // Another call may have got a new key from the reader while this one was under way.
  if (storedKey() === key) await askForKey();
  return call(path, options);
}

async function fetchWithKey(path, options, key) {
  const headers = { ...options.headers };
  if (key) headers.Authorization = `Bearer ${key}`;
  try {
    return await fetch(path, { ...options, headers });
  } catch (error) {
    if (error.name === "AbortError") throw error;
    throw new Error("The service does not answer. Check that it is running, and try again.");
  }
}

async function errorOf(response) {
  // A proxy's error is not in the service's format.
  const body = await response.json().catch(() => null);
  const message = body?.error?.message ?? `The service answered with status ${response.status}. Try again.`;
  return new Error(inPageWords(message));
}
