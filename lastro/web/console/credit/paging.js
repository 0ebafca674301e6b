// A list that the API gives a page at a time.

import { h } from "../core/dom.js";
import { button } from "../ui/parts.js";
import { remote } from "../ui/states.js";

/** `load(cursor)` gives `itens` and `proximo`. `refresh` reads this page again, and `restart` the first. */
export function paged(load, draw) {
  let cursors = [];
  let next = null;

  function turnTo(wanted) {
    [cursors, next] = [wanted, null];
    return refresh();
  }

  /** A cursor differs at each reading, so it stays out of what decides a redrawing. */
  async function loadOrStepBack() {
    const asked = cursors;
    const { proximo, ...page } = await load(asked.at(-1));
    if (!page.itens.length && asked.pop()) return loadOrStepBack();
    if (asked === cursors) next = proximo;
    return { page, number: asked.length + 1, isLast: !proximo };
  }

  const pager = (number, isLast) =>
    h(
      "div.pager",
      h("span.muted", `Página ${number}`),
      button("Anterior", () => turnTo(cursors.slice(0, -1)), "small", { disabled: number === 1 }),
      button("Próxima", () => next && turnTo([...cursors, next]), "small", { disabled: isLast }),
    );
  const { element, refresh } = remote(loadOrStepBack, ({ page, number, isLast }) => [
    draw(page),
    (number > 1 || !isLast) && pager(number, isLast),
  ]);
  return { element, refresh, restart: () => turnTo([]) };
}
