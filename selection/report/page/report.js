// A report as a page. `selection/report/model.py` describes the JSON that it is drawn from.
import { bothSidesLegend, histogram, legend, pairedBars, relevanceCurve, scatter } from "./charts.js";
import { card, counted, h, number, percent, prose, shortener, warning } from "./elements.js";

const LISTED_SOURCES = 8;
const LISTED_WORDS = 10;
const VERDICT_TONES = { better: "good", level: "quiet", worse: "bad", unclear: "quiet" };

export function reportHeading(report) {
  return h("header.heading", null, h("h1", null, "sentsift report"), h("p", null, describeReport(report)));
}

export function describeReport({ summary, rows_read: rowsRead }) {
  let rows = counted(summary.rows, "row");
  if (rowsRead < summary.rows) rows += `, of which ${number(rowsRead)} were read`;
  return `${rows}, selected by ${summary.mode} from ${counted(summary.examples, "example")}.`;
}

export function reportView(report) {
  const shortName = shortener(report.sources.map((source) => source.name));
  return h("div.report", null,
    report.warnings.map(warning),
    h("div.figures", null, Object.values(report.figures).map(figureView)),
    h("ul.findings", null, report.findings.map((finding) => h("li", null, finding))),
    h("div.cards", null,
      relevanceCard(report),
      mapCard(report.map),
      sourcesCard(report.sources, shortName),
      filtersCard(report.removed),
      card("Scores", null, bothSidesLegend(), histogram(report.scores, "Cosine to the query")),
      card("Lengths", null, bothSidesLegend(), histogram(report.lengths, "Words in a row")),
      wordsCard("Commoner than in random text", report.commoner_words),
      wordsCard("Rarer than in random text", report.rarer_words)),
    report.samples.map((labelSamples) => labelCard(labelSamples, shortName)),
    card("Random rows", "As many were drawn from the bank, through the same filters.",
      sampleList(null, report.random_samples, shortName)));
}

function figureView(figure) {
  const spell = figure.is_share ? percent : spellFigure;
  return h("div.figure", null,
    h("span.about", null, figure.title),
    h("span", null, h("strong", null, spell(figure.selection)), verdictTag(figure.verdict)),
    h("span.quiet", null, `Random: ${spell(figure.random)}`));
}

function spellFigure(value) {
  return Math.abs(value) >= 1 ? number(value) : value.toFixed(2);
}

/** How the selection compares with random rows, or null if the figure is neither better high nor low. */
function verdictTag(verdict) {
  return verdict && h(`span.verdict.${VERDICT_TONES[verdict]}`, null, verdict);
}

function relevanceCard({ relevance, summary }) {
  const title = "Where relevance falls off";
  if (!relevance) return card(title, "It takes five examples to tell.");
  const about = "Where the curve sinks through the band, rows become less like the task than the examples are. "
    + "The fewer the examples, the wider the range in which that may be.";
  return card(title, about,
    legend(["selection", "The bank"], ["band", "The middle half of the examples"], ["random", "A random sentence"]),
    relevanceCurve(relevance, summary.rows));
}

function mapCard(map) {
  return card("Map", "Each dot is a sentence. The selection should lie where the examples do.",
    legend(["example", "Examples"], ["selection", "Selection"], ["random", "Random"]),
    scatter(map));
}

function sourcesCard(sources, shortName) {
  let pairs = sources.map((source) => ({ ...source, name: shortName(source.name) }));
  // A line for "1 more" would take the room of the source that it stands for.
  if (pairs.length > LISTED_SOURCES + 1) {
    pairs = [...pairs.slice(0, LISTED_SOURCES), addedUp(pairs.slice(LISTED_SOURCES))];
  }
  return card("Sources", "Where the rows come from.", pairedBars("Source", pairs, percent));
}

function addedUp(pairs) {
  return {
    name: `${number(pairs.length)} more`,
    selection: pairs.reduce((sum, pair) => sum + pair.selection, 0),
    random: pairs.reduce((sum, pair) => sum + pair.random, 0),
  };
}

function filtersCard(filters) {
  const active = filters.filter((filter) => filter.selection > 0 || filter.random > 0);
  const content = active.length > 0
    ? pairedBars("Removed", active, number)
    : h("p.quiet", null, "No filter removed a candidate.");
  return card("Filters", "The candidates that each one removed.", content);
}

function wordsCard(title, words) {
  const content = words.length > 0
    ? pairedBars("Word", words.slice(0, LISTED_WORDS), number)
    : h("p.quiet", null, "No word stands out.");
  return card(title, "Uses in 10,000 words.", content);
}

function labelCard(labelSamples, shortName) {
  const title = [prose("span", labelSamples.label ?? "Rows"), h("span.count", null, counted(labelSamples.rows, "row"))];
  const lists = ["top", "middle", "tail"].map((third) => sampleList(third, labelSamples[third], shortName));
  return card(title, null, h("div.thirds", null, lists));
}

/** `heading` may be null. With no samples, there is no list. */
function sampleList(heading, samples, shortName) {
  if (samples.length === 0) return null;
  const items = samples.map(({ text, score, source }) =>
    h("li", null,
      prose("p", text),
      h("p.meta", null, h("span", null, score.toFixed(2)), prose("span", shortName(source)))));
  return h("div", null, heading && h("h4", null, heading), h("ul.sentences", null, items));
}
