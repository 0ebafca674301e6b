// The Saúde page.

import { get } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { clock } from "../core/format.js";
import { poll } from "../core/poll.js";
import { card, pageHeader, runLink, select } from "../ui/parts.js";
import { remote } from "../ui/states.js";
import { alertsCard } from "./alerts.js";
import { browserActions, creditSources, researchSources, tiles } from "./figures.js";
import { hoursChart } from "./hours.js";
import { logsCard } from "./logs.js";

const SECONDS_BETWEEN_REPORTS = 10;
const SECONDS_BETWEEN_LOGS = 3;
const PERIODS = { 1: "Última hora", 6: "Últimas 6 horas", 24: "Últimas 24 horas", 168: "Últimos 7 dias" };

export function healthPage() {
  const [alerts, logs, updated] = [alertsCard(), logsCard(), h("p.meta")];
  const period = select(PERIODS, { "aria-label": "Período", onchange: refresh });
  period.value = 24;

  async function load() {
    const { gerado_em, prefect_ui, ...figures } = await get("health", { horas: period.value });
    fill(updated, `Atualizado às ${clock(gerado_em)}`);
    if (!link.firstChild) fill(link, runLink(prefect_ui, "Abrir o Prefect"));
    return figures;
  }

  const link = h("span.small");
  const report = remote(load, (figures) =>
    h(
      "div.page",
      tiles(figures),
      card("Execuções por hora", {}, hoursChart(figures)),
      card("Fontes de pesquisa", {}, researchSources(figures)),
      h("div.columns", card("Ações do navegador", {}, browserActions(figures)), card("Fontes de crédito", {}, creditSources(figures))),
    ),
  );

  function refresh() {
    return Promise.all([report.refresh(), alerts.refresh()]);
  }

  function show(signal) {
    poll(refresh, SECONDS_BETWEEN_REPORTS, signal);
    poll(logs.refresh, SECONDS_BETWEEN_LOGS, signal);
  }

  const header = pageHeader("Saúde", "Como vão os fluxos e as fontes de que eles dependem.", updated, link, period);
  return { element: h("div.page", header, alerts.element, report.element, logs.element), show };
}
