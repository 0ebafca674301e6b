// One run: its seven stages as they go by, and then its reconciliation.

import { get } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { duration, instant, moment, number } from "../core/format.js";
import { poll } from "../core/poll.js";
import { icon } from "../ui/icons.js";
import { badge, button, notice, runLink } from "../ui/parts.js";
import { detail, remote } from "../ui/states.js";
import { hasEnded, SECONDS_BETWEEN_LOOKS } from "./labels.js";
import { reconciliation } from "./reconciliation.js";
import { undo } from "./undo.js";

const STAGES = ["Planejar", "Coletar", "Normalizar", "Classificar", "Montar", "Enviar", "Conciliar"];
const STATES = {
  na_fila: ["Na fila"],
  em_andamento: ["Em andamento", "info"],
  concluida: ["Concluída", "good"],
  com_falhas: ["Com falhas", "warn"],
  falhou: ["Falhou", "bad"],
};

export const stateBadge = (run) => (run.desfeita ? badge("Desfeita") : badge(...STATES[run.estado]));

/** An undone run may have events left, once the later run that had changed them is undone too. */
function mayBeUndone(run) {
  const result = run.resultado;
  return hasEnded(run) && run.fontes.length > 0 && !run.desfaz && !result?.simulacao && (run.total_eventos !== 0 || result?.mudancas_estagio > 0);
}

function stages(run) {
  const isComplete = ["concluida", "com_falhas"].includes(run.estado);
  const current = isComplete ? STAGES.length : (run.etapa?.numero ?? 0) - 1;
  const stage = (name, index) =>
    h(
      `li.${index < current ? "done" : ""}`,
      { "aria-current": index === current && "step" },
      h("span.mark", index < current ? icon("check") : index + 1),
      h("span.name", name),
    );
  return h("ol.stages", { "aria-label": "Etapas" }, STAGES.map(stage));
}

function progress({ numero, linhas, total }) {
  const rows = linhas ? `: ${number(linhas)}${total ? ` de ${number(total)}` : ""} linhas` : "";
  return `Etapa ${numero} de ${STAGES.length}, ${STAGES[numero - 1].toLowerCase()}${rows}`;
}

function draw(run, follow) {
  const when = [moment(run.inicio), run.fim && duration(instant(run.fim) - instant(run.inicio))];
  const about = !hasEnded(run) && run.etapa ? progress(run.etapa) : when.filter(Boolean).join(" · ");
  const takeBack = button([icon("undo"), "Desfazer…"], () => undo(run, follow), "small.at-the-end");
  return h(
    "div.stack",
    h("p.meta", stateBadge(run), h("span", about), runLink(run.url), mayBeUndone(run) && takeBack),
    run.estado !== "falhou" && stages(run),
    run.estado === "falhou" && notice("bad", h("strong", "A execução não chegou ao fim."), detail(run.erro)),
    run.resultado && reconciliation(run.resultado),
    hasEnded(run) && !run.resultado && run.total_eventos != null && h("p", counts(run)),
  );
}

const counts = (run) =>
  `Linhas: ${number(run.total_eventos)}. Atualizadas: ${number(run.atualizados)}. ` +
  `Ignoradas: ${number(run.ignorados)}. Com falha: ${number(run.falhas)}.`;

/** Follows the run until it ends, a look at it fails, or `signal` aborts. `follow` gets its undo. */
export function runView(id, { signal, ended, follow } = {}) {
  const announced = h("p.unseen", { role: "status" });
  let isFollowing = false;

  async function look() {
    const run = await get(`credit/runs/${encodeURIComponent(id)}`).catch((error) => {
      isFollowing = false;
      throw error;
    });
    const words = `Execução: ${STATES[run.estado][0]}`;
    if (announced.textContent !== words) fill(announced, words);
    if (hasEnded(run)) ended?.(run);
    const resumes = !isFollowing && !hasEnded(run);
    isFollowing = !hasEnded(run);
    if (resumes) poll(() => refresh().then(() => isFollowing), SECONDS_BETWEEN_LOOKS, signal);
    return run;
  }

  const { element, refresh } = remote(look, (run) => draw(run, follow));
  refresh();
  return h("div.run", announced, element);
}
