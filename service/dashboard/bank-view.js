// The Bank tab, on which the dashboard opens: what the bank holds, and a way to try it.
import { get } from "./calls/api.js";
import { bar } from "./charts.js";
import { card, counted, h, number, prose } from "./elements.js";
import { load } from "./frame/states.js";

const MAX_LISTED_SOURCES = 30;
const TRIAL_EXAMPLES = 20;
const RANDOM_SENTENCES = 8;

/** When the reader presses Try, `trySample` is given a promise of the texts to take as examples. */
export function bankView(bank, trySample) {
  const trySource = (source) => trySample(sampleOf(source));
  const cards = h("div.cards", null, sourcesCard(bank, trySource), randomSentencesCard(bank));
  return h("div.report", null, welcome(bank, trySource), cards);
}

async function sampleOf(source) {
  // At most half of a small source is taken, so that some of it is left to find.
  const size = Math.min(TRIAL_EXAMPLES, Math.ceil(source.rows / 2));
  const { rows } = await get(`v1/sentences?${new URLSearchParams({ source: source.name, size })}`);
  return rows.map((row) => row.text);
}

function welcome(bank, trySource) {
  const title = h("h2", null, `Find your task among ${counted(bank.rows, "sentence")}`);
  const advice = "Give some examples, read what comes back, mark what is wrong, and export as many rows as you need.";
  const button = h("button.primary", { onclick: () => trySource(bank.sources[0]) }, "Try a sample");
  return h("div.welcome", null, h("div", null, title, h("p.quiet", null, advice)), bank.rows > 0 && button);
}

function sourcesCard(bank, trySource) {
  const listed = bank.sources.slice(0, MAX_LISTED_SOURCES);
  const unlistedCount = bank.sources.length - listed.length;
  const items = listed.map((source) => sourceItem(source, bank, trySource));
  return card(
    "Sources",
    `Try takes ${TRIAL_EXAMPLES} sentences of a source as the examples.`,
    h("ul.source-list", null, items),
    unlistedCount > 0 && h("p.about", null, `And ${counted(unlistedCount, "smaller source")}.`),
  );
}

function sourceItem(source, bank, trySource) {
  const name = bank.shortName(source.name);
  const largest = bank.sources[0];
  return h(
    "li",
    null,
    h("span", { title: source.name }, prose("span", name)),
    bar("selection", source.rows / largest.rows),
    h("span.quiet", null, number(source.rows)),
    h("button.plain", { "aria-label": `Try ${name}`, onclick: () => trySource(source) }, "Try"),
  );
}

function randomSentencesCard(bank) {
  const box = h("div");
  let seed = 0;

  function sentenceItem(row) {
    const source = h("p.meta", null, prose("span", bank.shortName(row.source)));
    return h("li", null, prose("p.clamped", row.text), source);
  }

  async function sentenceList(signal) {
    const query = new URLSearchParams({ size: RANDOM_SENTENCES, seed });
    seed += 1;
    const { rows } = await get(`v1/sentences?${query}`, signal);
    return h("ul.sentences", null, rows.map(sentenceItem));
  }

  const draw = () => load(box, "Drawing sentences…", sentenceList);
  draw();
  const title = h("span.spread", null, "Random sentences", h("button.plain", { onclick: draw }, "Draw others"));
  return card(title, null, box);
}
