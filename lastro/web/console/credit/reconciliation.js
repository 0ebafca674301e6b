// Where every row of a run went, by source and currency.

import { h } from "../core/dom.js";
import { counted, money, number } from "../core/format.js";
import { mask } from "../core/masking.js";
import { meter } from "../ui/bars.js";
import { notice } from "../ui/parts.js";
import { table } from "../ui/table.js";

const PARTS = [
  ["aplicados", "Aplicados", "accent", "mudaram um registro"],
  ["duplicados", "Duplicados", "faint", "já eram conhecidos"],
  ["ignorados", "Ignorados", "plain", "não mudam nenhum registro"],
  ["pendentes", "Pendentes", "info", "aguardam confirmação"],
  ["adiados", "Adiados", "info", "têm data futura"],
  ["retidos", "Retidos", "warn", "poderiam contar em dobro"],
  ["nao_entregues", "Não entregues", "warn", "não chegaram ao destino"],
  ["rejeitados", "Rejeitados", "bad", "não puderam ser lidos"],
];

function account(source, currency, totals) {
  const rows = PARTS.map(([key, label, tone, meaning]) => ({ label, tone, meaning, ...totals[key] })).filter(
    (row) => row.linhas,
  );
  const columns = [
    ["Resultado", ({ label, tone, meaning }) => [tone && h(`span.swatch.${tone}`), label, " ", h("span.meaning", meaning)]],
    ["Linhas", (row) => number(row.linhas), "figure"],
    ["Valor", (row) => money(row.valor, currency), "figure"],
  ];
  return h(
    "div.stack.tight",
    h("h3", `Conciliação de ${source} `, h("span.muted", currency)),
    meter(...rows.map((row) => [row.linhas / totals.lidos.linhas, row.tone])),
    table(`Conciliação de ${source}`, columns, rows, { footer: { label: "Lidos", ...totals.lidos }, compact: true }),
  );
}

export function reconciliation({ resumo_execucao: summary, conciliacao, fontes_falhadas, avisos }) {
  const accounts = Object.entries(conciliacao).flatMap(([source, currencies]) =>
    Object.entries(currencies).map(([currency, totals]) => totals.lidos.linhas > 0 && account(source, currency, totals)),
  );
  const isUnchanged = !summary.total_eventos && !fontes_falhadas.length;
  return [
    fontes_falhadas.map((it) => notice("bad", h("strong", `A fonte ${it.id_fonte} não foi lida.`), h("p", mask(it.motivo)))),
    isUnchanged && notice("info", "Nada de novo: nenhuma linha precisou ser lida, e nada foi contado em dobro."),
    accounts,
    summary.falhas > 0 && notice("warn", `${counted(summary.falhas, "linha ficou", "linhas ficaram")} em Pendências.`),
    avisos.length > 0 && notice("info", avisos.map((it) => h("p", `${it.id_fonte}: ${mask(it.mensagem)}`))),
  ];
}
