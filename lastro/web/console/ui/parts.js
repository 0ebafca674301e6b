// The small pieces that every page uses. A tone is good, warn, bad, info or plain.

import { fill, h, newId } from "../core/dom.js";
import { icon } from "./icons.js";

const TOAST_MILLISECONDS = 6000;
let toastTimer;

export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, text);

/** `kind` is its classes, such as `primary.small`. */
export const button = (label, onclick, kind = "", attributes = {}) =>
  h(`button.button.${kind}`, { type: "button", onclick, ...attributes }, label);

export const field = (label, control, hint) => h("label.field", h("span", label), control, hint && h("small", hint));

/** `options` are labels by value, as an object or as pairs. */
export function select(options, attributes = {}) {
  const pairs = Array.isArray(options) ? options : Object.entries(options);
  return h("select", attributes, pairs.map(([value, label]) => h("option", { value }, label)));
}

export const choice = (name, value, label, meaning) =>
  h("label.option", h("input", { type: "radio", name, value, required: true }), h("strong", label), h("span", meaning));

export function card(title, { actions, kind = "" }, ...children) {
  const id = newId();
  const header = h("header", h("h2", { id, tabindex: -1 }, title), actions && h("div.actions", actions));
  return h(`section.card.${kind}`, { "aria-labelledby": id }, header, children);
}

/** Takes the eye and the keyboard to a card. */
export function goTo(section) {
  section.querySelector("h2").focus({ preventScroll: true });
  section.scrollIntoView();
}

export const pageHeader = (title, lead, ...actions) =>
  h("header.page-header", h("div", h("h1", { tabindex: -1 }, title), h("p", lead)), h("div.actions", actions));

export const stat = (label, value, note, tone = "") =>
  h(`div.stat.${tone}`, h("dt", label), h("dd.value", value), note && h("dd.note", note));

export const notice = (tone, ...children) => h(`div.notice.${tone}`, icon(tone), h("div", children));

export const disclosure = (summary, ...children) => h("details", h("summary", summary), children);

/** Only an http(s) address becomes a link. */
export function outsideLink(url, label) {
  if (!/^https?:\/\//i.test(url)) return h("span", label);
  const hint = h("span.unseen", " (abre em outra aba)");
  return h("a.outside", { href: url, target: "_blank", rel: "noopener noreferrer" }, label, icon("outside"), hint);
}

export const runLink = (url, label = "Ver no Prefect") => url && outsideLink(url, label);

export function toast(text) {
  const region = document.getElementById("toast");
  fill(region, h("p", text));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(region), TOAST_MILLISECONDS);
}

/** A modal dialog, which leaves the page when it closes. */
export function openDialog(title, ...children) {
  const id = newId();
  const close = button(icon("close"), () => dialog.close(), "quiet", { "aria-label": "Fechar" });
  const dialog = h(
    "dialog",
    { "aria-labelledby": id, onclose: () => dialog.remove() },
    h("header", h("h2", { id }, title), close),
    h("div.stack", children),
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function save(content, name) {
  const href = URL.createObjectURL(content);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
