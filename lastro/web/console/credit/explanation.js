// Why a balance is what it is: each version of each event, with its rule, its origin and the receiver's reply.

import { get } from "../core/api.js";
import { form, h } from "../core/dom.js";
import { counted, dated, moment, money, NONE } from "../core/format.js";
import { mask } from "../core/masking.js";
import { badge, button, field, stat } from "../ui/parts.js";
import { empty, remote } from "../ui/states.js";
import { table } from "../ui/table.js";
import { effect, eventName, placeOf } from "./labels.js";
import { daysLate, stageBadge } from "./lateness.js";

const [USUAL, MOST] = [200, 1000];
const DELIVERIES = {
  na_fila: ["Na fila", "info"],
  entregue: ["Entregue", "good"],
  recusada: ["Recusada", "bad"],
  sem_resposta: ["Sem resposta", "warn"],
  descartada: ["Descartada"],
};

function delivery({ entrega }) {
  if (!entrega) return NONE;
  const { estado, codigo_resposta: code, mensagem_resposta: message, id_registro_credito_resultante: id, tentativas } = entrega;
  const facts = [code && !message?.includes(code) && `HTTP ${code}`, message, id && `registro ${id}`, tentativas > 1 && counted(tentativas, "tentativa")];
  return [badge(...DELIVERIES[estado]), h("small", mask(facts.filter(Boolean).join(" · ")))];
}

/** The receiver's column is left out where nothing was owed to one. */
function section(title, columns, rows) {
  const all = rows.some((row) => row.entrega) ? [...columns, ["Sistema de crédito", delivery, "long"]] : columns;
  return rows.length > 0 && h("div.stack.tight", h("h3", title), table(title, all, rows));
}

function steps({ eventos, moeda }) {
  const about = (step) => [step.descricao, step.contrato && `contrato ${step.contrato}`, step.referencia && `ref. ${step.referencia}`];
  const what = (step) => [
    eventName(step),
    ` de ${money(step.valor, moeda)} `,
    step.versao > 1 && badge(`versão ${step.versao}`),
    h("small", mask(about(step).filter(Boolean).join(" · "))),
  ];
  const columns = [
    ["Data", (step) => dated(step.data), "nowrap"],
    ["Evento", what, "long"],
    ["Regra", (step) => h("span.small", step.regra), "long"],
    ["Origem", (step) => [h("span.small", placeOf({ ...step, id_fonte: null })), h("small", `${step.id_fonte}, em ${moment(step.lancado_em)}`)], "long"],
    ["Efeito", (step) => effect(step, moeda), "figure"],
    ["Saldo", (step) => h("strong", money(step.saldo, moeda)), "figure"],
  ];
  return section("Evento a evento, do mais recente ao mais antigo", columns, eventos.toReversed());
}

function explained(record, at, more) {
  const written = (value) => money(value, record.moeda);
  const unpaid = [
    ["Vencimento", (it) => dated(it.vencimento)],
    ["Contrato", (it) => mask(it.contrato ?? NONE)],
    ["Valor", (it) => written(it.valor), "figure"],
    ["Em aberto", (it) => written(it.em_aberto), "figure"],
    ["Atraso", (it) => counted(it.dias_atraso, "dia"), "figure"],
  ];
  const changes = [
    ["Em", (it) => dated(it.em)],
    ["Mudança", (it) => [stageBadge(it.de), " para ", stageBadge(it.para)]],
    ["Atraso", daysLate, "figure"],
    ["Vencido", (it) => written(it.valor_em_atraso), "figure"],
  ];
  const earlier = `Antes destes, ${counted(record.omitidos, "lançamento soma", "lançamentos somam")} ${written(record.saldo_anterior)}.`;
  return h(
    "div.stack",
    h(
      "dl.figures",
      stat("Saldo devedor", written(record.saldo), at ? `em ${moment(at)}` : "com todos os eventos"),
      stat("Total pago", written(record.total_pago)),
      stat("Atraso", [daysLate(record), " ", stageBadge(record.estagio)], `em ${moment(record.atraso_em)}`),
      stat("Vencido", written(record.valor_em_atraso)),
    ),
    steps(record) || empty("Nenhum evento até essa data"),
    record.omitidos > 0 && h("p.meta", earlier, more),
    section("Parcelas em aberto", unpaid, record.parcelas_em_aberto),
    section("Mudanças de estágio", changes, record.mudancas_estagio),
  );
}

export function explanationView({ id, moeda }) {
  const [date, time] = [h("input", { type: "date", max: "9999-12-31" }), h("input", { type: "time" })];
  let [at, limit] = [null, USUAL];

  function draw({ em, registros }) {
    const record = registros.find((each) => each.moeda === moeda);
    const more = limit < MOST ? button("Mostrar mais", () => look(MOST), "small") : "Escolha uma data anterior para vê-los.";
    return record ? explained(record, em, more) : empty("Nenhum evento até essa data");
  }

  function look(wanted) {
    limit = wanted;
    refresh();
  }

  function submit() {
    at = date.value && time.value ? `${date.value}T${time.value}:59` : date.value;
    look(USUAL);
  }

  time.oninput = () => (date.required = Boolean(time.value));
  const { element, refresh } = remote(() => get(`credit/records/${id}/explanation`, { at, limit }), draw);
  const controls = form("form.as-of", submit, field("Como estava em", date), field("Hora (opcional)", time), h("button.button", "Ver"));
  return { element: h("div.stack", controls, element), refresh };
}
