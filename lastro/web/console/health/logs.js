// The flows' log lines, as they come.

import { get } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { clock, moment } from "../core/format.js";
import { mask } from "../core/masking.js";
import { button, card, runLink, select } from "../ui/parts.js";
import { empty, failure, working } from "../ui/states.js";

const LINES_KEPT = 300;
const ROUTINE = /^(Beginning (sub)?flow run |Finished in state (Completed|Cached)\()/;
const LEVELS = { DEBUG: "depuração", INFO: "info", WARNING: "aviso", ERROR: "erro", CRITICAL: "crítico" };

const row = ({ momento, nivel, fluxo, mensagem, url }) =>
  h(
    `li.${ROUTINE.test(mensagem) ? "debug" : nivel.toLowerCase()}`,
    h("time", { datetime: momento, title: moment(momento) }, clock(momento)),
    h("span.level", LEVELS[nivel]),
    runLink(url, fluxo),
    h("span.lines", mask(mensagem)),
  );

export function logsCard() {
  const list = h("ol.logs", { tabindex: 0, "data-shows": "usual", "aria-label": "Linhas de log" });
  const status = h("div", working());
  const rows = new Map();
  let [after, isPaused, lastFailure] = [null, false, null];

  function add(lines) {
    const follows = list.scrollHeight - list.scrollTop - list.clientHeight < 40;
    for (const line of lines) if (!rows.has(line.id)) rows.set(line.id, list.appendChild(row(line)));
    for (const id of [...rows.keys()].slice(0, -LINES_KEPT)) {
      rows.get(id).remove();
      rows.delete(id);
    }
    if (follows) list.scrollTop = list.scrollHeight;
  }

  async function refresh() {
    if (isPaused) return;
    try {
      const { linhas, proximo } = await get("logs", { after });
      add(linhas);
      [after, lastFailure] = [proximo, null];
      fill(status, !rows.size && empty("Nenhuma linha ainda", "As mensagens dos fluxos aparecem aqui enquanto eles executam."));
    } catch (error) {
      if (error.status !== lastFailure) fill(status, failure(error, refresh));
      lastFailure = error.status;
    }
  }

  const pause = button("Pausar", () => fill(pause, (isPaused = !isPaused) ? "Retomar" : "Pausar"));
  const levels = { usual: "Sem a rotina", problems: "Avisos e erros", all: "Todas as linhas" };
  const filter = select(levels, { "aria-label": "Nível", onchange: () => (list.dataset.shows = filter.value) });
  return { element: card("Logs ao vivo", { actions: [filter, pause] }, status, list), refresh };
}
