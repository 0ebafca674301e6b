// What the charts share: their frame, which is redrawn at its real width, and the axis of values.

import { fill, h, svg } from "../core/dom.js";

const TICKS = 4;
const CHARACTER_WIDTH = 6.6;
const compact = new Intl.NumberFormat("pt-BR", { notation: "compact", maximumSignificantDigits: 6 });

function roundTicks(low, high, smallestStep) {
  const margin = low === high ? Math.abs(low) / 50 || 1 : 0;
  [low, high] = [low ? low - margin : 0, high + margin];
  const rough = Math.max((high - low) / TICKS, smallestStep);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = [1, 2, 5, 10].find((factor) => factor * power >= rough) * power;
  const first = Math.floor(low / step);
  return Array.from({ length: Math.ceil(high / step) - first + 1 }, (_, index) => (first + index) * step);
}

/** The grid for these values, the plot's edges, and `y(value)`. */
export function valueAxis(values, width, height, { unit = "", smallestStep = 0 } = {}) {
  const ticks = roundTicks(Math.min(...values), Math.max(...values), smallestStep);
  const labels = ticks.map((tick) => compact.format(tick).replace("-", "−"));
  const left = Math.max(...labels.map((label) => label.length)) * CHARACTER_WIDTH + 12;
  const [right, top, bottom] = [width - 8, 26, height - 24];
  const y = (value) => bottom - ((value - ticks[0]) / (ticks.at(-1) - ticks[0])) * (bottom - top);
  const grid = ticks.map((tick, index) => [
    svg(tick ? "line.grid" : "line.grid.zero", { x1: left, x2: right, y1: y(tick), y2: y(tick) }),
    svg("text", { x: left - 8, y: y(tick) + 4, "text-anchor": "end" }, labels[index]),
  ]);
  return { grid: [grid, svg("text", { x: 0, y: 11 }, unit)], left, right, top, bottom, y };
}

/** `draw(width)` gives the SVG's content. */
export function frame(height, description, draw, attributes = {}) {
  const picture = svg("svg", { height, width: "100%", role: "img", "aria-label": description });
  const holder = h("div.plot", attributes, picture);
  new ResizeObserver(([{ contentRect }]) => contentRect.width && fill(picture, draw(contentRect.width))).observe(holder);
  return holder;
}
