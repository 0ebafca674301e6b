// A value over time. The pointer or the arrow keys pick a point, and a table has them all.

import { fill, h, svg } from "../core/dom.js";
import { day, instant } from "../core/format.js";
import { frame, valueAxis } from "./axes.js";
import { disclosure } from "./parts.js";
import { table } from "./table.js";

const HEIGHT = 210;
const PIXELS_PER_DATE = 130;
const A_DAY = 86_400_000;
const MOVES = { ArrowLeft: -1, ArrowRight: 1, PageUp: -10, PageDown: 10, Home: -Infinity, End: Infinity };

function dateLabels(times, x, { left, right }) {
  const days = Math.round((times.at(-1) - times[0]) / A_DAY);
  const count = Math.max(1, Math.floor((right - left) / PIXELS_PER_DATE));
  const spread = Array.from({ length: count + 1 }, (_, n) => times[0] + Math.round((days * n) / count) * A_DAY);
  return [...new Set(spread)].map((time) => {
    const anchor = x(time) - left < 30 ? "start" : right - x(time) < 30 ? "end" : "middle";
    return svg("text", { x: x(time), y: HEIGHT - 5, "text-anchor": anchor }, day(time));
  });
}

function valuesTable(title, points, written) {
  const columns = [["Data", ([when]) => day(when)], ["Valor", ([, value]) => written(value), "figure"]];
  const place = h("div.scrolling", { tabindex: 0, role: "group", "aria-label": `${title}, em tabela` });
  const details = disclosure("Ver os valores em tabela", place);
  details.ontoggle = () => fill(place, table(title, columns, points, { compact: true }));
  return details;
}

/** `points` are `[date, exact value]`, oldest first. A `stepped` value holds until the next, and starts at zero. */
export function lineChart({ title, points, written, unit, stepped = false }) {
  const times = points.map(([when]) => instant(when).getTime());
  const values = points.map(([, value]) => Number(value));
  const said = ([when, value]) => `${written(value)} em ${day(when)}`;
  const [guide, dot] = [svg("line.guide"), svg("circle.dot", { r: 4 })];
  const readout = h("span.readout");
  let [chosen, xs, ys] = [points.length - 1, [], []];

  function choose(index) {
    chosen = Math.min(Math.max(index, 0), points.length - 1);
    fill(readout, h("strong", written(points[chosen][1])), ` em ${day(points[chosen][0])}`);
    for (const name of ["x1", "x2"]) guide.setAttribute(name, xs[chosen]);
    dot.setAttribute("cx", xs[chosen]);
    dot.setAttribute("cy", ys[chosen]);
  }

  function draw(width) {
    const axis = valueAxis(stepped ? [0, ...values] : values, width, HEIGHT, { unit });
    const span = times.at(-1) - times[0];
    const x = (time) => axis.left + (span ? (time - times[0]) / span : 0.5) * (axis.right - axis.left);
    [xs, ys] = [times.map(x), values.map(axis.y)];
    const line = `M${xs[0]} ${ys[0]}${xs.map((at, n) => (stepped ? `H${at}V${ys[n]}` : `L${at} ${ys[n]}`)).join("")}`;
    guide.setAttribute("y1", axis.top);
    guide.setAttribute("y2", axis.bottom);
    choose(chosen);
    const area = svg("path.area", { d: `${line}V${stepped ? axis.y(0) : axis.bottom}H${xs[0]}z` });
    return [axis.grid, dateLabels(times, x, axis), area, svg("path.line", { d: line }), guide, dot];
  }

  function onpointermove(event) {
    const at = event.clientX - event.currentTarget.getBoundingClientRect().left;
    choose(xs.reduce((best, x, index) => (Math.abs(x - at) <= Math.abs(xs[best] - at) ? index : best), 0));
  }

  function onkeydown(event) {
    if (!(event.key in MOVES)) return;
    event.preventDefault();
    readout.setAttribute("aria-live", "polite");
    choose(chosen + MOVES[event.key]);
  }

  const plot = frame(HEIGHT, `${title}: de ${said(points[0])} a ${said(points.at(-1))}.`, draw, {
    tabindex: 0,
    role: "group",
    "aria-label": "Gráfico. As setas percorrem as datas.",
    onpointermove,
    onpointerleave: () => choose(Infinity),
    onkeydown,
  });
  return h("figure.chart", h("figcaption", h("span", title), readout), plot, valuesTable(title, points, written));
}
