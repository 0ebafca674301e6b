// The ledger's replies: entries as cards, and what the user is likely to say next.

import { h } from "../core/dom.js";
import { day, money, number } from "../core/format.js";
import { mask } from "../core/masking.js";
import { icon } from "../ui/icons.js";
import { badge } from "../ui/parts.js";

const METHODS = {
  pix: "Pix",
  credito: "Crédito",
  debito: "Débito",
  dinheiro: "Dinheiro",
  boleto: "Boleto",
  transferencia: "Transferência",
  vale: "Vale",
};
const OUTCOMES = { registrar: ["Registrado", "good"], corrigir: ["Corrigido", "info"], desfazer: ["Desfeito"] };
const SIGNS = { despesa: "−", receita: "+", transferencia: "" };
const USUAL_ANSWERS = [
  [/Confirma /, ["Sim", "Não"]],
  [/despesa ou uma receita\?/, ["Despesa", "Receita"]],
  [/Em que dia/, ["Hoje", "Ontem"]],
  [/De onde v/, ["Salário", "Vendas", "Freelance", "Reembolso"]],
  [/Em que você gastou|A que se referem|Foi com o quê/, ["Mercado", "Restaurante", "Transporte", "Farmácia"]],
];
const LISTED_OPTIONS = /: ([^:?]+ ou [^:?]+)\?$/;

export const amount = (entry) => h(`span.figure.${entry.tipo}`, SIGNS[entry.tipo] + money(entry.valor));

function entryCard(entry, outcome) {
  const facts = [
    [entry.categoria, entry.subcategoria].filter(Boolean).join(" › "),
    day(entry.data),
    METHODS[entry.forma_pagamento],
    entry.parcelas > 1 && `${entry.parcelas} parcelas`,
  ];
  return h(
    `li.entry.${outcome}`,
    h("strong", mask(entry.descricao)),
    amount(entry),
    h("span.muted.small", facts.filter(Boolean).join(" · ")),
    OUTCOMES[outcome] && badge(...OUTCOMES[outcome]),
  );
}

export const ledgerReply = ({ mensagem, lancamentos, resultado }) => [
  h("p.lines", mask(mensagem)),
  lancamentos.length > 0 && h("ul.entries", lancamentos.map((entry) => entryCard(entry, resultado))),
];

/** `[label, message]` pairs. An undo names the amount, so that it cannot take another session's later entry. */
export function quickAnswers({ resultado, mensagem, lancamentos, dialogo_ativo }) {
  if (dialogo_ativo) {
    const listed = LISTED_OPTIONS.exec(mensagem)?.[1].split(/, | ou /);
    const usual = USUAL_ANSWERS.find(([question]) => question.test(mensagem))?.[1];
    return [...(listed ?? usual ?? []).map((text) => [text, text]), ["Cancelar", "esquece"]];
  }
  if (resultado !== "registrar") return [];
  const undo = ({ valor }) => [
    [icon("undo"), lancamentos.length > 1 ? `Desfazer ${money(valor)}` : "Desfazer"],
    `desfaz o lançamento de R$ ${number(valor, 2)}`,
  ];
  return lancamentos.map(undo);
}
