// Bars whose values are written beside them, so the drawing itself needs no alternative.

import { h, svg } from "../core/dom.js";

/** One bar of `[share from 0 to 1, tone]` segments. */
export function meter(...segments) {
  let start = 0;
  const rectangles = segments.map(([share, tone]) => {
    const width = Math.min(Math.max(share || 0, 0), 1) * 100;
    start += width;
    return svg(`rect.${tone}`, { x: `${start - width}%`, width: `${width}%`, height: "100%" });
  });
  return svg("svg.meter", { "aria-hidden": "true" }, rectangles);
}

/** A row has a `label`, a `value` to draw, a `text` to read, and perhaps a `tone`. */
export function barList(rows) {
  const largest = Math.max(...rows.map((row) => Math.abs(row.value)));
  const item = ({ label, value, text, tone = "accent" }) =>
    h("li", h("span", label), h("span.figure", text), meter([Math.abs(value) / largest, tone]));
  return h("ul.bars", rows.map(item));
}
