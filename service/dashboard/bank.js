// The opening view: what the bank holds, and a way to try it.
import { get } from "./api.js";
import { bar } from "./charts.js";
import { card, counted, h, number, prose, shortener } from "./elements.js";
import { load } from "./states.js";

const LISTED = 30;
const TRIED = 20;

/** With its sources largest first, each once, and `short` for their names. */
export async function readBank() {
  const bank = await get("v1/bank"), rows = new Map();
  for (const source of bank.sources) if (source.rows) rows.set(source.name, (rows.get(source.name) ?? 0) + source.rows);
  const sources = [...rows].map(([name, rows]) => ({ name, rows })).sort((one, other) => other.rows - one.rows);
  return { ...bank, sources, short: shortener([...rows.keys()]) };
}

/** `tryOut` is given a promise of texts. */
export function bankView(bank, tryOut) {
  const sample = h("div");
  let seed = 0;

  function draw() {
    load(sample, "Drawing sentences…", async (signal) => {
      const { rows } = await get(`v1/sentences?size=8&seed=${seed++}`, signal);
      return h("ul.sentences", null, rows.map((row) =>
        h("li", null, prose("p.clamped", row.text), h("p.meta", null, prose("span", bank.short(row.source))))));
    });
  }

  function trySource({ name, rows }) {
    const query = new URLSearchParams({ source: name, size: Math.min(TRIED, Math.ceil(rows / 2)) });
    tryOut(get(`v1/sentences?${query}`).then((answer) => answer.rows.map((row) => row.text)));
  }

  const line = (source) =>
    h("li", null,
      h("span", { title: source.name }, prose("span", bank.short(source.name))),
      bar("selection", source.rows / bank.sources[0].rows),
      h("span.quiet", null, number(source.rows)),
      h("button.plain", { "aria-label": `Try ${bank.short(source.name)}`, onclick: () => trySource(source) }, "Try"));
  const rest = bank.sources.length - LISTED;
  draw();
  return h("div.report", null,
    h("div.welcome", null,
      h("div", null,
        h("h2", null, `Find your task among ${counted(bank.rows, "sentence")}`),
        h("p.quiet", null, "Give some examples, read what comes back, mark what is wrong, and export as many rows as you need.")),
      bank.rows > 0 && h("button.primary", { onclick: () => trySource(bank.sources[0]) }, "Try a sample")),
    h("div.cards", null,
      card("Sources", `Try takes ${TRIED} sentences of a source as the examples.`,
        h("ul.source-list", null, bank.sources.slice(0, LISTED).map(line)),
        rest > 0 && h("p.about", null, `And ${counted(rest, "smaller source")}.`)),
      card(h("span.spread", null, "Random sentences", h("button.plain", { onclick: draw }, "Draw others")), null, sample)));
}
