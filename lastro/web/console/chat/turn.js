// One message and its reply, drawn as it arrives.

import { fill, h } from "../core/dom.js";
import { mask } from "../core/masking.js";
import { runLink } from "../ui/parts.js";
import { failure, working } from "../ui/states.js";
import { browserReply, browserStatus, step } from "./browser.js";
import { ledgerReply } from "./ledger.js";
import { researchReply, researchStatus } from "./research.js";

const FLOWS = {
  ledger: { name: "Lançamentos", body: ledgerReply },
  research: { name: "Pesquisa", body: researchReply, status: researchStatus },
  browser: { name: "Navegador", body: browserReply, status: browserStatus },
};

export function turnView(turn, { retry, say }) {
  const [steps, body, footer] = [h("ol.steps"), h("div.stack"), h("footer.meta")];
  const asked = h("p.asked.lines", h("span.unseen", "Você: "), mask(turn.message.query_original));
  let drawn = [];

  function drawSteps(results) {
    const texts = results.map((result) => JSON.stringify(result));
    if (drawn.some((text, index) => text !== texts[index])) fill(steps);
    const count = steps.children.length;
    steps.append(...results.slice(count).map((result, index) => step(result, count + index + 1)));
    drawn = texts;
  }

  function update() {
    const { reply, error } = turn;
    const flow = FLOWS[reply?.fluxo];
    drawSteps(reply?.results ?? turn.steps);
    fill(body, flow ? flow.body(reply, say) : error ? failure(error, retry) : working("Trabalhando…"));
    fill(footer, flow && h("span", flow.name), flow?.status?.(reply), runLink(turn.url));
  }

  update();
  return { element: h("article.turn", asked, h("div.reply", steps, body, footer)), update };
}
