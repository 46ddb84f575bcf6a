// A selection's rows by label, and beside them the one that is being read.
import { get } from "./api.js";
import { counted, fill, h, number, prose, warning } from "./elements.js";
import { VirtualList } from "./list.js";
import { SIGNS } from "./marks.js";
import { empty } from "./states.js";

const FOUND_BY = {
  example: "Found by this example",
  "label-average": "Found by its label's average. The nearest example",
  "all-average": "Found by the examples' average. The nearest one",
  random: "Drawn at random. The nearest example",
};
const BUTTONED_LABELS = 8;
const SHOWN_CHARACTERS = 600;

export const labelOf = (row) => row.label ?? row.query_label;

/** It follows the marks until `signal` aborts. */
export function rowsView({ request, wanted, answer, seconds }, bank, marks, signal) {
  const { summary } = answer, rows = answer.rows.map((row, place) => ({ ...row, finder: answer.finders[place] }));
  const notices = [...summary.warnings, summary.shortfall].filter(Boolean).map(warning);
  if (!rows.length) return empty("No row passed the filters", summary.shortfall ?? "Loosen one, and select again.");

  const detail = h("aside.card.detail", { "aria-label": "The current row" });
  let pause;
  const list = new VirtualList("Selected rows", (row) => cells(row, bank, marks), (row) => {
    clearTimeout(pause);
    if (!row) return fill(detail, h("p.quiet", null, "No row holds that text."));
    const example = request.examples[row.finder.example], passage = h("div.passage", null, h("p", null, prose("mark", row.text)));
    fill(detail,
      h("h4", null, "In its context"), passage,
      h("p.about", { title: row.source }, prose("span", bank.short(row.source)), `, line ${number(row.line)} · id ${row.id}`),
      h("h4", null, FOUND_BY[row.finder.by]), prose("blockquote", example.text),
      example.label && h("p", null, prose("span.tag", example.label)));
    pause = setTimeout(() => addContext(passage, row), 80);
  });
  list.element.addEventListener("keydown", (event) => {
    const kind = { g: "like", b: "unlike" }[event.key];
    if (!kind || !list.current || event.ctrlKey || event.metaKey || event.altKey) return;
    marks.toggle(list.current.text, kind);
    list.move(list.place + 1);
  });
  marks.addEventListener("change", () => list.redraw(), { signal });
  list.show(rows);

  const preview = wanted > request.size && `This is a preview. Export for all ${counted(wanted, "row")}.`;
  return [
    h("div.spread", null,
      h("p", { role: "status" }, h("strong", null, counted(summary.rows, "row")),
        h("span.quiet", null, ` by ${summary.mode}, in ${seconds.toFixed(1)} s. `, summary.auto?.reason, " ", preview)),
      h("p.about.keys", null, h("kbd", null, "↑"), h("kbd", null, "↓"), " read ", h("kbd", null, "g"), " good ", h("kbd", null, "b"), " bad")),
    notices,
    narrowing(rows, (shown) => list.show(shown)),
    h("div.reader", null, list.element, detail),
  ];
}

function cells(row, bank, marks) {
  const button = ([kind, [sign, word]]) =>
    h(`button.mark.${word}`,
      { tabindex: -1, title: `Mark as ${word}`, "aria-label": `Mark as ${word}`, "aria-pressed": String(marks.of(row.text) === kind),
        onclick: () => marks.toggle(row.text, kind) },
      sign);
  return [
    h("div.words", { role: "gridcell" },
      prose("p.clamped", row.text.slice(0, SHOWN_CHARACTERS)),
      h("p.meta", null, h("span", null, row.score.toFixed(2)), labelOf(row) && prose("span.tag", labelOf(row)),
        row.confidence != null && h("span", null, `${Math.round(100 * row.confidence)}% sure`),
        prose("span", bank.short(row.source)))),
    h("div.marking", { role: "gridcell" }, Object.entries(SIGNS).map(button)),
  ];
}

async function addContext(passage, row) {
  const around = (side) => side.map(({ text }) => prose("p.quiet", text));
  try {
    const { before, after } = await get(`v1/sentences/${row.id}?context=1`);
    passage.prepend(...around(before));
    passage.append(...around(after));
  } catch (error) {
    passage.append(h("p.notice.error", null, error.message));
  }
}

/** The controls that narrow the rows to a label, and to those that hold a text. */
function narrowing(rows, changed) {
  const groups = [[null, rows], ...[...Map.groupBy(rows, labelOf)].filter(([label]) => label)];
  let chosen = 0;
  const search = h("input", { type: "search", placeholder: "Find in these rows", "aria-label": "Find in these rows", oninput: () => choose(chosen) });
  const buttons = groups.length <= BUTTONED_LABELS + 1 && groups.map(([label, own], place) =>
    h("button.pill", { "aria-pressed": String(!place), onclick: () => choose(place) },
      prose("span", label ?? "All"), h("span.count", null, number(own.length))));

  function choose(place) {
    chosen = place;
    for (const [own, button] of (buttons || []).entries()) button.setAttribute("aria-pressed", own === place);
    changed(groups[place][1].filter((row) => row.text.toLowerCase().includes(search.value.toLowerCase())));
  }

  const menu = () =>
    h("select", { "aria-label": "Label", onchange: (event) => choose(event.target.selectedIndex) },
      groups.map(([label, own]) => h("option", null, `${label ?? "All labels"} (${number(own.length)})`)));
  return h("div.narrowing", null, groups.length > 1 && (buttons || menu()), search);
}
