// The Exports tab: starting an export, and a list of all exports that keeps itself up to date.
import { get, post } from "./api.js";
import { fill, h } from "./elements.js";
import { exportCard, showProgress } from "./export-card.js";
import { emptyState, failedState, loadingState } from "./states.js";

/** How often the list is fetched while a job is unfinished, and otherwise. */
const BUSY_POLL_MS = 700;
const IDLE_POLL_MS = 5000;

export class ExportsView {
  #list = h("div.jobs", null, loadingState("Listing the exports…"));
  #errorBox = h("div", { role: "alert" });
  /** By a job's id and state. A card is made anew only when the state changes, so that its buttons keep the focus. */
  #cards = new Map();
  #timer;
  #refreshCount = 0;

  constructor(form) {
    async function startExport() {
      const { request } = await form.read();
      await post("v1/exports", request);
    }

    const advice = "Export the request as the form now stands, marks included. It goes on if you close this page.";
    const startButton = this.#actionButton("button.primary", "Start an export", startExport);
    const welcome = h("div.welcome", null, h("p.quiet", null, advice), startButton);
    this.elements = [welcome, this.#errorBox, this.#list];
    this.#refresh();
  }

  /** A button that ignores clicks while its action runs, shows the action's error, and then refreshes the list. */
  #actionButton(tag, text, action) {
    const button = h(tag, null, text);
    button.addEventListener("click", async () => {
      if (button.ariaBusy) return;
      button.ariaBusy = "true";
      fill(this.#errorBox);
      try {
        await action();
      } catch (error) {
        fill(this.#errorBox, h("p.notice.error", null, error.message));
      }
      button.ariaBusy = null;
      this.#refresh();
    });
    return button;
  }

  async #refresh() {
    clearTimeout(this.#timer);
    this.#refreshCount += 1;
    const thisRefresh = this.#refreshCount;
    try {
      const { exports: jobs } = await get("v1/exports");
      if (thisRefresh !== this.#refreshCount) return; // a later one has begun meanwhile
      this.#draw(jobs);
      this.#refreshAfter(jobs.every((job) => job.finished) ? IDLE_POLL_MS : BUSY_POLL_MS);
    } catch (error) {
      this.#cards.clear();
      const retry = () => this.#refresh();
      fill(this.#list, failedState(error, retry));
    }
  }

  /** While nobody can see the list, the service is not asked. */
  #refreshAfter(milliseconds) {
    this.#timer = setTimeout(() => {
      if (this.#list.checkVisibility() && !document.hidden) this.#refresh();
      else this.#refreshAfter(BUSY_POLL_MS);
    }, milliseconds);
  }

  #draw(jobs) {
    if (jobs.length === 0) {
      const advice = "An export runs on the service, and gives a Parquet file of any size.";
      fill(this.#list, emptyState("No exports yet", advice));
      return;
    }
    const cards = jobs.map((job) => this.#upToDateCard(job));
    const shown = this.#list.children;
    const unchanged = cards.length === shown.length && cards.every((card, index) => card === shown[index]);
    if (!unchanged) fill(this.#list, cards);
  }

  #upToDateCard(job) {
    const key = `${job.id} ${job.state}`;
    if (!this.#cards.has(key)) this.#cards.set(key, exportCard(job, this.#actionButton.bind(this)));
    const card = this.#cards.get(key);
    if (!job.finished) showProgress(card, job);
    return card;
  }
}
