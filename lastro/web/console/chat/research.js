// A research answer: its figures with their source and age, a chart, the context, and the warnings.

import { h } from "../core/dom.js";
import { age, day, figure, moment } from "../core/format.js";
import { measures, monthly } from "../core/words.js";
import { lineChart } from "../ui/line-chart.js";
import { badge, disclosure, notice, outsideLink, stat } from "../ui/parts.js";
import { table } from "../ui/table.js";

const STATUS = {
  sucesso_completo: ["Resposta completa", "good"],
  sucesso_via_fallback: ["Resposta por fonte alternativa", "warn"],
  falha_parcial: ["Resposta parcial", "warn"],
  falha_total: ["Sem resposta", "bad"],
};
const HEADLINES = ["variacao_periodo", "preco_atual", "variacao_dia", "ultima_taxa", "acumulado_12_meses"];
const VERDICTS = { true: ["good", "confere"], false: ["warn", "não confere"], null: ["info", "não pôde ser verificado"] };

const origin = ({ fonte, idade_segundos }) =>
  fonte?.startsWith("Cache") || !idade_segundos ? fonte : `${fonte}, ${age(idade_segundos)}`;

function written(name, measure) {
  if (!measure) return h("span.muted", "não obtido");
  const direction = name.startsWith("variacao") ? Math.sign(measure.valor) : 0;
  const text = figure(measure.valor, measure.unidade);
  return direction ? h(direction > 0 ? "span.up" : "span.down", direction > 0 && "+", text) : text;
}

function provenance(item, measure) {
  if (!measure) return "";
  const when = measure.data_fonte ? moment(measure.data_fonte) : "sem data na fonte";
  const stated = measure.data_fonte && monthly.includes(item.ticker) ? when.slice(3) : when;
  return [origin(measure), stated].filter(Boolean).join(" · ");
}

function chart(item) {
  const isPrice = item.historico.length > 0;
  const points = isPrice
    ? item.historico.map((bar) => [bar.data, bar.fechamento])
    : item.serie.map((point) => [point.data, point.valor]);
  const names = ["fechamento", "preco_atual", "taxa", "ultima_taxa", "maxima_periodo", "minima_periodo"];
  const unit = names.map((name) => item.medidas[name]?.unidade).find(Boolean) ?? "";
  const title = `${isPrice ? "Fechamento" : "Série"} de ${item.ticker}`;
  return points.length > 1 && lineChart({ title, points, unit, written: (value) => figure(value, unit).trim() });
}

function claim({ texto, confere, variacao_observada: seen }) {
  const [tone, verdict] = VERDICTS[confere];
  return notice(tone, `“${texto}” ${verdict}`, seen != null && ` (observado: ${figure(seen, "%")})`, ".");
}

function asset(item, warnings) {
  const shown = [...new Set([...item.medidas_pedidas, ...HEADLINES.filter((name) => item.medidas[name])])];
  const others = Object.keys(item.medidas).filter((name) => !shown.includes(name));
  const value = (name) => written(name, item.medidas[name]);
  const source = (name) => provenance(item, item.medidas[name]);
  const columns = [["Medida", (name) => measures[name]], ["Valor", value, "figure"], ["Fonte", source, "muted"]];
  const { inicio, fim } = item.periodo ?? {};
  const about = [item.nome, inicio !== fim && `${day(inicio)} a ${day(fim)}`].filter(Boolean).join(" · ");
  return h(
    "div.stack.tight",
    h("h3", item.ticker, " ", h("span.muted", about)),
    h("dl.figures", shown.map((name) => stat(measures[name], value(name), source(name)))),
    item.alegacao && !warnings.some((text) => text.includes(item.alegacao.texto)) && claim(item.alegacao),
    chart(item),
    others.length > 0 && disclosure("Outras medidas", table(`Medidas de ${item.ticker}`, columns, others)),
  );
}

function peers({ pares, medias, fonte_dos_pares }, items) {
  const names = Object.keys(medias);
  const average = (label, key) => [label, (name) => figure(medias[name][key], medias[name].unidade)];
  const rows = [
    ...items.filter((it) => pares.includes(it.ticker)).map((it) => [it.ticker, (n) => written(n, it.medidas[n])]),
    ...(names.length ? [average("Média", "media"), average("Mediana", "mediana")] : []),
  ];
  const columns = names.map((name) => [measures[name], ([, value]) => value(name), "figure"]);
  return h(
    "div.stack.tight",
    h("h3", "Pares do setor ", h("span.muted", fonte_dos_pares)),
    table("Pares do setor", [["Ativo", ([label]) => label], ...columns], rows, { compact: names.length < 3 }),
  );
}

function passage(title, text, part) {
  const source = ({ url, titulo, data }) =>
    h("li", outsideLink(url, titulo || url), " ", h("span.muted", /\/\/([^/]+)/.exec(url)?.[1], data && ` · ${day(data)}`));
  const about = [origin(part), part.sentimento_mercado && `tom ${part.sentimento_mercado}`];
  return h(
    "div.stack.tight",
    h("h3", title, " ", h("span.muted", about.filter(Boolean).join(" · "))),
    h("p.lines", text),
    h("ul.sources", part.fontes_consultadas.map(source)),
  );
}

export function researchReply({ dados, advertencias, erro, sugestao }) {
  const { dados_numericos: numbers, contexto_qualitativo: context, fatos_adicionais: facts } = dados;
  const sector = numbers?.comparacao_setor;
  return [
    erro && notice("bad", h("strong", erro), sugestao && h("p", sugestao)),
    numbers?.itens.filter((item) => !sector?.pares.includes(item.ticker)).map((item) => asset(item, advertencias)),
    sector && peers(sector, numbers.itens),
    context && passage("Contexto", context.resumo, context),
    facts && passage("Fatos", facts.informacao, facts),
    advertencias.length > 0 && notice("warn", advertencias.map((text) => h("p", text))),
  ];
}

export const researchStatus = ({ status, metadados }) => [
  badge(...STATUS[status]),
  status !== "falha_total" && h("span", `Confiabilidade ${metadados.confiabilidade_geral} de 100`),
];
