// The Exports tab: starting an export, and a list of all exports that keeps itself up to date.
import { get, randomKey, send } from "../calls/api.js";
import { fill, h, number, warning } from "../elements.js";
import { actionButton } from "../frame/actions.js";
import { emptyState, failedState, loadingState } from "../frame/states.js";
import { exportCard, showProgress } from "./export-card.js";

/** How often the list is fetched while a job is unfinished, after a failure, and otherwise. */
const BUSY_POLL_MS = 700;
const RETRY_POLL_MS = 1500;
const IDLE_POLL_MS = 5000;
const PAGE_SIZE = 50;
/** To ask for the same export again within this time is taken for a slip. */
const REPEAT_MS = 2000;

export class ExportsView {
  #form;
  #work;
  #list = h("div.jobs", null, loadingState("Listing the exports…"));
  #errorBox = h("div", { role: "alert" });
  #pollNotice = h("div", { role: "status" });
  #newerButton = h("button", { onclick: () => this.#turnPage(-PAGE_SIZE) }, "Newer");
  #olderButton = h("button", { onclick: () => this.#turnPage(PAGE_SIZE) }, "Older");
  #pageCaption = h("span.quiet");
  #pager = h("nav.pager", { "aria-label": "Pages of exports", hidden: true },
    this.#newerButton, this.#pageCaption, this.#olderButton);
  /** How many newer exports there are before those that are shown. */
  #offset = 0;
  /** By a job's id and state. A card is made anew only when the state changes, so that its buttons keep the focus. */
  #cards = new Map();
  /** {body, key, answeredAt} of the latest attempt to start one. */
  #lastStart = null;
  #timer;
  #refreshCount = 0;

  constructor(form, work) {
    this.#form = form;
    this.#work = work;
    const advice = "Export the request as the form now stands, marks included. It goes on if you close this page.";
    const startButton = this.#actionButton("button.primary", "Start an export", () => this.#start());
    const welcome = h("div.welcome", null, h("p.quiet", null, advice), startButton);
    this.elements = [welcome, this.#errorBox, this.#pollNotice, this.#pager, this.#list];
    this.#refresh();
  }

  /** The service starts one job for one key. So a slip, or a second try after a lost answer, sends the same key. */
  async #start() {
    const { request } = await this.#form.read();
    const body = JSON.stringify(request);
    const last = this.#lastStart;
    const isRepeat = last?.body === body && performance.now() < last.answeredAt + REPEAT_MS;
    if (!isRepeat) this.#lastStart = { body, key: randomKey(), answeredAt: Infinity };
    await send("v1/exports", request, { headers: { "Idempotency-Key": this.#lastStart.key } });
    this.#lastStart.answeredAt = performance.now();
    this.#offset = 0;
  }

  #actionButton(tag, text, action) {
    return actionButton(tag, text, () => action().finally(() => this.#refresh()), this.#errorBox);
  }

  #turnPage(step) {
    this.#offset = Math.max(0, this.#offset + step);
    this.#refresh();
  }

  async #refresh() {
    clearTimeout(this.#timer);
    this.#refreshCount += 1;
    const thisRefresh = this.#refreshCount;
    // One more than a page holds shows whether there is another page.
    const outcome = await get(`v1/exports?limit=${PAGE_SIZE + 1}&offset=${this.#offset}`).catch((error) => ({ error }));
    if (thisRefresh !== this.#refreshCount) return; // a later one has begun meanwhile
    if (outcome.error) {
      this.#showFailure(outcome.error);
    } else if (outcome.exports.length === 0 && this.#offset > 0) {
      this.#turnPage(-PAGE_SIZE);
    } else {
      const jobs = outcome.exports.slice(0, PAGE_SIZE);
      fill(this.#pollNotice);
      this.#drawJobs(jobs);
      this.#drawPager(jobs.length, outcome.exports.length > PAGE_SIZE);
      this.#refreshAfter(jobs.every((job) => job.finished) ? IDLE_POLL_MS : BUSY_POLL_MS);
    }
  }

  #showFailure(error) {
    if (!error.isPassing) {
      fill(this.#list, failedState(error, () => this.#refresh()));
      return;
    }
    if (!this.#pollNotice.hasChildNodes()) {
      fill(this.#pollNotice, warning("The service does not answer, so this list may be out of date. Trying again…"));
    }
    this.#refreshAfter(RETRY_POLL_MS);
  }

  /** While nobody can see the list, the service is not asked. */
  #refreshAfter(milliseconds) {
    this.#timer = setTimeout(() => {
      if (this.#list.checkVisibility() && !document.hidden) this.#refresh();
      else this.#refreshAfter(BUSY_POLL_MS);
    }, milliseconds);
  }

  #drawPager(shownCount, hasOlder) {
    this.#pager.hidden = this.#offset === 0 && !hasOlder;
    this.#newerButton.disabled = this.#offset === 0;
    this.#olderButton.disabled = !hasOlder;
    this.#pageCaption.textContent = `${number(this.#offset + 1)} to ${number(this.#offset + shownCount)}`;
  }

  #drawJobs(jobs) {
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
    if (!this.#cards.has(key)) this.#cards.set(key, exportCard(job, this.#actionButton.bind(this), this.#work));
    const card = this.#cards.get(key);
    if (!job.finished) showProgress(card, job);
    return card;
  }
}
