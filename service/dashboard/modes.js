// The modes side by side with random, on one request.
import { post } from "./api.js";
import { bar } from "./charts.js";
import { counted, h, number, percent, prose } from "./elements.js";
import { MODES, UNLABELLED } from "./form.js";

const SHOWN = 6;
const SOURCES = 3;

/** Teachers are left out: they would be trained anew for each mode. */
export async function modesView({ request, answer }, bank, choose, signal) {
  const { teacher, ...plain } = request;
  const ask = (mode) =>
    post("v1/select", { ...plain, mode, ...(UNLABELLED.includes(mode) && { shares: "examples" }) }, signal);
  const labelled = request.examples.some((example) => example.label);
  const modes = Object.keys(MODES).filter((mode) => mode !== "auto" && (labelled || mode !== "label-average"));
  const [choice, ...answers] = await Promise.all([answer.summary.auto ?? ask("auto").then(({ summary }) => summary.auto), ...modes.map(ask)]);
  const worst = Math.max(...Object.values(choice.perplexities));

  function column(mode, { rows }) {
    const perplexity = choice.perplexities[mode];
    const sources = [...Map.groupBy(rows, (row) => row.source)].sort(([, one], [, other]) => other.length - one.length);
    const shown = Math.min(SHOWN, rows.length);
    const spread = Array.from({ length: shown }, (_, at) => rows[Math.floor(((at + 0.5) * rows.length) / shown)]);
    return h("section.card.mode", { "aria-label": mode },
      h("h3.spread", null, mode, choice.held_back > 0 && mode === choice.mode && h("span.tag", null, "fits best")),
      h("div", null, perplexity && [
        h("p", null, h("strong", null, number(perplexity)), h("span.count", null, "perplexity")),
        bar(mode === "random" ? "random" : "selection", perplexity / worst),
      ]),
      h("div", null, sources.slice(0, SOURCES).map(([source, own]) =>
        h("p.meta", null, h("span", null, percent(own.length / rows.length)), prose("span", bank.short(source))))),
      h("button", { onclick: () => choose(mode), "aria-label": `Use ${mode}` }, "Use this mode"),
      h("ul.sentences", null, spread.map((row) => h("li", null, prose("p.clamped", row.text)))));
  }

  const fit = choice.held_back
    ? `Perplexity is that of ${counted(choice.held_back, "held-back example")} under each mode's rows: lower is better.`
    : "With more examples, some could be held back to score the modes.";
  return [
    h("p.quiet", null, `Each mode selected ${counted(request.size, "row")}; these are from its top to its tail. ${fit}`),
    h("div.modes", null, modes.map((mode, place) => column(mode, answers[place]))),
  ];
}
