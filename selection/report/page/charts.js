// The report's charts. Each is drawn at its real width, so that its text keeps its size.
import { compact, fill, h, number, percent, prose, svg } from "./elements.js";

const MARGIN = { left: 40, right: 12, top: 10, bottom: 38 };
const Y_TICKS = 5;
const PIXELS_PER_X_TICK = 70;
/** Pixels between a line and the text that names it. */
const LABEL_GAP = 6;
/** Room around the map's outermost dots, in the units of its axes. */
const MAP_PADDING = 0.03;
const RING_RADIUS = 7;
/** How many of the map's dots each key moves by. */
const KEY_STEPS = { ArrowLeft: -1, ArrowRight: 1, PageUp: -50, PageDown: 50 };

/** Each entry is a pair: the class that gives a colour, and what that colour stands for. */
export function legend(...entries) {
  return h("p.legend", null, entries.map(([kind, name]) => h("span", null, h(`i.${kind}`), name)));
}

export function bothSidesLegend() {
  return legend(["selection", "Selection"], ["random", "Random"]);
}

/** A bar that fills a share of its track. `kind` is the class that gives its colour. */
export function bar(kind, share) {
  return h("span.track", null, h(`i.${kind}`, { style: { width: `${100 * share}%` } }));
}

/** A table with two bars for each of the pairs, which are `{ name, selection, random }`. `spell` writes a value. */
export function pairedBars(heading, pairs, spell) {
  const largest = Math.max(1e-9, ...pairs.flatMap((pair) => [pair.selection, pair.random]));
  const titles = [h("th", null, heading), h("td.pair"), h("th", null, "Selection"), h("th", null, "Random")];
  const rows = pairs.map(({ name, selection, random }) => {
    const bars = [bar("selection", selection / largest), bar("random", random / largest)];
    return h("tr", null,
      h("th", { scope: "row", title: name }, prose("span", name)),
      h("td.pair", { "aria-hidden": "true" }, bars),
      h("td", null, spell(selection)),
      h("td.quiet", null, spell(random)));
  });
  return h("table.bars", null, h("thead", null, h("tr", null, titles)), h("tbody", null, rows));
}

/** The selection's bars are drawn over the random rows'. */
export function histogram({ edges, selection, random }, title) {
  const axes = { x: [edges[0], edges.at(-1)], y: [0, Math.max(...selection, ...random)], yText: percent };
  return chart(title, 190, axes, (x, y) => {
    function column(kind, share, place) {
      const [from, to] = edges.slice(place, place + 2);
      const box = { x: x(from) + 0.5, y: y(share), width: Math.max(x(to) - x(from) - 1, 1), height: y(0) - y(share) };
      const tooltip = `${from} to ${to}: ${percent(selection[place])}, random ${percent(random[place])}`;
      return svg(`rect.${kind}`, box, svg("title", null, tooltip));
    }

    return [
      random.map((share, place) => column("random", share, place)),
      selection.map((share, place) => column("selection", share, place)),
    ];
  });
}

/** Relevance against a sentence's rank in the bank. The x axis holds the ranks' powers of ten. */
export function relevanceCurve({ sizes, scores, examples, random, falls_off_between: fallsOffBetween }, selectedRows) {
  const [lowerQuartile, , upperQuartile] = examples;
  const powers = sizes.map(Math.log10);
  const lastPower = Math.max(powers.at(-1), 1);
  const lowest = Math.min(...scores, ...examples, random);
  const highest = Math.max(...scores, ...examples, random);
  const axes = {
    x: [0, lastPower],
    y: [lowest, highest],
    xTicks: Array.from({ length: Math.floor(lastPower) + 1 }, (_, power) => power),
    xText: (power) => compact(10 ** power),
  };
  return chart("Sentences of the bank, most relevant first", 300, axes, (x, y) => {
    /** Text beside an upright line, on the side that has more room. */
    function label(tag, lineX, textY, text) {
      if (lineX > x(lastPower / 2)) return svg(tag, { x: lineX - LABEL_GAP, y: textY, "text-anchor": "end" }, text);
      return svg(tag, { x: lineX + LABEL_GAP, y: textY, "text-anchor": "start" }, text);
    }

    const left = x(0);
    const right = x(lastPower);
    const bandTop = y(upperQuartile);
    const shapes = [
      svg("rect.band", { x: left, y: bandTop, width: right - left, height: y(lowerQuartile) - bandTop }),
      svg("line.level", { x1: left, x2: right, y1: y(random), y2: y(random) }),
      svg("polyline.curve", { points: powers.map((power, place) => `${x(power)},${y(scores[place])}`).join(" ") }),
    ];
    if (fallsOffBetween?.[1] > 0) {
      const [from, to] = fallsOffBetween.map((rank) => x(Math.log10(Math.max(rank, 1))));
      const box = { x: from, y: bandTop, width: Math.max(to - from, 1.5), height: y(lowest) - bandTop };
      shapes.unshift(svg("rect.limit", box));
      shapes.push(svg("text", { x: (from + to) / 2, y: y(lowest) - LABEL_GAP, "text-anchor": "middle" }, "falls off"));
    }
    const selectedX = x(Math.min(Math.log10(selectedRows), lastPower));
    shapes.push(svg("line.marker", { x1: selectedX, x2: selectedX, y1: y(lowest), y2: y(highest) }));
    shapes.push(label("text.strong", selectedX, MARGIN.top + 12, `${number(selectedRows)} selected`));
    return shapes;
  });
}

/** The map, and under it a line that shows the text of the dot that is pointed at or stepped to. */
export function scatter(map) {
  // Later dots are drawn over earlier ones.
  const dots = [
    ...map.bank.map((point) => ({ ...point, kind: "random", radius: 2.5 })),
    ...map.selection.map((point) => ({ ...point, kind: "selection", radius: 2.5 })),
    ...map.examples.map((point) => ({ ...point, kind: "example", radius: 3.2 })),
  ];
  const leftToRight = dots.toSorted((one, other) => one.x - other.x);
  const axes = { x: paddedRange(dots.map((dot) => dot.x)), y: paddedRange(dots.map((dot) => dot.y)), yTicks: [] };
  const hint = "Point at a dot to read it, or step through them with ← and →.";
  const caption = h("p.reading", { "aria-live": "polite" }, hint);
  const ring = svg("circle.ring", { r: 0 });
  let scales; // those of the latest drawing
  let current = leftToRight.length; // past the end, so that the first step goes to the most relevant dot

  const plot = chart("Relevance to the task", 260, axes, (x, y) => {
    scales = { x, y };
    ring.setAttribute("r", 0);
    return [dots.map((dot) => svg(`circle.${dot.kind}`, { cx: x(dot.x), cy: y(dot.y), r: dot.radius })), ring];
  });

  function show(place) {
    current = Math.max(0, Math.min(leftToRight.length - 1, place));
    const dot = leftToRight[current];
    ring.setAttribute("cx", scales.x(dot.x));
    ring.setAttribute("cy", scales.y(dot.y));
    ring.setAttribute("r", RING_RADIUS);
    fill(caption, h(`i.${dot.kind}`), prose("span", dot.text));
  }

  function showNearest(event) {
    const { left, top } = plot.getBoundingClientRect();
    const pointerX = event.clientX - left;
    const pointerY = event.clientY - top;
    const distances = leftToRight.map((dot) => Math.hypot(scales.x(dot.x) - pointerX, scales.y(dot.y) - pointerY));
    show(distances.indexOf(Math.min(...distances)));
  }

  function step(event) {
    if (!Object.hasOwn(KEY_STEPS, event.key)) return;
    event.preventDefault();
    show(current + KEY_STEPS[event.key]);
  }

  plot.tabIndex = 0;
  plot.addEventListener("pointermove", showNearest);
  plot.addEventListener("pointerdown", showNearest);
  plot.addEventListener("keydown", step);
  return [plot, caption];
}

function paddedRange(values) {
  return [Math.min(...values) - MAP_PADDING, Math.max(...values) + MAP_PADDING];
}

/**
 * A box with axes, which is drawn again whenever its width changes.
 * @param axes `x` and `y` are ranges, as [low, high]. `xTicks` and `yTicks` may give the values to mark, and `xText`
 *   and `yText` how to write them.
 * @param draw Makes the shapes, given two functions from an x value and from a y value to pixels.
 */
function chart(title, height, axes, draw) {
  const box = h("div.chart", { role: "img", "aria-label": title, style: { height: `${height}px` } });
  const observer = new ResizeObserver(([entry]) => {
    const width = entry.contentRect.width;
    if (width > 0) fill(box, drawChart(title, width, height, axes, draw));
  });
  observer.observe(box);
  return box;
}

function drawChart(title, width, height, axes, draw) {
  const { xText = String, yText = String } = axes;
  const needsNoRoomForYTicks = axes.yTicks?.length === 0;
  const left = needsNoRoomForYTicks ? MARGIN.right : MARGIN.left;
  const right = width - MARGIN.right;
  const bottom = height - MARGIN.bottom;
  const x = linearScale(axes.x, left, right);
  const y = linearScale(axes.y, bottom, MARGIN.top);

  const yTicks = axes.yTicks ?? roundTicks(axes.y, Y_TICKS);
  const xTicks = axes.xTicks ?? roundTicks(axes.x, width / PIXELS_PER_X_TICK);
  const grid = yTicks.map((value) => [
    svg("line.grid", { x1: left, x2: right, y1: y(value), y2: y(value) }),
    svg("text", { x: left - LABEL_GAP, y: y(value) + 4, "text-anchor": "end" }, yText(value)),
  ]);
  const xLabels = xTicks.map((value) =>
    svg("text", { x: x(value), y: bottom + 16, "text-anchor": "middle" }, xText(value)));
  const xAxis = svg("line.axis", { x1: left, x2: right, y1: bottom, y2: bottom });
  const xTitle = svg("text", { x: (left + width) / 2, y: height - 4, "text-anchor": "middle" }, title);
  // A page is printed without being drawn again, and the view box lets the chart shrink to fit it.
  return svg("svg", { viewBox: `0 0 ${width} ${height}` }, grid, draw(x, y), xLabels, xAxis, xTitle);
}

/** A function that takes `low` to the pixel `from`, and `high` to the pixel `to`. */
function linearScale([low, high], from, to) {
  const span = high - low || 1;
  return (value) => from + ((value - low) / span) * (to - from);
}

/** Up to about `most` values in a range, which are 1, 2 or 5 times a power of ten apart. */
function roundTicks([low, high], most) {
  const leastStep = (high - low || 1) / most;
  const power = 10 ** Math.floor(Math.log10(leastStep));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((candidate) => candidate >= leastStep);
  const ticks = [];
  for (let multiple = Math.ceil(low / step); multiple <= Math.floor(high / step); multiple += 1) {
    ticks.push(Number((multiple * step).toPrecision(10))); // so that 3 * 0.1 reads as 0.3
  }
  return ticks;
}
