// The health report's tiles and tables. Its rates are percentages, and its latencies seconds.

import { h } from "../core/dom.js";
import { counted, duration, moment, NONE, number, percent } from "../core/format.js";
import { mask } from "../core/masking.js";
import { phrases } from "../core/words.js";
import { meter } from "../ui/bars.js";
import { badge, stat } from "../ui/parts.js";
import { empty } from "../ui/states.js";
import { table } from "../ui/table.js";
import { summed } from "./hours.js";

const HEALTHY_RATE = 90;
export const FLOWS = { credit: "Crédito", research: "Pesquisa", browser: "Navegador" };
export const SOURCES = { brapi: "Brapi", tavily: "Tavily", serper: "Serper", bcb: "Banco Central" };
const BREAKERS = { fechado: ["Normal", "good"], meio_aberto: ["Em teste", "warn"], aberto: ["Aberto", "bad"] };

const latency = (seconds) => (seconds == null ? NONE : duration(seconds * 1000));
const gauge = (text, share, tone) => h("div.gauge", text, meter([share / 100, tone]));
const rate = (value) => (value == null ? NONE : gauge(percent(value), value, value < HEALTHY_RATE ? "bad" : "accent"));

export function tiles({ serie, filas }) {
  function flow([name, label]) {
    const outcomes = serie.map((hour) => hour.por_fluxo[name]);
    const failures = summed(outcomes, "falhas");
    const all = summed(outcomes, "sucessos") + failures;
    if (!all) return stat(label, NONE, "nenhuma execução");
    const share = (100 * (all - failures)) / all;
    return stat(label, percent(share), `de sucesso em ${counted(all, "execução", "execuções")}`, share < HEALTHY_RATE ? "bad" : "");
  }

  const queue = stat("Na fila agora", number(summed(filas, "em_espera")), `${number(summed(filas, "em_execucao"))} em execução`);
  return h("dl.tiles", Object.entries(FLOWS).map(flow), queue);
}

const quota = ({ usada, limite, alerta }) =>
  gauge(`${number(usada)} de ${number(limite)}`, (100 * usada) / limite, alerta ? "warn" : "accent");

function sourceName({ fonte, pausada_ate, recusas }) {
  const notes = [pausada_ate && `Pausada até ${moment(pausada_ate)}`, ...recusas.map((refusal) => refusal.motivo)];
  return [SOURCES[fonte] ?? fonte, notes.filter(Boolean).map((note) => h("small", note))];
}

export function researchSources({ pesquisa, cache }) {
  function cached({ fonte }) {
    const use = cache.find((each) => each.fonte === fonte);
    return use?.consultas || use?.entradas ? [percent(use.taxa_acerto), h("small", `${number(use.frescas)} de ${number(use.entradas)} frescas`)] : NONE;
  }

  const breaker = ({ disjuntor: { estado, aberto_ate } }) => [
    badge(...BREAKERS[estado]),
    estado === "aberto" && aberto_ate && h("small", `até ${moment(aberto_ate)}`),
  ];
  const columns = [
    ["Fonte", sourceName],
    ["Chamadas", (source) => number(source.chamadas), "figure"],
    ["Sucesso", (source) => rate(source.taxa_sucesso), "figure"],
    ["Latência média", (source) => latency(source.latencia_media), "figure"],
    ["Latência p95", (source) => latency(source.latencia_p95), "figure"],
    ["Cota", ({ cota }) => (cota ? quota(cota) : NONE), "figure"],
    ["Acertos no cache", cached, "figure"],
    ["Disjuntor", breaker, "figure"],
  ];
  return table("Fontes de pesquisa", columns, pesquisa.fontes);
}

export function browserActions({ navegador }) {
  if (!navegador.length) return empty("Nenhuma ação neste período");
  const columns = [
    ["Ação", ({ acao }) => phrases[acao] ?? acao],
    ["Vezes", (action) => number(action.execucoes), "figure"],
    ["Sucesso", (action) => rate(action.taxa_sucesso), "figure"],
    ["Latência média", (action) => latency(action.latencia_media), "figure"],
    ["Latência p95", (action) => latency(action.latencia_p95), "figure"],
  ];
  return table("Ações do navegador", columns, navegador);
}

export function creditSources({ credito }) {
  if (!credito.fontes.length) return empty("Nenhuma fonte foi lida ainda");

  function line({ id_fonte, checkpoint, ultima_falha, pendencias }) {
    const count = Object.values(pendencias).reduce((sum, each) => sum + each, 0);
    return h(
      "li",
      h("strong", id_fonte),
      ultima_falha ? badge("Falhou", "bad") : count ? badge(counted(count, "pendência"), "warn") : badge("Sem pendências", "good"),
      h("span.muted.small", checkpoint ? `Lida até ${moment(checkpoint)}` : "Sem leitura completa", ultima_falha && `. ${mask(ultima_falha)}`),
    );
  }

  return h("ul.rows", credito.fontes.map(line));
}
