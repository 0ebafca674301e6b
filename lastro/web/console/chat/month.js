// Beside the conversation: the user's month, and the download of their ledger.

import { blob, get } from "../core/api.js";
import { total } from "../core/decimal.js";
import { h } from "../core/dom.js";
import { day, money, monthName, thisMonth } from "../core/format.js";
import { mask } from "../core/masking.js";
import { barList } from "../ui/bars.js";
import { icon } from "../ui/icons.js";
import { button, card, field, save, select, stat } from "../ui/parts.js";
import { attempt, empty, remote } from "../ui/states.js";
import { state } from "./conversation.js";
import { amount } from "./ledger.js";

const LATEST = 5;
const FORMATS = { excel: "CSV para Excel", csv: "CSV", json: "JSON", ofx: "OFX", beancount: "Beancount" };

const sum = (entries) => total(entries.map((entry) => entry.valor));

function byCategory(expenses) {
  const categories = [...new Set(expenses.map((entry) => entry.categoria))];
  const rows = categories.map((label) => {
    const value = sum(expenses.filter((entry) => entry.categoria === label));
    return { label, value, text: money(value) };
  });
  return barList(rows.sort((one, other) => other.value - one.value));
}

function summary(entries) {
  if (!entries.length) return empty("Nenhum lançamento neste mês", "O que você anotar na conversa aparece aqui.");
  const [expenses, income] = ["despesa", "receita"].map((kind) => entries.filter((entry) => entry.tipo === kind));
  const line = (entry) =>
    h("li", h("span.muted", day(entry.data).slice(0, 5)), h("span", mask(entry.descricao)), amount(entry));
  return h(
    "div.stack",
    h("dl.figures", stat("Despesas", money(sum(expenses))), stat("Receitas", money(sum(income)))),
    expenses.length > 0 && h("div.stack.tight", h("h3", "Despesas por categoria"), byCategory(expenses)),
    expenses.some((entry) => entry.parcelas > 1) && h("p.muted.small", "Uma compra parcelada conta inteira na sua data."),
    h("div.stack.tight", h("h3", "Últimos lançamentos"), h("ul.latest", entries.slice(-LATEST).reverse().map(line))),
  );
}

function download() {
  const [format, outcome] = [select(FORMATS), h("div")];
  const start = attempt(outcome, "Preparando o arquivo…", async () => {
    const content = await blob("ledger/export", { userId: state.userId, format: format.value });
    save(content, `lancamentos.${format.value === "excel" ? "csv" : format.value}`);
  });
  const controls = h("div.inline-form", field("Exportar tudo como", format), button([icon("download"), "Baixar"], start));
  return h("div.stack.tight.divided", controls, outcome);
}

export function monthPanel() {
  const { element, refresh } = remote(() => get("ledger/entries", { userId: state.userId, mes: thisMonth() }), summary);
  return { element: card(`Em ${monthName(Date.now())}`, {}, element, download()), refresh };
}
