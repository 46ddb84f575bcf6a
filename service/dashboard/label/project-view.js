// An open project: the row to answer, and beside it the estimates and the files.
import { randomKey } from "../calls/api.js";
import { counted, fill, h } from "../elements.js";
import { filesCard } from "./files-card.js";
import { outboxOf } from "./outbox.js";
import { QuestionCard } from "./question-card.js";
import { RowQueue } from "./row-queue.js";
import { StatusCard } from "./status-card.js";

const NAME_STORAGE = "sentsift-answering-as";
const MAX_NAME_LENGTH = 100;

/** `project` is {name, labels}. All its work stops when `signal` aborts, but for saving the answers that were given. */
export function projectView(project, bank, onLeave, signal) {
  const nameBox = personBox();
  const person = () => nameBox.value.trim() || browserName();
  const outbox = outboxOf(project.name);
  const queue = new RowQueue(project.name, outbox, signal);
  const status = new StatusCard(project.name, queue, signal);
  const question = new QuestionCard({ labels: project.labels, bank, queue, outbox, person }, signal);

  const savedNote = h("span.about.saved");
  const notices = h("div", { role: "alert" });
  function showSaving() {
    const whenSaved = outbox.refusals.length > 0 ? "All other answers are saved" : "All answers are saved";
    savedNote.textContent = outbox.size === 0 ? whenSaved : `Saving ${counted(outbox.size, "answer")}…`;
    fill(notices, savingNotices(outbox));
  }
  outbox.addEventListener("change", showSaving, { signal });
  outbox.addEventListener("saved", () => status.refresh(), { signal });
  showSaving();

  const leaveButton = h("button.plain", { onclick: onLeave }, "All projects");
  const nameLabel = h("label.check", null, "Your name", nameBox);
  const heading = h("div.project-heading", null, h("h2", null, project.name), leaveButton, savedNote, nameLabel);
  const files = filesCard(project.name, person, () => queue.dropAnswered().finally(() => status.refresh()), signal);
  const beside = h("div.beside", null, status.element, files);
  const element = h("div.open-project", null, heading, notices, h("div.project", null, question.element, beside));

  // After a click, Enter must take the suggestion, and not press that button again.
  element.addEventListener("click", (event) => {
    if (event.detail > 0 && event.target.closest("button, li, summary")) question.focus();
  });
  nameBox.addEventListener("keydown", (event) => {
    if (event.key === "Enter") question.focus();
  });
  return element;
}

function savingNotices(outbox) {
  const waiting = `Not saved yet: ${counted(outbox.size, "answer")}. This browser keeps them.`;
  const retryButton = h("button.plain", { onclick: () => outbox.sendAll() }, "Try again");
  const refusals = outbox.refusals.map((message) => h("p.notice.error", null, message));
  return [outbox.trouble && h("p.notice.warning", null, `${outbox.trouble} ${waiting}`, retryButton), refusals];
}

function personBox() {
  const value = localStorage.getItem(NAME_STORAGE);
  const input = h("input", { value, placeholder: browserName(), maxlength: MAX_NAME_LENGTH });
  input.addEventListener("input", () => localStorage.setItem(NAME_STORAGE, input.value));
  return input;
}

/** Each answer is stored with who gave it, and only they can undo it. This stands in until the reader gives a name. */
function browserName() {
  const storage = `${NAME_STORAGE}-by-default`;
  if (!localStorage.getItem(storage)) localStorage.setItem(storage, `browser-${randomKey().slice(-5)}`);
  return localStorage.getItem(storage);
}
