// One row at a time, with its context, and the keys that answer it.
import { fill, h, prose } from "../elements.js";
import { hasModifier } from "../frame/actions.js";
import { emptyState, failedState, loadingState } from "../frame/states.js";
import { fetchContext, passage, provenance } from "../selection/context.js";
import { labelChoices } from "./label-choices.js";

/** The context of so many rows is fetched before their turn. */
const PREFETCHED_CONTEXTS = 3;
const RECALLED_CHARACTERS = 200;

export class QuestionCard {
  #session;
  #choices;
  #textBox = h("div.question-text", { "aria-live": "polite", tabindex: 0, role: "group", "aria-label": "Its text" });
  #contextBox = h("div.passage", { tabindex: 0, role: "group", "aria-label": "Its context" });
  #lastBox = h("p.about.last");
  #skipButton = h("button", { onclick: () => this.#give(null) }, "Skip", h("kbd", null, "→"));
  #undoButton = h("button", { onclick: () => this.#undo() }, "Undo", h("kbd", null, "←"));
  /** What the reader has done, with the latest last. Each is {row, label, by}, and a skip has no label. */
  #history = [];
  /** Promises, by the rows' ids. */
  #contexts = new Map();
  #shownRow = null;

  /** `session` is {labels, bank, queue, outbox, person()}. */
  constructor(session, signal) {
    this.#session = session;
    this.#choices = labelChoices(session.labels, (label) => this.#give(label));
    const moves = h("div.moves", null, this.#undoButton, this.#skipButton, this.#lastBox);
    this.element = h("section.card.question", { "aria-label": "The row to answer" },
      this.#textBox, this.#choices.element, moves, h("h4", null, "In its context"), this.#contextBox);
    (this.#choices.searchBox ?? this.#textBox).dataset.firstStop = "";
    session.queue.addEventListener("change", () => this.#draw(), { signal });
    window.addEventListener("keydown", (event) => this.#pressKey(event), { signal });
    this.#draw();
  }

  focus() {
    (this.#choices.searchBox ?? this.#textBox).focus({ preventScroll: true });
  }

  /** With null for a label, the row is skipped. */
  #give(label) {
    const { queue, outbox, person } = this.#session;
    const [row] = queue.rows;
    if (!row) return;
    const by = person();
    if (label !== null) outbox.answer(row.id, label, by);
    this.#history.push({ row, label, by });
    queue.advance();
  }

  #undo() {
    if (this.#history.length === 0) return;
    const { row, label, by } = this.#history.pop();
    if (label !== null) this.#session.outbox.withdraw(row.id, by);
    this.#session.queue.putBack(row);
  }

  #pressKey(event) {
    const { searchBox } = this.#choices;
    const isElsewhere = event.target !== searchBox && event.target.closest("input, textarea, select, dialog, #request");
    if (isElsewhere || !this.element.checkVisibility() || hasModifier(event) || event.isComposing) return;
    const action = this.#actionFor(event);
    const isLetter = event.key.length === 1 && event.key !== " ";
    if (!action && isLetter) searchBox?.focus(); // which is in time for it to get this letter
    if (!action) return;
    event.preventDefault();
    // A key that is held down would answer rows that nobody has read.
    if (!event.repeat || ["ArrowUp", "ArrowDown"].includes(event.key)) action();
  }

  #actionFor({ key, target }) {
    if (key === "Enter" && target.closest("button, summary")) return null;
    if (key.startsWith("Arrow") && target.closest("[role='tab']")) return null;
    const isTyping = Boolean(this.#choices.searchBox?.value);
    if (key === "ArrowRight" && !isTyping) return () => this.#give(null);
    if (key === "ArrowLeft" && !isTyping) return () => this.#undo();
    return this.#choices.actionFor(key);
  }

  #draw() {
    const [row] = this.#session.queue.rows;
    const last = this.#history.at(-1);
    this.#undoButton.ariaDisabled = String(!last);
    this.#skipButton.ariaDisabled = String(!row);
    fill(this.#lastBox, last && lastAnswer(last));
    this.#prefetchContexts();
    if (row && row === this.#shownRow) return;

    this.#shownRow = row;
    this.#choices.show(row);
    this.#textBox.dataset.row = row?.id ?? "";
    fill(this.#textBox, row ? prose("p", row.text) : this.#whyThereIsNone()).scrollTop = 0;
    fill(this.#contextBox);
    if (row) this.#drawContext(row);
  }

  #whyThereIsNone() {
    const { queue } = this.#session;
    if (queue.isUsedUp) return emptyState("No row is left to ask about", "Export what was found.");
    if (queue.error && !queue.error.isPassing) return failedState(queue.error, () => queue.refill());
    return loadingState(queue.error ? "The service does not answer. Trying again…" : "Searching for rows…");
  }

  #prefetchContexts() {
    const coming = this.#session.queue.rows.slice(0, PREFETCHED_CONTEXTS);
    // A row can be answered without its context, so a failure only leaves that out.
    const contextOf = (id) => this.#contexts.get(id) ?? fetchContext(id).catch(() => null);
    this.#contexts = new Map(coming.map(({ id }) => [id, contextOf(id)]));
  }

  async #drawContext(row) {
    const context = await this.#contexts.get(row.id);
    if (row !== this.#shownRow) return;
    const { bank } = this.#session;
    if (context) fill(this.#contextBox, provenance(context.sentence, bank), passage(row.text, context, bank));
    else fill(this.#contextBox, h("p.quiet", null, "The service did not give it."));
  }
}

function lastAnswer({ row, label }) {
  return [prose("span.tag", label ?? "skipped"), " ", prose("span", row.text.slice(0, RECALLED_CHARACTERS))];
}
