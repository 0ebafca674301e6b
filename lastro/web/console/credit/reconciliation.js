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
  ["retidos", "Retidos", "warn", "aguardam a sua decisão"],
  ["nao_entregues", "Não entregues", "warn", "não chegaram ao destino"],
  ["rejeitados", "Rejeitados", "bad", "não puderam ser lidos"],
];
const UNDONE_PARTS = PARTS.with(0, ["aplicados", "Revertidos", "accent", "voltaram ao que eram"]);

function account({ source, currency, totals }, parts) {
  const rows = parts.map(([key, label, tone, meaning]) => ({ label, tone, meaning, ...totals[key] })).filter(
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

/** Each source and currency that has rows. */
export const accountsOf = ({ conciliacao }) =>
  Object.entries(conciliacao)
    .flatMap(([source, currencies]) => Object.entries(currencies).map(([currency, totals]) => ({ source, currency, totals })))
    .filter(({ totals }) => totals.lidos.linhas > 0);

export function remarks({ fontes_falhadas, mudancas_estagio: changes, avisos, simulacao }) {
  const changed = simulacao ? ["cliente mudaria", "clientes mudariam"] : ["cliente mudou", "clientes mudaram"];
  return [
    fontes_falhadas.map((it) => notice("bad", h("strong", `A fonte ${it.id_fonte} falhou.`), h("p", mask(it.motivo)))),
    changes > 0 && notice("info", `${counted(changes, ...changed)} de estágio.`),
    avisos.length > 0 && notice("info", avisos.map((it) => h("p", `${it.id_fonte}: ${mask(it.mensagem)}`))),
  ];
}

export function reconciliation(result) {
  const { total_eventos: rows, falhas: failed } = result.resumo_execucao;
  const isUnchanged = !rows && !result.fontes_falhadas.length && !result.desfaz;
  return [
    result.simulacao && notice("info", "Foi uma simulação: nada foi gravado nem enviado."),
    isUnchanged && notice("info", "Nada de novo: nenhuma linha precisou ser lida, e nada foi contado em dobro."),
    accountsOf(result).map((each) => account(each, result.desfaz ? UNDONE_PARTS : PARTS)),
    failed > 0 && !result.simulacao && notice("warn", `${counted(failed, "linha ficou", "linhas ficaram")} em Pendências.`),
    remarks(result),
  ];
}
