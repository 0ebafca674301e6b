// A table. On a phone each row becomes a block, with its columns' names beside the values.

import { h } from "../core/dom.js";
import { NONE } from "../core/format.js";

/**
 * A column is `[title, row => content, classes]`, and the first one names the row.
 * A `compact` table is narrow enough to stay a table.
 */
export function table(caption, columns, rows, { footer, compact = false } = {}) {
  const cells = (row) =>
    columns.map(([title, content, kind = ""], index) => {
      const shown = content(row);
      if (!index) return h(`th.${kind}`, { role: "rowheader", scope: "row" }, shown);
      return h(`td.${kind}.${shown === NONE ? "blank" : ""}`, { role: "cell", "data-label": title }, h("div", shown));
    });
  const line = (children) => h("tr", { role: "row" }, children);
  const titles = columns.map(([title, , kind = ""]) => h(`th.${kind}`, { scope: "col" }, title));
  return h(
    compact ? "table" : "table.stacking",
    { role: "table" },
    h("caption.unseen", caption),
    h("thead", line(titles)),
    h("tbody", rows.map((row) => line(cells(row)))),
    footer && h("tfoot", line(cells(footer))),
  );
}
