// The Modes tab: one request in each of the service's modes, side by side. It knows no mode by name.
import { post } from "../calls/api.js";
import { bar } from "../charts.js";
import { counted, h, number, percent, prose } from "../elements.js";
import { evenlySpaced } from "./preview.js";

const SHOWN_ROWS = 6;
const SHOWN_SOURCES = 3;
/** A teacher would be trained anew for each mode, and not every mode can be reranked. */
const MODEL_FIELDS = [
  ...["teacher", "teacher_label", "keep", "keep_label", "pool", "min_confidence"],
  ...["rerank", "rerank_pool"],
];
const NO_SCORES = { held_back: 0, perplexities: {} };

/** `useMode` is given the name of the mode that the reader picks. */
export async function modesView({ request, wantedRows, answer }, service, useMode, signal) {
  const hasLabels = request.examples.some((example) => example.label);
  const modes = service.modes.filter((mode) => !mode.chooses_another && (hasLabels || !mode.needs_labels));
  const [choice, ...outcomes] = await Promise.all([
    answer.summary.auto ?? scoreModes(request, service, signal),
    ...modes.map((mode) => selectIn(mode, request, signal)),
  ]);

  const about = ["Each mode's sentences are from its top to its tail."];
  if (wantedRows > request.size) about.push(`Each was asked for ${number(request.size)} of ${number(wantedRows)}.`);
  if (request.teacher || request.rerank) about.push("None had the teacher or the reranker.");
  if (choice) about.push(aboutPerplexity(choice));
  const scores = choice ?? NO_SCORES;
  const columns = modes.map((mode, index) => modeColumn(mode, outcomes[index], scores, service.bank, useMode));
  return [h("p.quiet", null, about.join(" ")), h("div.modes", null, columns)];
}

/** Gives the service's answer, or {refusal} if this mode cannot go with the request's options. */
async function selectIn(mode, request, signal) {
  const body = { ...request, mode: mode.name };
  for (const name of MODEL_FIELDS) delete body[name];
  if (!mode.has_label_shares) delete body.shares;
  try {
    return await post("v1/select", body, signal);
  } catch (error) {
    if (!error.isRefusal) throw error;
    return { refusal: error.message };
  }
}

/** The mode that chooses among the others scores each of them, and its summary holds the scores. */
async function scoreModes(request, service, signal) {
  const chooser = service.modes.find((mode) => mode.chooses_another);
  const { summary } = await selectIn(chooser, request, signal);
  return summary?.auto;
}

function aboutPerplexity(choice) {
  if (choice.held_back === 0) return "With more examples, some could be held back to score the modes.";
  const examples = counted(choice.held_back, "held-back example");
  return `Perplexity is that of ${examples} under each mode's rows: lower is better, but with few it is mostly chance.`;
}

function modeColumn(mode, { rows, summary, refusal }, choice, bank, useMode) {
  const isChosen = choice.held_back > 0 && mode.name === choice.mode;
  const title = h("h3.spread", null, mode.name, isChosen && h("span.tag", null, "auto's pick"));
  if (refusal) return h("section.card.mode", { "aria-label": mode.name }, title, h("p.quiet", null, refusal));

  const sentences = evenlySpaced(rows, SHOWN_ROWS).map((row) => h("li", null, prose("p.clamped", row.text)));
  return h(
    "section.card.mode",
    { "aria-label": mode.name },
    title,
    h("div", null, perplexityFigure(mode, choice.perplexities)),
    h("div", null, h("p.row-count", null, counted(summary.rows, "row")), largestSources(rows, bank)),
    h("button", { onclick: () => useMode(mode.name), "aria-label": `Use ${mode.name}` }, "Use this mode"),
    h("ul.sentences", null, sentences),
  );
}

/** Null for a mode that was not scored. */
function perplexityFigure(mode, perplexities) {
  const perplexity = perplexities[mode.name];
  if (!perplexity) return null;
  const worst = Math.max(...Object.values(perplexities));
  const colour = mode.is_baseline ? "random" : "selection";
  const figure = h("p", null, h("strong", null, number(perplexity)), h("span.count", null, "perplexity"));
  return [figure, bar(colour, perplexity / worst)];
}

function largestSources(rows, bank) {
  const rowsBySource = Map.groupBy(rows, (row) => row.source);
  const shares = [...rowsBySource].map(([source, itsRows]) => ({ source, share: itsRows.length / rows.length }));
  shares.sort((one, other) => other.share - one.share);
  return shares.slice(0, SHOWN_SOURCES).map(({ source, share }) => {
    return h("p.meta", null, h("span", null, percent(share)), prose("span", bank.shortName(source)));
  });
}
