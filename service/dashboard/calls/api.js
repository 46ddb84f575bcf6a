// Calls to the service. A call that fails throws an Error whose message is fit to show.
import { askForKey, storedKey } from "./api-key.js";
import { inPageWords } from "./page-words.js";

const FIRST_PAUSE_MS = 300;
const LONGEST_PAUSE_MS = 3000;

class CallError extends Error {
  /** `status` is 0 if there was no answer. */
  constructor(message, status) {
    super(message);
    /** Whether the same call may well succeed later. */
    this.isPassing = status === 0 || status === 408 || status === 429 || status >= 500;
    /** Whether the service has read what was sent, and will never take it. */
    this.isRefusal = status === 422;
  }
}

export async function get(path, signal) {
  return jsonOf(await call(path, { signal }));
}

export async function post(path, body, signal) {
  return jsonOf(await send(path, body, { signal }));
}

/** A file is sent as it is, and any other body as JSON. Gives the response. */
export function send(path, body, options = {}) {
  if (body instanceof Blob) return call(path, { method: "POST", ...options, body });
  const headers = { ...options.headers, "Content-Type": "application/json" };
  return call(path, { method: "POST", ...options, headers, body: JSON.stringify(body) });
}

/** Like `fetch`, but it asks for the API key when the service wants one, and throws unless the call succeeds. */
export async function call(path, options) {
  const key = storedKey();
  const headers = { ...options.headers };
  if (key) headers.Authorization = `Bearer ${key}`;
  const response = await fetch(path, { ...options, headers }).catch(throwNoAnswer);
  if (response.ok) return response;
  if (response.status !== 401) throw await errorOf(response);

  // Another call may have got a new key from the reader while this one was under way.
  if (storedKey() === key) await askForKey();
  return call(path, options);
}

/** Make a call until it succeeds, or fails for good. `onTrouble` is given each error that is waited out. */
export async function keepTrying(makeCall, onTrouble, signal) {
  for (let wait = FIRST_PAUSE_MS; ; wait = Math.min(2 * wait, LONGEST_PAUSE_MS)) {
    signal?.throwIfAborted();
    try {
      return await makeCall();
    } catch (error) {
      if (!error.isPassing) throw error;
      onTrouble(error);
    }
    await pause(wait);
  }
}

export function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** Tells the repeat of a call from a new one. crypto.randomUUID is missing from a page on plain HTTP. */
export function randomKey() {
  return crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
}

function jsonOf(response) {
  return response.json().catch(throwNoAnswer);
}

function throwNoAnswer(error) {
  if (error.name === "AbortError") throw error;
  throw new CallError("The service does not answer. Check that it is running, and try again.", 0);
}

async function errorOf(response) {
  // A proxy's error is not in the service's format.
  const body = await response.json().catch(() => null);
  const message = body?.error?.message ?? `The service answered with status ${response.status}. Try again.`;
  return new CallError(inPageWords(message), response.status);
}
