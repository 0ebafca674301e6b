// One client: their position, their balance over time, and the events behind it.

import { get } from "../core/api.js";
import { cents, difference } from "../core/decimal.js";
import { fill, h } from "../core/dom.js";
import { counted, dated, money, NONE } from "../core/format.js";
import { mask } from "../core/masking.js";
import { lineChart } from "../ui/line-chart.js";
import { badge, button, openDialog, stat } from "../ui/parts.js";
import { empty, remote } from "../ui/states.js";
import { table } from "../ui/table.js";
import { explanationView } from "./explanation.js";
import { effect, eventName } from "./labels.js";
import { daysLate, stageBadge } from "./lateness.js";
import { asSearched, revealable } from "./reveal.js";

const LATEST = 100;

const isOverTheLimit = ({ saldo, limite }) => limite != null && cents(saldo) > cents(limite);

function position(record) {
  const { saldo, total_pago, limite, moeda, atrasos, renegociacoes } = record;
  const isOver = isOverTheLimit(record);
  const room = () =>
    isOver ? `excedido em ${money(difference(saldo, limite), moeda)}` : `${money(difference(limite, saldo), moeda)} livres`;
  const marks = [
    record.dias_atraso > 0 && `${money(record.valor_em_atraso, moeda)} vencidos`,
    atrasos > 0 && counted(atrasos, "atraso informado", "atrasos informados"),
    renegociacoes > 0 && counted(renegociacoes, "renegociação", "renegociações"),
  ];
  return h(
    "dl.figures",
    stat("Saldo devedor", money(saldo, moeda)),
    stat("Total pago", money(total_pago, moeda)),
    stat("Limite", money(limite, moeda), limite != null && room(), isOver ? "bad" : ""),
    stat("Atraso", [daysLate(record), " ", stageBadge(record.estagio)], marks.filter(Boolean).join(" · ")),
  );
}

function history({ registro, saldos, eventos }) {
  const written = (value) => money(value, registro.moeda);
  const points = saldos.map(({ dia, saldo }) => [dia, saldo]);
  const columns = [
    ["Data", (event) => dated(event.data), "nowrap"],
    ["Evento", eventName],
    ["Descrição", (event) => mask(event.descricao ?? NONE)],
    ["Fonte", (event) => event.id_fonte],
    ["Valor", (event) => written(event.valor), "figure"],
    ["Efeito no saldo", (event) => effect(event, registro.moeda), "figure"],
  ];
  return h(
    "div.stack",
    position(registro),
    points.length
      ? lineChart({ title: "Saldo devedor", points, written, unit: registro.moeda, stepped: true })
      : empty("O saldo ainda não se moveu"),
    table("Eventos do cliente", columns, eventos),
    eventos.length === LATEST && h("p.muted.small", `Estes são os ${LATEST} eventos mais recentes.`),
  );
}

function openClient(record) {
  const views = {
    Histórico: remote(() => get(`credit/records/${record.id}/history`, { limit: LATEST }), history),
    "Por que esse saldo?": explanationView(record),
  };
  const place = h("div");
  const switches = Object.entries(views).map(([name, view], index) => button(name, () => show(view, index), "quiet"));

  function show(view, chosen) {
    switches.forEach((each, index) => each.setAttribute("aria-pressed", index === chosen));
    fill(place, view.element);
    view.refresh();
  }

  const title = ["Cliente ", revealable(record.identificador_cliente)];
  openDialog(title, h("div.switches", switches), place).classList.add("wide", "tall");
  show(views.Histórico, 0);
}

export const clientLink = (record, search = "") => [
  button(asSearched(record.identificador_cliente, search), () => openClient(record), "link"),
  isOverTheLimit(record) && [" ", badge("Acima do limite", "warn")],
];
