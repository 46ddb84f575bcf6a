// Answers on their way to the service. Each is kept in the browser until the service has said that it is on disk.
import { call, keepTrying, post } from "../calls/api.js";

const MAX_SHOWN_REFUSALS = 3;
/** How the service begins to say that it will never take an answer. After any other error, the answer is kept. */
const REFUSAL = "No answer was added";
/** The project's name and the row's id follow. With an item for each entry, two tabs cannot overwrite each other's. */
const STORAGE_PREFIX = `sentsift-unsent ${location.pathname} `;

const outboxes = new Map();

/** A project has one, which goes on sending when the project is closed. */
export function outboxOf(project) {
  if (!outboxes.has(project)) outboxes.set(project, new Outbox(project));
  return outboxes.get(project);
}

export function unsentCount() {
  return [...outboxes.values()].reduce((sum, outbox) => sum + outbox.size, 0);
}

/**
 * It fires "change", and "saved" whenever the service has taken something.
 *
 * A row has at most one entry, {id, label, by, withdraws}. The answer that `withdraws` gave is taken back first, if
 * that names somebody, and then `label` is sent, unless it is null. Sending an entry twice does no harm.
 */
class Outbox extends EventTarget {
  /** Why nothing can be sent at present, or null. */
  trouble = null;
  /** What the service said of the latest answers that it would not take. */
  refusals = [];
  #project;
  #storagePrefix;
  #entries = new Map();
  /** Undoing a refused answer must not withdraw the one that stood before it. */
  #refusedIds = new Set();
  #isSending = false;

  constructor(project) {
    super();
    this.#project = project;
    this.#storagePrefix = `${STORAGE_PREFIX}${project} `;
    for (const [name, stored] of Object.entries(localStorage)) {
      if (!name.startsWith(this.#storagePrefix)) continue;
      const entry = JSON.parse(stored);
      this.#entries.set(entry.id, entry);
    }
    this.sendAll();
  }

  get size() {
    return this.#entries.size;
  }

  hasAnswerTo(id) {
    return Boolean(this.#entries.get(id)?.label);
  }

  answer(id, label, by) {
    this.#put({ id, label, by, withdraws: this.#entries.get(id)?.withdraws ?? null });
  }

  withdraw(id, by) {
    this.#put({ id, label: null, by, withdraws: by });
  }

  #put(entry) {
    this.#entries.set(entry.id, entry);
    localStorage.setItem(this.#storagePrefix + entry.id, JSON.stringify(entry));
    this.dispatchEvent(new Event("change"));
    this.sendAll();
  }

  /** One at a time, since the service takes none of a call's answers if it refuses one. */
  async sendAll() {
    if (this.#isSending) return;
    this.#isSending = true;
    try {
      while (this.#entries.size > 0) {
        await keepTrying(() => this.#sendFirst(), (error) => this.#setTrouble(error));
        this.#setTrouble(null);
        this.dispatchEvent(new Event("saved"));
      }
    } catch (error) {
      this.#setTrouble(error);
    }
    this.#isSending = false;
  }

  async #sendFirst() {
    const [entry] = this.#entries.values();
    const { id, label, by, withdraws } = entry;
    try {
      const query = new URLSearchParams({ by: withdraws });
      const path = `page/projects/${this.#project}/answers/${id}?${query}`;
      if (withdraws && !this.#refusedIds.has(id)) await call(path, { method: "DELETE" });
      if (label) await post(`v1/labelling/${this.#project}/answers`, { answers: [{ id, label }], by });
      if (label) this.#refusedIds.delete(id);
    } catch (error) {
      if (!error.message.startsWith(REFUSAL)) throw error;
      this.#refusedIds.add(id);
      // The remedy that it names is for a batch.
      const message = error.message.replace(/\n\s*/g, " ").replace(/ To replace that, .*/, " That answer stands.");
      this.refusals = [...this.refusals, message].slice(-MAX_SHOWN_REFUSALS);
    }
    if (this.#entries.get(id) !== entry) return; // the reader has changed it meanwhile, so it is sent again
    this.#entries.delete(id);
    localStorage.removeItem(this.#storagePrefix + id);
  }

  #setTrouble(error) {
    this.trouble = error?.message.replace(/ Check that it is running.*/, "") ?? null;
    this.dispatchEvent(new Event("change"));
  }
}

for (const name of Object.keys(localStorage)) {
  if (name.startsWith(STORAGE_PREFIX)) outboxOf(name.slice(STORAGE_PREFIX.length).split(" ")[0]);
}
window.addEventListener("beforeunload", (event) => {
  if (unsentCount() > 0) event.preventDefault(); // so that the browser asks
});
