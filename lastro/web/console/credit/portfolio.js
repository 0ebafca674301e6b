// The portfolio at a glance. Each view draws the same summary.

import { h } from "../core/dom.js";
import { counted, money, number } from "../core/format.js";
import { barList } from "../ui/bars.js";
import { button, stat } from "../ui/parts.js";
import { empty } from "../ui/states.js";
import { clientLink } from "./client.js";
import { reaisFirst } from "./labels.js";
import { lateClients } from "./lateness.js";

const NOTHING_YET = { moeda: "BRL", clientes: 0, saldo: 0, total_pago: 0, limite: 0, valor_em_atraso: 0, faixas: [] };

export function totals({ totais, pendencias }, showPending) {
  const [main = NOTHING_YET, ...others] = reaisFirst(totais);
  const amounts = (key) => [money(main[key], main.moeda), others.map((it) => h("small", money(it[key], it.moeda)))];
  const { rejeitado = 0, retido = 0, nao_entregue = 0, pendente = 0, adiado = 0, desfeito = 0 } = pendencias;
  const toResolve = rejeitado + retido + nao_entregue + desfeito;
  const waiting = pendente + adiado > 0 && `${counted(pendente + adiado, "linha")} em espera`;
  const note = toResolve ? button("Ver as pendências", showPending, "link") : waiting || "nada a resolver";
  return h(
    "dl.tiles",
    stat("Saldo devedor", amounts("saldo"), `${counted(main.clientes, "cliente")} em ${main.moeda}`),
    stat("Vencido", amounts("valor_em_atraso"), `${counted(lateClients(main), "cliente")} em atraso`),
    stat("Total pago", amounts("total_pago"), "desde o início"),
    stat("Limite concedido", amounts("limite"), "soma dos limites atuais"),
    stat("Pendências", number(toResolve), note, toResolve ? "warn" : ""),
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
