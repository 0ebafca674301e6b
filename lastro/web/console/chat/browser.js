// A browser command: each step's verdict, evidence and screenshot.

import { blob } from "../core/api.js";
import { fill, h } from "../core/dom.js";
import { duration } from "../core/format.js";
import { mask } from "../core/masking.js";
import { phrases } from "../core/words.js";
import { icon } from "../ui/icons.js";
import { badge, button, disclosure, openDialog } from "../ui/parts.js";
import { failure, working } from "../ui/states.js";

const STATUS = { verified: ["Verificado", "good"], unverified: ["Não confirmado", "warn"], failed: ["Falhou", "bad"] };
const DRAWN_ELSEWHERE = /^(\d+\. [✓✗] |   - |Captura de tela: |Screenshot: )/;
const OPENS_A_PAGE = /_(NAVIGATE|BACK|SWITCH_TAB)$/;
const pictures = new Map();

const said = ({ code, values }) => (phrases[code] ?? code).replace(/\{(\w+)\}/g, (_, name) => values[name] ?? "");

async function picture(path) {
  const name = path.split(/[\\/]/).slice(-2).map(encodeURIComponent).join("/");
  if (!pictures.has(name)) pictures.set(name, URL.createObjectURL(await blob(`browser/evidence/${name}`)));
  return pictures.get(name);
}

function screenshot({ path, personal }, number) {
  const place = h("div.screenshot");
  const alt = `Captura de tela do passo ${number}`;

  async function load() {
    fill(place, working("Carregando a captura…"));
    try {
      const src = await picture(path);
      const enlarge = () => openDialog(alt, h("img", { src, alt })).classList.add("wide");
      fill(place, h("button", { type: "button", onclick: enlarge, title: "Ampliar" }, h("img", { src, alt })));
    } catch (error) {
      fill(place, failure(error, load));
    }
  }

  if (personal) fill(place, button([icon("eye"), "Mostrar a captura, que tem um CPF"], load, "small"));
  else load();
  return place;
}

export function step({ success, action, result, verification, files, executionTime }, number) {
  const status = verification.verified ? "verified" : success ? "unverified" : "failed";
  const findings = verification.findings.map((it) => h("li", icon(it.ok ? "check" : "close"), h("span", mask(said(it)))));
  const subject = result.element ?? (OPENS_A_PAGE.test(action) ? result.title : null) ?? "";
  return h(
    "li.step",
    h(
      "div.stack.tight",
      h("h3", `${number}. ${phrases[action] ?? "Passo"} `, h("span.muted", mask(subject))),
      h("p.meta", badge(...STATUS[status]), executionTime != null && duration(executionTime)),
      h("ul.findings", findings),
      action === "BROWSER_EXTRACT" && result.text && disclosure("Texto lido", h("p.lines.small", mask(result.text))),
    ),
    files.length > 0 && screenshot(files.at(-1), number),
  );
}

export const browserReply = ({ report }) =>
  h("p.lines", mask(report.split("\n").filter((line) => !DRAWN_ELSEWHERE.test(line)).join("\n")));

export const browserStatus = ({ status }) => badge(...STATUS[status]);
