// A proposal's guesses and doubts as fields, and the source that their answers make.

import { h } from "../../core/dom.js";
import { disclosure, field, notice, select } from "../../ui/parts.js";
import { FIELDS, TYPES } from "../labels.js";
import { CLIENT, guessOf } from "./owner.js";

const ESSENTIAL = ["data_evento", "tipo_evento", "valor_evento"];
const SKIP = { ignorar: "Ignorar essas linhas" };
const LABELS = {
  tipos: { ...TYPES, ...SKIP },
  status: { confirmado: "Confirmado", pendente: "Pendente", cancelado: "Cancelado", ...SKIP },
};
const SETTINGS = {
  formato_data: "Formato da data",
  separador_decimal: "Separador decimal",
  timezone: "Fuso horário",
  tipo_identificador: "Identificação do cliente",
};
const DATE_PARTS = { "%d": "dia", "%m": "mês", "%y": "ano", "%Y": "ano" };
const constants = (name, labels) =>
  Object.entries(labels).map(([value, label]) => [`Todas as linhas: ${label}`, { constantes: { [name]: value } }]);
const WITH_NO_COLUMN = {
  tipo_evento: [
    ["Positivo é pagamento, como num extrato", { tipos: { "+": "pagamento", "-": "compra" } }],
    ["Positivo é compra, como numa fatura", { tipos: { "+": "compra", "-": "pagamento" } }],
    ...constants("tipo_evento", TYPES),
  ],
  moeda: constants("moeda", { USD: "dólar", EUR: "euro" }),
};
const ASKED_ELSEWHERE = /^campos\.|_cliente$|^(tipo_identificador|id_fonte|tipos)$/;

/** The service's advice is about a document's keys, and here there is a field for it. */
const plain = (text) =>
  text
    .replace(/diga em tipos o que cada sinal.*/s, "escolha o que o sinal significa")
    .replace(/, ou use constantes$/, "")
    .replace("use constantes.moeda", "veja Outros campos");

const doubtOf = (proposal, key) => proposal.duvidas.find(({ chave }) => chave === key);

const parts = (key) => /^([^.]*)\.?(.*)$/s.exec(key).slice(1);

/** `keys` over the source's own, one level deep. What is undefined leaves the JSON. */
export const merged = (source, keys) => ({
  ...source,
  ...Object.fromEntries(
    Object.entries(keys).map(([name, value]) => [name, typeof value === "object" ? { ...source[name], ...value } : value]),
  ),
});

function keysFor(key, value) {
  const [group, name] = parts(key);
  return { [group]: name ? { [name]: value } : value };
}

/** An option is `[label, keys]`. The proposal's own answer changes nothing, so what it reads by name stays so. */
function question(label, key, options, { guess, doubt, blank, hint, required = false }) {
  const cleared = keysFor(key, undefined);
  const all = [...(guess?.origem === "nome" ? [] : [[blank, cleared]]), ...options];
  const first = guess ? all.findIndex(([, keys]) => JSON.stringify(keys) === JSON.stringify(keysFor(key, guess.valor))) : 0;
  const control = select(all.map(([text, keys], index) => [keys === cleared ? "" : index, text]), { required });
  control.selectedIndex = first;
  const why = guess?.origem === "modelo" ? `Sugestão do modelo; confira. ${guess.motivo}` : guess?.origem === "conteudo" && guess.motivo;
  return {
    element: field(label, control, doubt ? (guess?.origem === "nome" ? doubt.motivo : plain(doubt.motivo)) : why || hint),
    isOpen: Boolean(doubt),
    keys: () => (control.selectedIndex === first ? {} : merged(cleared, all[control.selectedIndex][1])),
  };
}

function aboutAColumn(proposal, name) {
  const key = `campos.${name}`;
  const isType = name === "tipo_evento";
  const bySign = isType && guessOf(proposal, "tipos");
  const [guess, doubt] = [guessOf(proposal, key), doubtOf(proposal, key) ?? (isType ? doubtOf(proposal, "tipos") : undefined)];
  const forgotten = name === "data_evento" ? { formato_data: undefined } : {}; // it was another column's
  const columns = proposal.colunas.map((column) => [column, { ...keysFor(key, column), ...forgotten }]);
  const required = ESSENTIAL.includes(name) && Boolean(guess || doubt) && !bySign;
  const blank = required ? "Escolha…" : isType ? "Pelo sinal do valor" : "Nenhuma coluna";
  const about = { guess, doubt, blank, required, hint: bySign?.motivo };
  // Labels that are read by their column's name win over the signs.
  const others = (WITH_NO_COLUMN[name] ?? []).filter(([, keys]) => !(keys.tipos && guess?.origem === "nome"));
  return { ...question(FIELDS[name], key, [...columns, ...others], about), isMinor: !(guess || doubt || bySign) };
}

function aboutAValue(proposal, key) {
  const [guess, doubt] = [guessOf(proposal, key), doubtOf(proposal, key)];
  const [group, name] = parts(key);
  if (LABELS[group] && name) {
    const options = Object.entries(LABELS[group]).map(([value, label]) => [label, keysFor(key, value)]);
    return question(`“${name}” significa`, key, options, { guess, doubt, blank: "Decidir depois" });
  }
  const options = doubt.opcoes.map((value) => [value.replace(/%./g, (part) => DATE_PARTS[part] ?? part), keysFor(key, value)]);
  return question(SETTINGS[key] ?? key, key, options, { doubt, blank: "Escolha…", required: true });
}

/** `answered(source)` gives the source with the analyst's answers. */
export function questions(proposal) {
  const doubts = proposal.duvidas.filter(({ chave }) => parts(chave)[0] !== "campos" && chave !== "tipos");
  const labels = proposal.palpites.filter(({ chave }) => LABELS[parts(chave)[0]] && parts(chave)[1]);
  const keys = new Set([...doubts.filter(({ opcoes }) => opcoes.length), ...labels].map(({ chave }) => chave));
  const columns = Object.keys(FIELDS).filter((name) => name !== CLIENT).map((name) => aboutAColumn(proposal, name));
  const values = [...keys].map((key) => aboutAValue(proposal, key));
  const assumed = proposal.palpites.filter(({ chave }) => !keys.has(chave) && !ASKED_ELSEWHERE.test(chave));

  const grid = (some) => h("div.fields", some.map(({ element, isOpen }) => h(isOpen ? "div.open" : "div", element)));
  const assumption = ({ chave, valor, motivo }) =>
    h("li", `${SETTINGS[chave] ?? FIELDS[parts(chave)[1]] ?? chave}: `, h("strong", valor), h("span.muted", ` (${plain(motivo)})`));
  return {
    element: [
      doubts.filter(({ opcoes }) => !opcoes.length).map(({ motivo }) => notice("warn", motivo)),
      h("h3", "A coluna de cada campo"),
      grid(columns.filter(({ isMinor }) => !isMinor)),
      disclosure("Outros campos", grid(columns.filter(({ isMinor }) => isMinor))),
      values.length > 0 && [h("h3", "O que os valores significam"), grid(values)],
      assumed.length > 0 && h("ul.small", assumed.map(assumption)),
    ],
    answered: (source) => [...columns, ...values].reduce((made, { keys }) => merged(made, keys()), source),
  };
}
