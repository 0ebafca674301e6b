// What was rejected, held or waits, and the ways out of each.

import { get, post } from "../core/api.js";
import { h } from "../core/dom.js";
import { counted, money, NONE } from "../core/format.js";
import { badge, button, card, select } from "../ui/parts.js";
import { attempt, empty } from "../ui/states.js";
import { table } from "../ui/table.js";
import { placeOf, reason } from "./labels.js";
import { paged } from "./paging.js";
import { discard, fix, redo, release } from "./resolving.js";
import { revealable } from "./reveal.js";

const PAGE = 10;
const KINDS = {
  rejeitado: ["Rejeitado", "bad"],
  retido: ["Retido", "warn"],
  nao_entregue: ["Não entregue", "warn"],
  pendente: ["Pendente", "info"],
  adiado: ["Adiado", "info"],
  desfeito: ["Desfeito"],
};

export function pendingCard(done) {
  const outcome = h("div");
  const replay = attempt(outcome, "Enviando…", async (item) =>
    done(await post("credit/replays", { targets: [item.id] }), `Reprocessamento: ${placeOf(item)}`),
  );
  const actions = (item) =>
    h(
      "div.buttons",
      item.tipo === "rejeitado" && item.registro && button("Corrigir", () => fix(item, done), "small"),
      item.tipo === "retido" && button("Liberar", () => release(item, done), "small"),
      item.tipo === "desfeito" && button("Relançar", () => redo(item, done), "small"),
      ["rejeitado", "nao_entregue"].includes(item.tipo) && button("Reprocessar", () => replay(item), "small.quiet"),
      button("Descartar", () => discard(item, done), "small.quiet"),
    );
  const columns = [
    ["Motivo", (item) => [reason(item), h("small", badge(...KINDS[item.tipo]), " ", placeOf(item))]],
    ["Cliente", (item) => (item.identificador_cliente ? revealable(item.identificador_cliente) : NONE), "nowrap"],
    ["Valor", (item) => (["retido", "desfeito"].includes(item.tipo) ? counted(item.linhas, "linha") : money(item.valor, item.moeda ?? "BRL")), "figure"],
    ["Ações", actions, "controls"],
  ];
  const labels = Object.fromEntries(Object.entries(KINDS).map(([kind, [label]]) => [kind, label]));
  const filter = select({ "": "Todas", ...labels }, { "aria-label": "Filtrar por situação", onchange: () => list.restart() });
  const list = paged(
    (cursor) => get("credit/pending", { kind: filter.value, limit: PAGE, cursor }),
    ({ itens }) =>
      itens.length
        ? table("Pendências", columns, itens)
        : empty("Nenhuma pendência", "Linhas rejeitadas, retidas ou em espera aparecem aqui."),
  );
  return { element: card("Pendências", { actions: filter }, outcome, list.element), refresh: list.refresh };
}
