// A report as a page.
import { bothSides, histogram, legend, pairedBars, relevanceCurve, scatter } from "./charts.js";
import { card, counted, h, number, percent, prose, shortener, warning } from "./elements.js";

const LISTED_SOURCES = 8;

export function reportHeading({ summary, rows_read }) {
  const read = rows_read < summary.rows ? `, of which ${number(rows_read)} were read` : "";
  return h("header.heading", null,
    h("h1", null, "sentsift report"),
    h("p", null, `${counted(summary.rows, "row")}${read}, selected by ${summary.mode} from ${counted(summary.examples, "example")}.`));
}

export function reportView(report) {
  const short = shortener(report.sources.map((source) => source.name));
  const removed = report.removed.filter((filter) => filter.selection || filter.random);
  return h("div.report", null,
    report.warnings.map(warning),
    h("div.figures", null, Object.values(report.figures).map(figure)),
    h("ul.findings", null, report.findings.map((finding) => h("li", null, finding))),
    h("div.cards", null,
      relevanceCard(report),
      card("Map", "Each dot is a sentence. The selection should lie where the examples do.",
        legend(["example", "Examples"], ["selection", "Selection"], ["random", "Random"]), scatter(report.map)),
      card("Sources", "Where the rows come from.", pairedBars("Source", topSources(report.sources, short), percent)),
      card("Filters", "The candidates that each one removed.",
        removed.length ? pairedBars("Removed", removed, number) : h("p.quiet", null, "No filter removed a candidate.")),
      card("Scores", null, bothSides(), histogram(report.scores, "Cosine to the query")),
      card("Lengths", null, bothSides(), histogram(report.lengths, "Words in a row")),
      wordsCard("Commoner than in random text", report.commoner_words),
      wordsCard("Rarer than in random text", report.rarer_words)),
    report.samples.map((group) =>
      card([prose("span", group.label ?? "Rows"), h("span.count", null, counted(group.rows, "row"))], null,
        h("div.thirds", null, ["top", "middle", "tail"].map((part) => samples(part, group[part], short))))),
    card("Random rows", "As many were drawn from the bank, through the same filters.", samples(null, report.random_samples, short)));
}

function figure({ title, selection, random, is_share, better }) {
  const spell = is_share ? percent : (value) => (Math.abs(value) >= 1 ? number(value) : value.toFixed(2));
  const gain = { higher: selection - random, lower: random - selection }[better];
  return h("div.figure", null,
    h("span.about", null, title),
    h("span", null, h("strong", null, spell(selection)),
      Boolean(gain) && h(gain > 0 ? "span.verdict.good" : "span.verdict.bad", null, gain > 0 ? "better" : "worse")),
    h("span.quiet", null, `Random: ${spell(random)}`));
}

function relevanceCard({ relevance, summary }) {
  if (!relevance) return card("Where relevance falls off", "It takes five examples to tell.");
  return card("Where relevance falls off", "Where the curve sinks through the band, rows become less like the task than the examples are.",
    legend(["selection", "The bank"], ["band", "The middle half of the examples"], ["random", "A random sentence"]),
    relevanceCurve(relevance, summary.rows));
}

function topSources(sources, short) {
  const named = sources.map((source) => ({ ...source, name: short(source.name) }));
  if (named.length <= LISTED_SOURCES + 1) return named;
  const rest = named.splice(LISTED_SOURCES), total = (side) => rest.reduce((sum, source) => sum + source[side], 0);
  return [...named, { name: `${number(rest.length)} more`, selection: total("selection"), random: total("random") }];
}

function wordsCard(title, words) {
  return card(title, "Uses in 10,000 words.",
    words.length ? pairedBars("Word", words.slice(0, 10), number) : h("p.quiet", null, "No word stands out."));
}

function samples(part, rows, short) {
  const row = ({ text, score, source }) =>
    h("li", null, prose("p", text), h("p.meta", null, h("span", null, score.toFixed(2)), prose("span", short(source))));
  return rows.length > 0 && h("div", null, part && h("h4", null, part), h("ul.sentences", null, rows.map(row)));
}
