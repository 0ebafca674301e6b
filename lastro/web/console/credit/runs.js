// The latest runs.

import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { counted, moment } from "../core/format.js";
import { button, card, openDialog, runLink } from "../ui/parts.js";
import { empty, remote } from "../ui/states.js";
import { runView, stateBadge } from "./run.js";

const LATEST = 20;

function openRun(run) {
  const visit = new AbortController();
  const dialog = openDialog(`Execução de ${moment(run.inicio)}`, runView(run.id_execucao, { signal: visit.signal }));
  dialog.addEventListener("close", () => visit.abort());
}

function line(run) {
  const facts = [
    run.fontes.join(", "),
    run.total_eventos != null && counted(run.total_eventos, "linha"),
    run.falhas > 0 && counted(run.falhas, "falha"),
  ];
  return h(
    "li",
    button(moment(run.inicio), () => openRun(run), "link"),
    stateBadge(run),
    h("span.muted.small", facts.filter(Boolean).join(" · ")),
    h("span.small", runLink(run.url, "Prefect")),
  );
}

export function runsCard(heardOfLatest) {
  function draw({ itens }) {
    if (!itens.length) return empty("Nenhuma execução ainda");
    heardOfLatest(itens[0]);
    return h("ul.rows.scrolling", itens.map(line));
  }

  const { element, refresh } = remote(() => get("credit/runs", { limit: LATEST }), draw);
  return { element: card("Execuções recentes", {}, element), refresh };
}
