// A client's id on screen: masked, until the analyst searches for it or asks to see it.

import { fill, h } from "../core/dom.js";
import { maskClient, punctuated } from "../core/masking.js";
import { icon } from "../ui/icons.js";
import { button } from "../ui/parts.js";

export function revealable(id) {
  const text = h("span", maskClient(id));
  if (maskClient(id) === punctuated(id)) return text;

  function toggle() {
    const shows = control.getAttribute("aria-pressed") === "false";
    control.setAttribute("aria-pressed", shows);
    fill(text, shows ? punctuated(id) : maskClient(id));
  }

  const label = "Mostrar o CPF";
  const control = button(icon("eye"), toggle, "quiet.small", { "aria-label": label, title: label, "aria-pressed": "false" });
  return h("span.revealable", text, control);
}

const bare = (text) => text.replace(/[\s./-]/g, "");

export const asSearched = (id, search) => (bare(search) === bare(id) ? punctuated(id) : maskClient(id));
