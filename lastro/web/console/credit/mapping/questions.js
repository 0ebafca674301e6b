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
const TYPES_WITH_NO_COLUMN = [
  ["Pelo sinal: positivo é pagamento, como num extrato", { tipos: { "+": "pagamento", "-": "compra" } }],
  ["Pelo sinal: positivo é compra, como numa fatura", { tipos: { "+": "compra", "-": "pagamento" } }],
  ...Object.entries(TYPES).map(([type, label]) => [`Todas as linhas: ${label}`, { constantes: { tipo_evento: type } }]),
];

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
function question(label, key, options, { guess, doubt, blank, required = false }) {
  const cleared = keysFor(key, undefined);
  const all = [...(guess?.origem === "nome" ? [] : [[blank, cleared]]), ...options];
  const first = guess ? all.findIndex(([, keys]) => JSON.stringify(keys) === JSON.stringify(keysFor(key, guess.valor))) : 0;
  const control = select(all.map(([text, keys], index) => [keys === cleared ? "" : index, text]), { required });
  control.selectedIndex = first;
  const why = guess?.origem === "modelo" ? `Sugestão do modelo; confira. ${guess.motivo}` : guess?.origem === "conteudo" && guess.motivo;
  return {
    element: field(label, control, doubt?.motivo ?? why),
    isOpen: Boolean(doubt),
    keys: () => (control.selectedIndex === first ? {} : merged(cleared, all[control.selectedIndex][1])),
  };
}

function aboutAColumn(proposal, name) {
  const key = `campos.${name}`;
  const [guess, doubt] = [guessOf(proposal, key), proposal.duvidas.find(({ chave }) => chave === key)];
  const isType = name === "tipo_evento";
  const options = [...proposal.colunas.map((column) => [column, keysFor(key, column)]), ...(isType ? TYPES_WITH_NO_COLUMN : [])];
  const required = ESSENTIAL.includes(name) && Boolean(guess || doubt);
  const blank = required ? "Escolha…" : isType ? "Pelo sinal do valor" : "Nenhuma coluna";
  return { ...question(FIELDS[name], key, options, { guess, doubt, blank, required }), isMinor: !guess && !doubt };
}

function aboutAValue(proposal, key) {
  const [guess, doubt] = [guessOf(proposal, key), proposal.duvidas.find(({ chave }) => chave === key)];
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
  const doubts = proposal.duvidas.filter(({ chave }) => parts(chave)[0] !== "campos");
  const labels = proposal.palpites.filter(({ chave }) => LABELS[parts(chave)[0]] && parts(chave)[1]);
  const keys = new Set([...doubts.filter(({ opcoes }) => opcoes.length), ...labels].map(({ chave }) => chave));
  const columns = Object.keys(FIELDS).filter((name) => name !== CLIENT).map((name) => aboutAColumn(proposal, name));
  const values = [...keys].map((key) => aboutAValue(proposal, key));
  const assumed = proposal.palpites.filter(({ chave }) => !keys.has(chave) && !/^campos\.|_cliente$|^tipo_identificador$/.test(chave));

  const grid = (some) => h("div.fields", some.map(({ element, isOpen }) => h(isOpen ? "div.open" : "div", element)));
  const assumption = ({ chave, valor, motivo }) =>
    h("li", `${SETTINGS[chave] ?? FIELDS[parts(chave)[1]] ?? chave}: `, h("strong", valor), h("span.muted", ` (${motivo})`));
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
