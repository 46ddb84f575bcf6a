// Starting, watching and downloading exports.
import { call, get, hasKey, post } from "./api.js";
import { counted, fill, h, number } from "./elements.js";
import { empty, failed, loading } from "./states.js";

const BUSY_MS = 700, IDLE_MS = 5000;

export function exportsView(form) {
  const list = h("div.jobs", null, loading("Listing the exports…")), problem = h("div", { role: "alert" });
  const cards = new Map();
  let timer, turn = 0;

  /** Run an action with its button held down, and say what goes wrong. */
  const action = (work) => async ({ currentTarget: button }) => {
    if (button.ariaBusy) return;
    fill(problem);
    button.ariaBusy = "true";
    await work().catch((error) => fill(problem, h("p.notice.error", null, error.message)));
    button.ariaBusy = null;
    refresh();
  };

  async function refresh() {
    const own = ++turn;
    clearTimeout(timer);
    try {
      const { exports } = await get("v1/exports");
      if (own !== turn) return;
      draw(exports);
      timer = setTimeout(look, exports.every((job) => job.finished) ? IDLE_MS : BUSY_MS);
    } catch (error) {
      cards.clear();
      fill(list, failed(error, refresh));
    }
  }

  function look() {
    if (list.checkVisibility() && !document.hidden) refresh();
    else timer = setTimeout(look, BUSY_MS);
  }

  /** A job's card is made anew only when its state changes, so that its buttons keep the focus. */
  function draw(jobs) {
    const wanted = jobs.map((job) => {
      const key = `${job.id} ${job.state}`;
      if (!cards.has(key)) cards.set(key, jobCard(job, action));
      showProgress(cards.get(key), job);
      return cards.get(key);
    });
    if (!jobs.length) fill(list, empty("No exports yet", "An export runs on the service, and gives a Parquet file of any size."));
    else if (wanted.length !== list.children.length || wanted.some((card, at) => card !== list.children[at])) fill(list, wanted);
  }

  refresh();
  const start = action(async () => post("v1/exports", (await form.read()).request));
  return [
    h("div.welcome", null,
      h("p.quiet", null, "Export the request as the form now stands, marks included. It goes on if you close this page."),
      h("button.primary", { onclick: start }, "Start an export")),
    problem,
    list,
  ];
}

function jobCard(job, action) {
  const path = `v1/exports/${job.id}`, rows = job.summary?.rows ?? job.size;
  const time = (moment) => new Date(moment).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  const labels = Object.keys(job.summary?.labels ?? {}).slice(0, 3).join(", ").slice(0, 60);
  const facts = [job.summary && counted(job.summary.examples, "example") + (labels && ` (${labels})`), `started ${time(job.created)}`, job.bytes && size(job.bytes), job.expires && `kept until ${time(job.expires)}`];
  const button = (tag, text, work) => h(tag, { onclick: action(work) }, text);
  return h("section.card.job", { "aria-label": `Export ${job.id}` },
    h("div", null,
      h("h3", null, `${rows === null ? "Neighbours" : counted(rows, "row")} by ${job.summary?.mode ?? job.mode}`,
        h(`span.tag.${job.state}`, null, job.state)),
      h("p.about", null, facts.filter(Boolean).join(" · ")),
      !job.finished && h("p.about.progress", null, h("progress"), h("span")),
      job.error && h("p.notice.error", null, job.error.message),
      job.summary?.shortfall && h("p.notice.warning", null, job.summary.shortfall)),
    h("div.buttons", null,
      job.state === "done" && [
        button("button.primary", "Download", () => download(`${path}/download`, `${job.id}.parquet`)),
        button("button", "Manifest", () => download(`${path}/manifest`, `${job.id}.parquet.manifest.json`)),
      ],
      job.finished
        ? button("button", "Delete", async () => confirm("Delete this export, for everyone?") && call(path, { method: "DELETE" }))
        : button("button", "Cancel", () => post(`${path}/cancel`))));
}

function showProgress(card, { finished, state, progress }) {
  if (finished) return;
  const [meter, text] = card.querySelector(".progress").children;
  if (progress?.total) meter.value = progress.done / progress.total;
  else meter.removeAttribute("value");
  const count = progress?.total ? `: ${number(progress.done)} of ${number(progress.total)}` : "";
  text.textContent = progress ? progress.stage + count : state === "queued" ? "Waiting for its turn" : "Searching";
}

/** A link cannot carry a key, so with one the file passes through the page. */
async function download(path, name) {
  const answer = await call(path, hasKey() ? {} : { headers: { Range: "bytes=0-0" } });
  const href = hasKey() ? URL.createObjectURL(await answer.blob()) : path;
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function size(bytes) {
  const power = Math.min(3, Math.floor(Math.log10(bytes) / 3));
  return `${+(bytes / 1000 ** power).toPrecision(3)} ${["bytes", "kB", "MB", "GB"][power]}`;
}
