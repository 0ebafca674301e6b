// The Crédito page.

import { get } from "../core/api.js";
import { h } from "../core/dom.js";
import { poll } from "../core/poll.js";
import { card, goTo, pageHeader } from "../ui/parts.js";
import { remote } from "../ui/states.js";
import { clientsCard } from "./clients.js";
import { latenessCharts } from "./lateness.js";
import { pendingCard } from "./pending.js";
import { largestBalances, totals } from "./portfolio.js";
import { runsCard } from "./runs.js";
import { updateCard } from "./update.js";

const SECONDS_BETWEEN_LOOKS = 30;

export function creditPage() {
  let asking;
  const summary = () => (asking ??= get("credit/summary").finally(() => (asking = null)));
  const update = updateCard(refresh);
  const overview = remote(summary, (data) => {
    update.suggest(data.fontes);
    return totals(data, () => goTo(pending.element));
  });
  const late = remote(summary, (data) => latenessCharts(data, clients.list), { quiet: true });
  const largest = remote(summary, largestBalances);
  const pending = pendingCard((run, title) => (run ? update.follow(run, title) : refresh()));
  const [clients, runs] = [clientsCard(), runsCard(update)];

  function refresh() {
    asking = null;
    return Promise.all([overview, late, largest, pending, clients, runs].map((part) => part.refresh()));
  }

  const element = h(
    "div.page",
    pageHeader("Crédito", "A carteira, suas atualizações e o que falta resolver."),
    overview.element,
    late.element,
    h("div.columns", update.element, h("div.stack.filling", card("Maiores saldos", {}, largest.element), runs.element)),
    pending.element,
    clients.element,
  );
  return { element, show: (signal) => poll(refresh, SECONDS_BETWEEN_LOOKS, signal) };
}
