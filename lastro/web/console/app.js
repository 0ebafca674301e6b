// The shell: sign-in, navigation, and one page at a time.

import { chatPage } from "./chat/page.js";
import { fill, h } from "./core/dom.js";
import { kept, signOut } from "./core/session.js";
import { creditPage } from "./credit/page.js";
import { alertBadge } from "./health/alerts.js";
import { healthPage } from "./health/page.js";
import { brand, signIn } from "./sign-in.js";
import { icon } from "./ui/icons.js";
import { button } from "./ui/parts.js";

// A page is made once and kept. It has an `element`, and `show(signal)`, whose signal aborts on leaving it.
const PAGES = [
  { hash: "#/credito", title: "Crédito", symbol: "credit", create: creditPage },
  { hash: "#/conversa", title: "Conversa", symbol: "chat", create: chatPage },
  { hash: "#/saude", title: "Saúde", symbol: "health", create: healthPage, extra: alertBadge },
];
const root = document.getElementById("app");

function enter() {
  const main = h("main");
  const links = PAGES.map(({ hash, title, symbol, extra }) => h("a", { href: hash }, icon(symbol), title, extra?.()));
  const focusTitle = () => main.querySelector("h1").focus({ preventScroll: true });
  const made = [];
  let visit;

  function route() {
    const current = Math.max(PAGES.findIndex((page) => page.hash === location.hash), 0);
    visit?.abort();
    visit = new AbortController();
    made[current] ??= PAGES[current].create();
    links.forEach((link, index) => link.setAttribute("aria-current", index === current ? "page" : "false"));
    document.title = `${PAGES[current].title} · Lastro`;
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    fill(main, made[current].element);
    scrollTo(0, 0);
    focusTitle();
    made[current].show(visit.signal);
  }

  const navigation = h("nav", { "aria-label": "Páginas" }, links);
  const bar = h("header.top-bar", h("div", brand(), navigation, button("Sair", () => signOut(), "quiet")));
  fill(root, button("Pular para o conteúdo", focusTitle, "skip"), bar, main);
  addEventListener("hashchange", route);
  route();
}

// A file that misses the drop zone would otherwise open in place of the console.
for (const name of ["dragover", "drop"]) {
  addEventListener(name, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}

if (kept("token")) enter();
else fill(root, signIn(enter));
