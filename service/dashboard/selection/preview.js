// The rows that the views show for a request: all of them, or the first ten thousand of a larger request.
import { post } from "../calls/api.js";

const MAX_PREVIEW_ROWS = 10_000;

export class Preview {
  /** That of the form when it was read. */
  signature;
  #request;
  #testTexts;
  #getService;
  #controller = new AbortController();
  #selection = null;

  /**
   * Nothing is sent until a view needs the rows.
   * @param contents What `RequestForm.read` gives.
   * @param getService Gives a promise of the service's info.
   */
  constructor({ request, test, signature }, getService) {
    this.signature = signature;
    this.#request = request;
    this.#testTexts = test?.rows.map((row) => row.text) ?? [];
    this.#getService = getService;
  }

  /**
   * A promise of {request, wantedRows, isPartial, testTexts, answer, seconds}. `request` is what was sent, `wantedRows`
   * the size in the form, and `isPartial` whether that would give more rows than these.
   *
   * All views share one call to the service. If that fails, the next view to ask makes it again.
   */
  selection() {
    this.#selection ??= this.#select().catch((error) => {
      this.#selection = null;
      throw error;
    });
    return this.#selection;
  }

  /** Drop the call if it is under way, which also stops the service's search. */
  abort() {
    this.#controller.abort();
  }

  async #select() {
    const { limits } = await this.#getService();
    const wantedRows = this.#request.size;
    const { with_examples: _, ...request } = this.#request; // the views are of the bank's rows
    if (wantedRows) request.size = Math.min(wantedRows, MAX_PREVIEW_ROWS, limits.max_rows);
    const started = performance.now();
    const answer = await post("v1/select?explain=true", request, this.#controller.signal);
    const seconds = (performance.now() - started) / 1000;
    const isPartial = wantedRows > request.size && answer.summary.rows === request.size;
    return { request, wantedRows, isPartial, testTexts: this.#testTexts, answer, seconds };
  }
}

/** A row's label: its teacher's if it has one, or else that of the query which found it. */
export function labelOf(row) {
  return row.label ?? row.query_label;
}

/** Cut the items into so many equal stretches, and take the middle one of each. */
export function evenlySpaced(items, most) {
  const count = Math.min(most, items.length);
  return Array.from({ length: count }, (_, index) => items[Math.floor(((index + 0.5) * items.length) / count)]);
}
