// Undoing a run. A dry run comes first, and the analyst confirms what it says would be reversed.

import { get, post } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { counted, moment, money, number } from "../core/format.js";
import { poll } from "../core/poll.js";
import { button, notice, openDialog } from "../ui/parts.js";
import { attempt, detail } from "../ui/states.js";
import { table } from "../ui/table.js";
import { hasEnded, SECONDS_BETWEEN_LOOKS } from "./labels.js";
import { accountsOf, remarks } from "./reconciliation.js";

async function rehearse(path, signal) {
  let run = await post(`${path}?dry_run=true`, {});
  await poll(async () => !hasEnded((run = await get(`credit/runs/${run.id_execucao}`))), SECONDS_BETWEEN_LOOKS, signal);
  return run;
}

function preview(result, confirm) {
  const rows = accountsOf(result);
  const count = rows.reduce((sum, row) => sum + row.totals.lidos.linhas, 0);
  const columns = [
    ["Fonte", (row) => row.source],
    ["Eventos", (row) => number(row.totals.lidos.linhas), "figure"],
    ["Soma dos valores", (row) => money(row.totals.lidos.valor, row.currency), "figure"],
  ];
  if (result.fontes_falhadas.length) return remarks(result);
  if (!count && !result.mudancas_estagio) return [notice("info", "Não há o que reverter nessa execução."), remarks(result)];
  return [
    count > 0 && notice("warn", h("strong", `${counted(count, "evento será revertido", "eventos serão revertidos")}.`)),
    count > 0 && table("O que será revertido", columns, rows, { compact: true }),
    remarks(result),
    h("p", "Cada evento volta ao que era antes dessa execução, e o sistema de crédito, se houver, recebe os estornos."),
    h("p.muted.small", "Enviar o mesmo arquivo de novo não os traz de volta. Para isso, use Relançar, em Pendências."),
    confirm,
  ];
}

/** Calls `done(run, title)` with the undo that it started. */
export function undo(run, done) {
  const path = `credit/runs/${encodeURIComponent(run.id_execucao)}/undo`;
  const [place, outcome, visit] = [h("div.stack"), h("div"), new AbortController()];
  const dialog = openDialog(`Desfazer a execução de ${moment(run.inicio)}`, place, outcome);
  dialog.addEventListener("close", () => visit.abort());

  const confirm = attempt(outcome, "Enviando…", async () => {
    const started = await post(path, {});
    for (const open of document.querySelectorAll("dialog")) open.close();
    done(started, `Reversão da execução de ${moment(run.inicio)}`);
  });
  const buttons = h("div.buttons", button("Cancelar", () => dialog.close()), button("Desfazer a execução", confirm, "danger"));

  attempt(outcome, "Conferindo o que seria revertido…", async () => {
    const { resultado, erro } = await rehearse(path, visit.signal);
    fill(place, resultado ? preview(resultado, buttons) : notice("bad", h("strong", "A conferência falhou."), detail(erro)));
  })();
}
