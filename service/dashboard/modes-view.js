// The Modes tab: one request in each of the service's modes, side by side. It knows no mode by name.
import { post } from "./api.js";
import { bar } from "./charts.js";
import { counted, h, number, percent, prose } from "./elements.js";

const SHOWN_ROWS = 6;
const SHOWN_SOURCES = 3;

/** `useMode` is given the name of the mode that the reader picks. */
export async function modesView({ request, answer }, service, useMode, signal) {
  const hasLabels = request.examples.some((example) => example.label);
  const modes = service.modes.filter((mode) => !mode.chooses_another && (hasLabels || !mode.needs_labels));
  const [choice, ...answers] = await Promise.all([
    answer.summary.auto ?? scoreModes(request, service, signal),
    ...modes.map((mode) => selectIn(mode, request, signal)),
  ]);

  const columns = modes.map((mode, index) => modeColumn(mode, answers[index].rows, choice, service.bank, useMode));
  const aboutRows = `Each mode selected ${counted(request.size, "row")}; these are from its top to its tail.`;
  return [h("p.quiet", null, `${aboutRows} ${aboutPerplexity(choice)}`), h("div.modes", null, columns)];
}

function selectIn(mode, request, signal) {
  const body = { ...request, mode: mode.name };
  delete body.teacher; // it would be trained anew for each mode
  if (!mode.has_label_shares) delete body.shares;
  return post("v1/select", body, signal);
}

/** The mode that chooses among the others scores each of them, and its summary holds the scores. */
async function scoreModes(request, service, signal) {
  const chooser = service.modes.find((mode) => mode.chooses_another);
  const { summary } = await selectIn(chooser, request, signal);
  return summary.auto;
}

function aboutPerplexity(choice) {
  if (choice.held_back === 0) return "With more examples, some could be held back to score the modes.";
  const examples = counted(choice.held_back, "held-back example");
  return `Perplexity is that of ${examples} under each mode's rows: lower is better.`;
}

function modeColumn(mode, rows, choice, bank, useMode) {
  const fitsBest = choice.held_back > 0 && mode.name === choice.mode;
  const sentences = evenlySpaced(rows, SHOWN_ROWS).map((row) => h("li", null, prose("p.clamped", row.text)));
  return h(
    "section.card.mode",
    { "aria-label": mode.name },
    h("h3.spread", null, mode.name, fitsBest && h("span.tag", null, "fits best")),
    h("div", null, perplexityFigure(mode, choice.perplexities)),
    h("div", null, largestSources(rows, bank)),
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

/** Cut the items into so many equal stretches, and take the middle one of each. */
function evenlySpaced(items, most) {
  const count = Math.min(most, items.length);
  return Array.from({ length: count }, (_, index) => items[Math.floor(((index + 0.5) * items.length) / count)]);
}
