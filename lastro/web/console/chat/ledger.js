// The ledger's replies: entries as cards, and what the user is likely to say next.

import { cents } from "../core/decimal.js";
import { h } from "../core/dom.js";
import { day, money, number } from "../core/format.js";
import { mask } from "../core/masking.js";
import { icon } from "../ui/icons.js";
import { badge, button } from "../ui/parts.js";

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

function entryCard(entry, outcome, say) {
  const facts = [
    [entry.categoria, entry.subcategoria].filter(Boolean).join(" › "),
    day(entry.data),
    METHODS[entry.forma_pagamento],
    entry.parcelas > 1 && `${entry.parcelas} parcelas`,
  ];
  const undo = () => say(`desfaz o lançamento de R$ ${number(entry.valor, 2)}`);
  return h(
    "li.entry",
    { "data-id": entry.id },
    h("strong", mask(entry.descricao)),
    amount(entry),
    h("span.muted.small", facts.filter(Boolean).join(" · ")),
    h("div.buttons", button([icon("undo"), "Desfazer"], undo, "small.quiet"), OUTCOMES[outcome] && badge(...OUTCOMES[outcome])),
  );
}

export const ledgerReply = ({ mensagem, lancamentos, resultado }, say) => [
  h("p.lines", mask(mensagem)),
  lancamentos.length > 0 && h("ul.entries", lancamentos.map((entry) => entryCard(entry, resultado, say))),
];

/**
 * An undo names an amount, and the ledger takes the latest entry that has it. So an entry of the last
 * message can be undone, unless a later one has its amount.
 */
function undoable(replies) {
  const last = replies.findLastIndex((reply) => reply.resultado === "registrar");
  const changed = replies.slice(last + 1).flatMap((reply) => reply.lancamentos ?? []);
  const removed = removedIds(replies);
  const live = (replies[last]?.lancamentos ?? [])
    .filter(({ id }) => !removed.has(id))
    .map((entry) => changed.findLast(({ id }) => id === entry.id) ?? entry);
  const has = (entry, amount) => [entry, ...entry.partes].some(({ valor }) => cents(valor) === cents(amount));
  const isFirstFound = (entry) => live.findLast((other) => has(other, entry.valor)) === entry;
  return new Set(replies.at(-1)?.dialogo_ativo ? [] : live.filter(isFirstFound).map(({ id }) => id));
}

const removedIds = (replies) =>
  new Set(replies.flatMap((reply) => (reply.resultado === "desfazer" ? reply.lancamentos.map(({ id }) => id) : [])));

/** Strikes out the cards of what was undone since, and offers the undo on an entry's latest card. */
export function markEntries(log, replies, isBusy) {
  const [removed, offered] = [removedIds(replies), undoable(replies)];
  for (const card of [...log.querySelectorAll(".entry")].reverse()) {
    card.classList.toggle("removed", removed.has(card.dataset.id));
    card.querySelector("button").hidden = !offered.delete(card.dataset.id) || isBusy;
  }
}

/** `[label, message]` pairs for an open question. */
export function quickAnswers({ mensagem }) {
  const listed = LISTED_OPTIONS.exec(mensagem)?.[1].split(/, | ou /);
  const usual = USUAL_ANSWERS.find(([question]) => question.test(mensagem))?.[1];
  return [...(listed ?? usual ?? []).map((text) => [text, text]), ["Cancelar", "esquece"]];
}
