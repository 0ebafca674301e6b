// The alerts, and their count in the navigation.

import { get } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { moment } from "../core/format.js";
import { mask } from "../core/masking.js";
import { poll } from "../core/poll.js";
import { card, disclosure, notice } from "../ui/parts.js";
import { remote } from "../ui/states.js";
import { FLOWS, SOURCES } from "./figures.js";

const SECONDS_BETWEEN_LOOKS = 30;
const KINDS = {
  falhas: "Muitas falhas",
  cota: "Cota perto do fim",
  disjuntor: "Disjuntor aberto",
  lote_retido: "Lote retido",
  fonte_silenciosa: "Fonte silenciosa",
};
const counter = h("span.counter");

async function load() {
  const alerts = await get("alerts");
  const count = alerts.abertos.length;
  fill(counter, count > 0 && [count, h("span.unseen", count > 1 ? " alertas abertos" : " alerta aberto")]);
  return alerts;
}

/** While the service does not answer, it keeps the last count. */
export function alertBadge() {
  poll(() => load().catch(() => {}), SECONDS_BETWEEN_LOOKS);
  return counter;
}

function alert({ tipo, assunto, mensagem, inicio, fim }) {
  const period = fim ? `De ${moment(inicio)} a ${moment(fim)}` : `Desde ${moment(inicio)}`;
  const names = { falhas: FLOWS, cota: SOURCES, disjuntor: SOURCES }[tipo];
  const title = h("strong", `${KINDS[tipo] ?? tipo}: ${names?.[assunto] ?? assunto}`);
  return notice(fim ? "info" : "warn", title, h("p", mask(mensagem)), h("p.small.muted", period));
}

const draw = ({ abertos, recentes }) =>
  h(
    "div.stack.tight",
    abertos.length ? abertos.map(alert) : notice("good", "Nenhum alerta aberto."),
    recentes.length > 0 && disclosure(`Encerrados (${recentes.length})`, h("div.stack.tight", recentes.map(alert))),
  );

export function alertsCard() {
  const { element, refresh } = remote(load, draw);
  return { element: card("Alertas", {}, element), refresh };
}
