// The rows that the views show for a request: all of them, or the first ten thousand of a larger request.
import { post } from "./api.js";

const MAX_PREVIEW_ROWS = 10_000;

export class Preview {
  #request;
  #getService;
  #controller = new AbortController();
  #selection = null;

  /** Nothing is sent until a view needs the rows. `getService` gives a promise of the service's info. */
  constructor(request, getService) {
    this.#request = request;
    this.#getService = getService;
  }

  /**
   * A promise of {request, wantedRows, answer, seconds}, where `request` is what was sent and `wantedRows` the size in
   * the form. All views share one call to the service. If that fails, the next view to ask makes it again.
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
    const request = { ...this.#request, size: Math.min(wantedRows, MAX_PREVIEW_ROWS, limits.max_rows) };
    const started = performance.now();
    const answer = await post("v1/select?explain=true", request, this.#controller.signal);
    const seconds = (performance.now() - started) / 1000;
    return { request, wantedRows, answer, seconds };
  }
}

/** A row's label: its teacher's if it has one, or else that of the query which found it. */
export function labelOf(row) {
  return row.label ?? row.query_label;
}
