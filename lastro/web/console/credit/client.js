// One client: their position, their balance over time, and the events behind it.

import { get } from "../core/api.js";
import { cents, difference } from "../core/decimal.js";
import { h } from "../core/dom.js";
import { counted, dated, money, NONE, number } from "../core/format.js";
import { mask } from "../core/masking.js";
import { lineChart } from "../ui/line-chart.js";
import { badge, button, openDialog, stat } from "../ui/parts.js";
import { empty, remote } from "../ui/states.js";
import { table } from "../ui/table.js";
import { TYPES } from "./labels.js";
import { asSearched, revealable } from "./reveal.js";

const LATEST = 100;

const isOverTheLimit = ({ saldo, limite }) => limite != null && cents(saldo) > cents(limite);

function position(record) {
  const { saldo, total_pago, limite, moeda, atrasos, renegociacoes } = record;
  const isOver = isOverTheLimit(record);
  const room = () =>
    isOver ? `excedido em ${money(difference(saldo, limite), moeda)}` : `${money(difference(limite, saldo), moeda)} livres`;
  return h(
    "dl.figures",
    stat("Saldo devedor", money(saldo, moeda)),
    stat("Total pago", money(total_pago, moeda)),
    stat("Limite", money(limite, moeda), limite != null && room(), isOver ? "bad" : ""),
    stat("Atrasos", number(atrasos), counted(renegociacoes, "renegociação", "renegociações")),
  );
}

function history({ registro, saldos, eventos }) {
  const written = (value) => money(value, registro.moeda);
  const points = saldos.map(({ dia, saldo }) => [dia, saldo]);
  const kind = (event) => [TYPES[event.tipo] ?? event.tipo, " ", event.situacao !== "confirmado" && badge(event.situacao)];
  const columns = [
    ["Data", (event) => dated(event.data), "nowrap"],
    ["Evento", kind],
    ["Descrição", (event) => mask(event.descricao ?? NONE)],
    ["Fonte", (event) => event.id_fonte],
    ["Valor", (event) => written(event.valor), "figure"],
    ["Efeito no saldo", (event) => (cents(event.efeito) ? written(event.efeito) : NONE), "figure"],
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
  const { element, refresh } = remote(() => get(`credit/records/${record.id}/history`, { limit: LATEST }), history);
  openDialog(["Cliente ", revealable(record.identificador_cliente)], element).classList.add("wide");
  refresh();
}

export const clientLink = (record, search = "") => [
  button(asSearched(record.identificador_cliente, search), () => openClient(record), "link"),
  isOverTheLimit(record) && [" ", badge("Acima do limite", "warn")],
];
