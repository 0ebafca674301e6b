// The latest runs.

import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { counted, moment } from "../core/format.js";
import { button, card, openDialog, runLink } from "../ui/parts.js";
import { empty, remote } from "../ui/states.js";
import { runView, stateBadge } from "./run.js";

const LATEST = 20;
const withoutPreviews = (runs) => runs.filter((run) => !(run.desfaz && run.simulacao));

function openRun(run, follow) {
  const visit = new AbortController();
  const dialog = openDialog(`Execução de ${moment(run.inicio)}`, runView(run.id_execucao, { signal: visit.signal, follow }));
  dialog.addEventListener("close", () => visit.abort());
}

function line(run, follow) {
  const facts = [
    run.desfaz && "Reversão",
    run.simulacao && "Simulação",
    run.fontes.join(", "),
    run.total_eventos != null && counted(run.total_eventos, "linha"),
    run.falhas > 0 && counted(run.falhas, "falha"),
  ];
  return h(
    "li",
    button(moment(run.inicio), () => openRun(run, follow), "link"),
    stateBadge(run),
    h("span.muted.small", facts.filter(Boolean).join(" · ")),
    h("span.small", runLink(run.url, "Prefect")),
  );
}

export function runsCard({ startWith, follow }) {
  function draw(itens) {
    if (!itens.length) return empty("Nenhuma execução ainda");
    startWith(itens[0]);
    return h("ul.rows.scrolling", itens.map((run) => line(run, follow)));
  }

  const { element, refresh } = remote(async () => withoutPreviews((await get("credit/runs", { limit: LATEST })).itens), draw);
  return { element: card("Execuções recentes", {}, element), refresh };
}
