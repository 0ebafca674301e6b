// The Conversa page.

import { fill, form, h } from "../core/dom.js";
import { icon } from "../ui/icons.js";
import { button, field, pageHeader } from "../ui/parts.js";
import { isWaiting, newTurn, restart, send, state } from "./conversation.js";
import { markEntries, quickAnswers } from "./ledger.js";
import { monthPanel } from "./month.js";
import { turnView } from "./turn.js";

const MARGIN = 16;
const EXAMPLES = {
  "Anote um lançamento": ["gastei 45,90 no mercado ontem", "notebook de 3.600 em 12x no crédito"],
  "Pergunte sobre o mercado": ["como foi a PETR4 nos últimos 3 meses?", "qual a Selic hoje?"],
  "Comande o navegador": ["abra https://www.bcb.gov.br e tire um print"],
};

function welcome(suggest) {
  const group = ([title, texts]) =>
    h("div.stack.tight", h("h3", title), h("div.chips", texts.map((text) => button(text, () => suggest(text), "chip"))));
  return h("div.welcome.stack", h("h2", "Por onde começar?"), Object.entries(EXAMPLES).map(group));
}

export function chatPage() {
  const month = monthPanel();
  const log = h("div.log", { role: "log", "aria-label": "Mensagens", tabindex: 0 });
  const quick = h("div.chips", { role: "group", "aria-label": "Respostas rápidas" });
  const input = h("textarea", { rows: 1, "aria-label": "Mensagem", placeholder: "Escreva uma mensagem", onkeydown });
  const sendButton = h("button.button.primary", { "aria-label": "Enviar" }, icon("send"));
  const user = h("input", { value: state.userId, maxlength: 200, autocomplete: "username", onchange: startOver });
  const isBusy = () => state.turns.some(isWaiting);

  /** A long answer is read from its start, and a command is watched at its latest step. */
  function follow(element, { steps }) {
    const end = element.offsetTop + element.offsetHeight + MARGIN - log.clientHeight;
    log.scrollTop = steps.length ? end : Math.min(end, element.offsetTop - MARGIN);
  }

  function followTheLast() {
    if (state.turns.length) follow(log.lastElementChild, state.turns.at(-1));
  }

  function onkeydown(event) {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    submit();
  }

  function submit() {
    if (!input.value.trim() || isBusy()) return;
    say(input.value.trim());
    input.value = "";
  }

  function suggest(text) {
    input.value = text;
    input.focus();
  }

  function say(text) {
    if (!state.turns.length) fill(log);
    add(newTurn(text))();
  }

  /** Draws a turn, and gives the function that sends it. */
  function add(turn) {
    const view = turnView(turn, { retry: deliver, say });
    log.append(view.element);

    async function deliver() {
      input.focus({ preventScroll: true });
      await send(turn, () => {
        view.update();
        drawControls();
        follow(view.element, turn);
      });
      month.refresh();
    }

    return deliver;
  }

  function drawControls() {
    const replies = state.turns.map((turn) => turn.reply).filter(Boolean);
    const isAsked = replies.at(-1)?.dialogo_ativo && !isBusy();
    const answers = isAsked ? quickAnswers(replies.findLast((reply) => reply.fluxo === "ledger") ?? replies.at(-1)) : [];
    markEntries(log, replies, isBusy());
    fill(quick, answers.map(([label, text]) => button(label, () => say(text), "chip")));
    sendButton.setAttribute("aria-disabled", isBusy());
  }

  function draw() {
    fill(log, !state.turns.length && welcome(suggest));
    state.turns.forEach(add);
    drawControls();
  }

  function startOver() {
    user.value = user.value.trim() || state.userId;
    restart(user.value);
    draw();
    month.refresh();
  }

  // A phone's keyboard shrinks the log, which would hide the question that is being answered.
  new ResizeObserver(followTheLast).observe(log);
  draw();
  const controls = h("div.inline-form", field("Usuário", user), button("Nova conversa", startOver));
  const composer = h("div.composer", quick, form("form", submit, input, sendButton));
  const element = h(
    "div.page.chat-page",
    pageHeader("Conversa", "Lançamentos, perguntas de mercado e comandos de navegador.", controls),
    h("div.chat", h("section.card.thread", { "aria-label": "Conversa" }, h("h2.unseen", "Mensagens"), log, composer), month.element),
  );

  function show() {
    month.refresh();
    followTheLast();
  }

  return { element, show };
}
