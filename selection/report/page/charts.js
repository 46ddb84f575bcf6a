// The report's charts. Each is drawn at its real width, so that its text keeps its size.
import { compact, fill, h, number, percent, prose, svg } from "./elements.js";

const MARGIN = { left: 40, right: 12, top: 10, bottom: 38 };

export function legend(...entries) {
  return h("p.legend", null, entries.map(([kind, name]) => h("span", null, h(`i.${kind}`), name)));
}

export const bothSides = () => legend(["selection", "Selection"], ["random", "Random"]);

export function bar(kind, share) {
  return h("span.track", null, h(`i.${kind}`, { style: { width: `${100 * share}%` } }));
}

/** A table with two bars in each row. */
export function pairedBars(heading, rows, spell) {
  const most = Math.max(1e-9, ...rows.flatMap((row) => [row.selection, row.random]));
  const row = ({ name, selection, random }) =>
    h("tr", null,
      h("th", { scope: "row", title: name }, prose("span", name)),
      h("td.pair", { "aria-hidden": "true" }, bar("selection", selection / most), bar("random", random / most)),
      h("td", null, spell(selection)),
      h("td.quiet", null, spell(random)));
  const titles = [h("th", null, heading), h("td.pair"), h("th", null, "Selection"), h("th", null, "Random")];
  return h("table.bars", null, h("thead", null, h("tr", null, titles)), h("tbody", null, rows.map(row)));
}

export function histogram({ edges, selection, random }, title) {
  const top = Math.max(...selection, ...random);
  return chart(title, 190, { x: [edges[0], edges.at(-1)], y: [0, top], yText: percent }, (x, y) =>
    [["random", random], ["selection", selection]].map(([kind, shares]) =>
      shares.map((share, at) =>
        svg(`rect.${kind}`,
          { x: x(edges[at]) + 0.5, y: y(share), width: Math.max(x(edges[at + 1]) - x(edges[at]) - 1, 1), height: y(0) - y(share) },
          svg("title", null, `${edges[at]} to ${edges[at + 1]}: ${percent(selection[at])}, random ${percent(random[at])}`)))));
}

export function relevanceCurve({ sizes, scores, examples, random, falls_off_at }, selected) {
  const across = sizes.map(Math.log10), all = [...scores, ...examples, random], end = Math.max(across.at(-1), 1);
  const axes = {
    x: [0, end],
    y: [Math.min(...all), Math.max(...all)],
    xTicks: Array.from({ length: Math.floor(end) + 1 }, (_, power) => power),
    xText: (power) => compact(10 ** power),
  };
  return chart("Sentences of the bank, most relevant first", 300, axes, (x, y) => {
    const here = x(Math.min(Math.log10(selected), end)), flipped = here > x(end / 2), limit = x(Math.log10(falls_off_at));
    return [
      svg("rect.band", { x: x(0), y: y(examples[2]), width: x(end) - x(0), height: y(examples[0]) - y(examples[2]) }),
      svg("line.level", { x1: x(0), x2: x(end), y1: y(random), y2: y(random) }),
      svg("polyline.curve", { points: across.map((size, at) => `${x(size)},${y(scores[at])}`).join(" ") }),
      falls_off_at > 0 && [
        svg("line.limit", { x1: limit, x2: limit, y1: y(axes.y[0]), y2: y(examples[2]) }),
        svg("text", { x: limit + (limit > x(end / 2) ? -6 : 6), y: y(axes.y[0]) - 6, "text-anchor": limit > x(end / 2) ? "end" : "start" }, "falls off"),
      ],
      svg("line.marker", { x1: here, x2: here, y1: y(axes.y[0]), y2: y(axes.y[1]) }),
      svg("text.strong", { x: here + (flipped ? -6 : 6), y: MARGIN.top + 12, "text-anchor": flipped ? "end" : "start" },
        `${number(selected)} selected`),
    ];
  });
}

export function scatter(map) {
  const groups = [["random", map.bank, 2.5], ["selection", map.selection, 2.5], ["example", map.examples, 3.2]];
  const points = groups.flatMap(([kind, own, radius]) => own.map((point) => ({ ...point, kind, radius })));
  const span = (values) => [Math.min(...values) - 0.03, Math.max(...values) + 0.03];
  const axes = { x: span(points.map((point) => point.x)), y: span(points.map((point) => point.y)), yTicks: [] };
  const reading = h("p.reading", { "aria-live": "polite" }, "Point at a dot to read it, or step through them with ← and →.");
  const ordered = points.toSorted((one, other) => one.x - other.x), ring = svg("circle.ring", { r: 0 });
  let scales, place = ordered.length;

  function read(at) {
    const point = ordered[(place = Math.max(0, Math.min(ordered.length - 1, at)))];
    for (const [name, value] of [["cx", scales.x(point.x)], ["cy", scales.y(point.y)], ["r", 7]]) ring.setAttribute(name, value);
    fill(reading, h(`i.${point.kind}`), prose("span", point.text));
  }

  const plot = chart("Relevance to the task", 260, axes, (x, y) => {
    scales = { x, y };
    ring.setAttribute("r", 0);
    return [points.map((point) => svg(`circle.${point.kind}`, { cx: x(point.x), cy: y(point.y), r: point.radius })), ring];
  });
  plot.tabIndex = 0;
  for (const kind of ["pointermove", "pointerdown"]) {
    plot.addEventListener(kind, (event) => {
      const { left, top } = plot.getBoundingClientRect();
      const far = ordered.map(({ x, y }) => Math.hypot(scales.x(x) + left - event.clientX, scales.y(y) + top - event.clientY));
      read(far.indexOf(Math.min(...far)));
    });
  }
  plot.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1, PageUp: -50, PageDown: 50 }[event.key];
    if (step) event.preventDefault(), read(place + step);
  });
  return [plot, reading];
}

/** Axes around what `draw` makes of the two scales. */
function chart(title, height, axes, draw) {
  const box = h("div.chart", { role: "img", "aria-label": title, style: { height: `${height}px` } });
  new ResizeObserver(([{ contentRect: { width } }]) => {
    if (!width) return;
    const left = axes.yTicks?.length === 0 ? MARGIN.right : MARGIN.left, floor = height - MARGIN.bottom;
    const x = scale(axes.x, left, width - MARGIN.right), y = scale(axes.y, floor, MARGIN.top);
    const lines = (axes.yTicks ?? ticks(axes.y, 5)).map((value) => [
      svg("line.grid", { x1: left, x2: width - MARGIN.right, y1: y(value), y2: y(value) }),
      svg("text", { x: left - 6, y: y(value) + 4, "text-anchor": "end" }, (axes.yText ?? String)(value)),
    ]);
    const marks = (axes.xTicks ?? ticks(axes.x, width / 70)).map((value) =>
      svg("text", { x: x(value), y: floor + 16, "text-anchor": "middle" }, (axes.xText ?? String)(value)));
    fill(box, svg("svg", { width, height }, lines, draw(x, y), marks,
      svg("line.axis", { x1: left, x2: width - MARGIN.right, y1: floor, y2: floor }),
      svg("text", { x: (left + width) / 2, y: height - 4, "text-anchor": "middle" }, title)));
  }).observe(box);
  return box;
}

const scale = ([low, high], from, to) => (value) => from + ((value - low) / (high - low || 1)) * (to - from);

function ticks([low, high], most) {
  const least = (high - low || 1) / most, power = 10 ** Math.floor(Math.log10(least));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((one) => one >= least), first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, at) => +((first + at) * step).toPrecision(10));
}
