// The portfolio at a glance. Each view draws the same summary.

import { h } from "../core/dom.js";
import { counted, money, number } from "../core/format.js";
import { barList } from "../ui/bars.js";
import { stat } from "../ui/parts.js";
import { empty } from "../ui/states.js";
import { clientLink } from "./client.js";

const NOTHING_YET = { moeda: "BRL", clientes: 0, saldo: 0, total_pago: 0, limite: 0 };

const reaisFirst = (totals) => totals.toSorted((one, other) => (other.moeda === "BRL") - (one.moeda === "BRL"));

export function totals({ totais, pendencias }) {
  const [main = NOTHING_YET, ...others] = reaisFirst(totais);
  const amounts = (key) => [money(main[key], main.moeda), others.map((it) => h("small", money(it[key], it.moeda)))];
  const { rejeitado = 0, retido = 0, nao_entregue = 0, pendente = 0, adiado = 0 } = pendencias;
  const toResolve = rejeitado + retido + nao_entregue;
  const waiting = pendente + adiado > 0 && `mais ${counted(pendente + adiado, "linha")} em espera`;
  return h(
    "dl.tiles",
    stat("Saldo devedor", amounts("saldo"), `${counted(main.clientes, "cliente")} em ${main.moeda}`),
    stat("Total pago", amounts("total_pago"), "desde o início"),
    stat("Limite concedido", amounts("limite"), "soma dos limites atuais"),
    stat("Pendências a resolver", number(toResolve), waiting || (toResolve ? "veja abaixo" : "tudo em dia"), toResolve ? "warn" : ""),
  );
}

export function largestBalances({ totais, maiores_saldos }) {
  const row = (record) => ({ label: clientLink(record), value: record.saldo, text: money(record.saldo, record.moeda) });
  const lists = reaisFirst(totais)
    .map(({ moeda }) => maiores_saldos.filter((record) => record.moeda === moeda && record.saldo > 0))
    .filter((records) => records.length);
  if (!lists.length) return empty("Nenhum saldo em aberto");
  return h("div.stack", lists.map((records) => barList(records.map(row))));
}
