// The rows that wait for this reader. More are fetched while some are left, so that no key press waits for a search.
import { keepTrying, post, randomKey } from "../calls/api.js";

/** The fewer rows are held, the sooner an answer shapes the next ones. */
const LEAST_RESERVE = 10;
const MOST_RESERVE = 200;
/** The reserve lasts for this many searches, at the reader's pace. */
const SEARCHES_IN_RESERVE = 4;
const PACED_ROWS = 4;
/** The most that the service gives at once. */
const MAX_BATCH = 5000;

/** It fires "change". A row is {id, text, suggestion, confidence}. */
export class RowQueue extends EventTarget {
  /** Why no more rows have come, or null. */
  error = null;
  /** Whether the bank has no further row to ask about. */
  isUsedUp = false;
  isFetching = false;
  #path;
  #storageName;
  #outbox;
  #signal;
  #rows = [];
  /** When the latest rows were passed, in milliseconds. */
  #times = [];
  #searchMs = 0;

  constructor(project, outbox, signal) {
    super();
    this.#path = `v1/labelling/${project}/next`;
    this.#storageName = `sentsift-held ${location.pathname} ${project}`;
    this.#outbox = outbox;
    this.#signal = signal;
    this.#fetch(() => this.#recoverHeldRows());
  }

  get rows() {
    return this.#rows;
  }

  /** Go past the first row. */
  advance() {
    this.#rows = this.#rows.slice(1);
    this.#times = [...this.#times, performance.now()].slice(-PACED_ROWS);
    this.#changed();
    if (!this.error) this.refill();
  }

  putBack(row) {
    this.#rows = [row, ...this.#rows.filter(({ id }) => id !== row.id)];
    this.#changed();
  }

  /** Put first those rows that were handed out to anyone, or skipped, and still have no answer. */
  async takeUnanswered() {
    const unanswered = await this.#unanswered();
    const ownIds = new Set(this.#rows.map((row) => row.id));
    this.#rows = [...unanswered.filter((row) => !ownIds.has(row.id)), ...this.#rows];
    this.#changed();
  }

  /** Let go of the rows that have been answered in another way. */
  async dropAnswered() {
    const heldBefore = new Set(this.#rows);
    const unanswered = await this.#unanswered().catch(() => null);
    if (unanswered === null || unanswered.length === MAX_BATCH) return; // then it is not known which they are
    const openIds = new Set(unanswered.map((row) => row.id));
    this.#rows = this.#rows.filter((row) => openIds.has(row.id) || !heldBefore.has(row));
    this.#changed();
    this.refill();
  }

  refill() {
    const reserve = this.#reserve();
    if (this.isFetching || this.isUsedUp || this.#rows.length > reserve) return;
    const body = { size: reserve, key: randomKey() }; // with one key, a second try gets the rows of the first
    this.#fetch(async () => {
      const started = performance.now();
      const { rows } = await post(this.#path, body, this.#signal);
      this.#searchMs = Math.max(performance.now() - started, 0.8 * this.#searchMs);
      this.isUsedUp = rows.length === 0;
      return rows;
    });
  }

  #reserve() {
    if (this.#times.length < 2) return LEAST_RESERVE;
    const rowMs = (this.#times.at(-1) - this.#times[0]) / (this.#times.length - 1);
    const needed = Math.ceil((SEARCHES_IN_RESERVE * this.#searchMs) / Math.max(rowMs, 1));
    return Math.min(Math.max(needed, LEAST_RESERVE), MOST_RESERVE);
  }

  /** After a reload, the rows that this tab held are still its own. Other unanswered ones may be somebody else's. */
  async #recoverHeldRows() {
    const heldIds = new Set(JSON.parse(sessionStorage.getItem(this.#storageName)));
    if (heldIds.size === 0) return [];
    return (await this.#unanswered()).filter((row) => heldIds.has(row.id));
  }

  async #unanswered() {
    const { rows } = await post(this.#path, { again: true, size: MAX_BATCH }, this.#signal);
    return rows.filter((row) => !this.#outbox.hasAnswerTo(row.id));
  }

  async #fetch(getRows) {
    const showError = (error) => {
      this.error = error;
      this.dispatchEvent(new Event("change"));
    };
    this.isFetching = true;
    try {
      const rows = await keepTrying(getRows, showError, this.#signal);
      const ownIds = new Set(this.#rows.map((row) => row.id));
      this.#rows = [...this.#rows, ...rows.filter((row) => !ownIds.has(row.id))];
    } catch (error) {
      this.isFetching = false;
      showError(error);
      return;
    }
    this.isFetching = false;
    this.error = null;
    this.#changed();
    this.refill();
  }

  #changed() {
    sessionStorage.setItem(this.#storageName, JSON.stringify(this.#rows.map((row) => row.id)));
    this.dispatchEvent(new Event("change"));
  }
}
