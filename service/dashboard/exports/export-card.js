// One export in the list: what it is, how far it has got, and its buttons.
import { hasKey } from "../calls/api-key.js";
import { call, post } from "../calls/api.js";
import { inPageWords } from "../calls/page-words.js";
import { counted, h, number, warning } from "../elements.js";
import { saveBlob, saveLink } from "../frame/downloads.js";

const MAX_LABELS = 3;
const MAX_LABELS_LENGTH = 60;
const BYTE_UNITS = ["bytes", "kB", "MB", "GB"];

/** `actionButton(tag, text, action)` makes each of its buttons. `work` is the form's `KeptWork`. */
export function exportCard(job, actionButton, work) {
  const notices = [...(job.summary?.warnings ?? []), job.summary?.shortfall].filter(Boolean);
  const description = h(
    "div",
    null,
    h("h3", null, title(job), h(`span.tag.${job.state}`, null, job.state)),
    h("p.about", null, facts(job).join(" · ")),
    h("p.about", null, "id ", h("code", null, job.id)),
    !job.finished && h("p.about.progress", null, h("progress"), h("span")),
    job.error && h("p.notice.error", null, inPageWords(job.error.message)),
    notices.map(inPageWords).map(warning),
  );
  const buttonBox = h("div.buttons", null, buttons(job, actionButton, work));
  return h("section.card.job", { "aria-label": `Export ${job.id}` }, description, buttonBox);
}

/** Bring the card of an unfinished job up to date. */
export function showProgress(card, { state, progress }) {
  const [meter, caption] = card.querySelector(".progress").children;
  if (progress?.total) {
    meter.value = progress.done / progress.total;
    caption.textContent = `${progress.stage}: ${number(progress.done)} of ${number(progress.total)}`;
    return;
  }
  meter.removeAttribute("value"); // which makes it show only that something is going on
  if (progress) caption.textContent = progress.stage;
  else caption.textContent = state === "queued" ? "Waiting for its turn" : "Searching";
}

function title(job) {
  const rows = job.summary?.rows ?? job.size;
  const mode = job.summary?.mode ?? job.mode;
  const contents = rows === null ? "Neighbours" : counted(rows, "row");
  return `${contents} by ${mode}`;
}

function facts(job) {
  const known = [];
  if (job.summary) known.push(examplesText(job.summary));
  known.push(`started ${timeText(job.created)}`);
  if (job.bytes) known.push(bytesText(job.bytes));
  if (job.expires) known.push(`kept until ${timeText(job.expires)}`);
  return known;
}

function buttons(job, actionButton, work) {
  const path = `v1/exports/${job.id}`;
  if (!job.finished) return [actionButton("button", "Cancel", () => post(`${path}/cancel`))];

  const deleteButton = actionButton("button", "Delete", async () => {
    if (confirm("Delete this export, for everyone?")) await call(path, { method: "DELETE" });
  });
  if (job.state !== "done") return [deleteButton];
  return [
    actionButton("button.primary", "Download", () => download(`${path}/download`, `${job.id}.parquet`)),
    actionButton("button", "Manifest", () => download(`${path}/manifest`, `${job.id}.parquet.manifest.json`)),
    actionButton("button", "Load", async () => work.load(await call(`${path}/manifest`, {}), `export ${job.id}`)),
    deleteButton,
  ];
}

async function download(path, fileName) {
  if (hasKey()) {
    // A link cannot carry the key, so the whole file passes through the page.
    const response = await call(path, {});
    saveBlob(await response.blob(), fileName);
  } else {
    // Asking for one byte first lets the page show the error, if there is one.
    await call(path, { headers: { Range: "bytes=0-0" } });
    saveLink(path, fileName);
  }
}

function examplesText(summary) {
  const examples = counted(summary.examples, "example");
  const labels = Object.keys(summary.labels).slice(0, MAX_LABELS).join(", ");
  return labels ? `${examples} (${labels.slice(0, MAX_LABELS_LENGTH)})` : examples;
}

function timeText(isoTime) {
  return new Date(isoTime).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

function bytesText(bytes) {
  const power = Math.min(BYTE_UNITS.length - 1, Math.floor(Math.log10(bytes) / 3));
  const amount = Number((bytes / 1000 ** power).toPrecision(3));
  return `${amount} ${BYTE_UNITS[power]}`;
}
