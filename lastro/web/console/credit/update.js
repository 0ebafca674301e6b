// The card where files are dropped, and where the latest run is followed.

import { post } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { mask } from "../core/masking.js";
import { icon } from "../ui/icons.js";
import { card, field } from "../ui/parts.js";
import { attempt } from "../ui/states.js";
import { runView } from "./run.js";

function dropZone(take) {
  const input = h("input.unseen", { type: "file", multiple: true, "aria-label": "Arquivos de eventos", onchange });
  const zone = h(
    "label.drop-zone",
    { ondragover, ondragleave: () => zone.classList.remove("over"), ondrop },
    input,
    icon("upload"),
    h("span", h("strong", "Solte ou escolha arquivos"), h("small", "Com cliente, data, tipo e valor de cada evento, ou com o seu fontes.json")),
  );

  function onchange() {
    take([...input.files]);
    input.value = "";
  }

  function ondragover(event) {
    event.preventDefault();
    zone.classList.add("over");
  }

  function ondrop(event) {
    event.preventDefault();
    zone.classList.remove("over");
    take([...event.dataTransfer.files]);
  }

  return zone;
}

export function updateCard(ended) {
  const source = h("input", { placeholder: "avulso", maxlength: 100, list: "known-sources", autocomplete: "off" });
  const known = h("datalist", { id: "known-sources" });
  const [outcome, place] = [h("div"), h("div.stack.tight.divided")];

  const show = (run, title) => fill(place, h("h3", { tabindex: -1 }, title), runView(run.id_execucao, { ended, follow }));
  let [newest, hasStartedOne] = [null, false];

  function follow(run, title) {
    hasStartedOne = true;
    show(run, title).firstChild.focus();
  }

  /** The newest run is shown until the analyst starts one. */
  function startWith(run) {
    if (!hasStartedOne && run.id_execucao !== newest) show(run, "Última execução");
    newest = run.id_execucao;
  }

  const upload = attempt(outcome, "Enviando…", async (files) => {
    const body = new FormData();
    for (const file of files) body.append("arquivo", file);
    if (source.value.trim()) body.append("fonte", source.value.trim());
    follow(await post("credit/runs", body), mask(files.map((file) => file.name).join(", ")));
  });

  const controls = h(
    "div.upload",
    field("Fonte", source, "Use sempre o mesmo nome para a mesma origem."),
    dropZone((files) => files.length && upload(files)),
    known,
  );
  const suggest = (sources) => fill(known, sources.map(({ id_fonte }) => h("option", { value: id_fonte })));
  return { element: card("Atualizar a carteira", {}, controls, outcome, place), follow, startWith, suggest };
}
