// A project's counts and estimates, and the advice on whether to stop. They follow the answers by themselves.
import { get, keepTrying, pause } from "../calls/api.js";
import { counted, fill, h, number, percent, prose } from "../elements.js";
import { actionButton } from "../frame/actions.js";

/** An estimate takes the service about as long as a search, so it rests between two for at least this long. */
const REST_MS = 1000;
const GLANCE_MS = 50;
/** Other people's answers show after this long. */
const POLL_MS = 20_000;
/** Of more labels, only the counts are shown. */
const MAX_DETAILED_LABELS = 3;

export class StatusCard {
  #path;
  #queue;
  #signal;
  #counts = h("p", null, "Estimating…");
  #advice = h("p.advice");
  #estimates = h("div.estimates", { tabindex: 0, role: "group", "aria-label": "Estimates" });
  #errorBox = h("div", { role: "alert" });
  #unansweredCount = h("span");
  #unansweredLine;
  #isOutOfDate = false;
  #isRefreshing = false;

  constructor(project, queue, signal) {
    this.#path = `v1/labelling/${project}/status`;
    this.#queue = queue;
    this.#signal = signal;
    const takeButton = actionButton("button.plain", "Answer them", () => this.#takeUnanswered(), this.#errorBox);
    this.#unansweredLine = h("p.about", { hidden: true }, this.#unansweredCount, takeButton);
    this.element = h("section.card.status", { "aria-label": "Status" },
      this.#counts, this.#advice, this.#estimates, this.#unansweredLine, this.#errorBox);

    const poll = setInterval(() => {
      if (this.element.checkVisibility() && !document.hidden) this.refresh();
    }, POLL_MS);
    signal.addEventListener("abort", () => clearInterval(poll));
    this.refresh();
  }

  async refresh() {
    this.#isOutOfDate = true;
    if (this.#isRefreshing) return;
    this.#isRefreshing = true;
    while (this.#isOutOfDate && !this.#signal.aborted) {
      // The service does one such job at a time, and rows are more urgent.
      while (this.#queue.isFetching) await pause(GLANCE_MS);
      this.#isOutOfDate = false;
      const started = performance.now();
      await this.#fetchAndDraw();
      await pause(Math.min(Math.max(REST_MS, performance.now() - started), POLL_MS));
    }
    this.#isRefreshing = false;
  }

  async #fetchAndDraw() {
    const sayItIsOld = () => fill(this.#errorBox, h("p.about", null, "These may be out of date. Trying again…"));
    try {
      this.#draw(await keepTrying(() => get(this.#path, this.#signal), sayItIsOld, this.#signal));
      fill(this.#errorBox);
    } catch (error) {
      fill(this.#errorBox, h("p.notice.error", null, error.message));
    }
  }

  #draw(status) {
    const byModel = status.by_model > 0 && h("span.count", null, `${number(status.by_model)} by a model`);
    fill(this.#counts, h("strong", null, counted(status.answers, "answer")), byModel);
    fill(this.#advice, status.advice).classList.toggle("levelled", status.has_levelled);
    const entries = Object.entries(status.labels);
    fill(this.#estimates, entries.length > MAX_DETAILED_LABELS ? countsTable(entries) : entries.map(estimate));

    const unanswered = status.waiting - this.#queue.rows.length;
    this.#unansweredLine.hidden = unanswered <= 0;
    this.#unansweredCount.textContent = `${counted(unanswered, "row")} skipped, or out with somebody else.`;
  }

  async #takeUnanswered() {
    await this.#queue.takeUnanswered();
    this.#unansweredLine.hidden = true;
  }
}

function withRange({ estimate: value, low, high }, spell) {
  return [spell(value), h("span.quiet", null, ` (${spell(low)} to ${spell(high)})`)];
}

function estimate([label, { answered, found, total, precision, recall }]) {
  const line = (title, content) => h("div", null, h("dt", null, title), h("dd", null, content));
  const quality = found > 0
    ? [line("Precision", withRange(precision, percent)), line("Recall", withRange(recall, percent))]
    : line("Found", "none yet");
  return h("div.estimate", null,
    h("h3", null, prose("span", label), h("span.count", null, `${number(answered)} answered`)),
    h("dl", null, line("In the bank", withRange(total, number)), quality));
}

function countsTable(entries) {
  const titles = [counted(entries.length, "label"), "Answered", "In the bank"].map((title) => h("th", null, title));
  const rows = entries.map(([label, { answered, total }]) => h("tr", null,
    h("th", { scope: "row", title: label }, prose("span", label)),
    h("td", null, number(answered)),
    h("td", null, withRange(total, number))));
  return h("table.estimate", null, h("thead", null, h("tr", null, titles)), h("tbody", null, rows));
}
