// Reading a page: its state, an element's content, a snapshot for a model, and the texts to hide in a picture.

const MOST_TEXT = 200000;
let maskable = [];
let unmask = [];

api.state = () => ({
  url: location.href,
  title: document.title,
  ready: document.readyState,
  document: documentMark,
  history: history.length,
  status: performance.getEntriesByType("navigation")[0]?.responseStatus || null,
  refreshes: /^\s*[0-2](\.\d*)?\s*[;,]/.test(document.querySelector("meta[http-equiv=refresh i]")?.content ?? ""),
});

// A toast often waits on the screen, transparent. What is below the fold may only be waiting to fade in.
function seenText() {
  const isClear = (element) => element.checkVisibility() && !element.checkVisibility({ opacityProperty: true });
  const waiting = [...elements()].filter((e) => isClear(e) && !(parentOf(e) && isClear(parentOf(e))) && e.getBoundingClientRect().top < innerHeight);
  const lines = pageText().split("\n");
  for (const line of waiting.flatMap((element) => (element.innerText ?? "").split("\n")).filter(squeezed)) {
    const position = lines.indexOf(line);
    if (position >= 0) lines.splice(position, 1);
  }
  return lines.join("\n");
}

api.text = () => ({ text: seenText().slice(0, MOST_TEXT), frames: api.frames() });

// The names of each form's fields, to tell whether a submitted form has come back.
const formShape = (form) => [...form.querySelectorAll("input:not([type=hidden], [type=submit]), select, textarea")].map((e) => e.name).join(" ");
api.forms = () => [...document.forms].map(formShape).filter(Boolean);
api.formOf = (number) => {
  const element = api.node(number);
  const form = element?.form ?? element?.closest("form");
  return form ? formShape(form) : null;
};

api.extract = (number, attribute) => {
  const element = api.node(number);
  if (!element) return null;
  if (roleOf(element) === "password") return { text: "***" };
  if (attribute) return { text: /^(href|src)$/.test(attribute) && element.hasAttribute(attribute) ? String(element[attribute]) : element.getAttribute(attribute) };
  if (element.localName === "select") return { text: [...element.selectedOptions].map((option) => option.label).join(", ") };
  if (element.matches("input, textarea")) return { text: element.value };
  const rows = element.rows ? [...element.rows].slice(0, 5000).map((row) => [...row.cells].map((cell) => squeezed(cell.innerText))) : null;
  return { text: (element.innerText ?? element.textContent).trim().slice(0, MOST_TEXT), rows };
};

api.snapshot = () => {
  const usable = (e) => (CONTROLS.has(roleOf(e)) && e.localName !== "option" ? isShown(e) : !roleOf(e) && isScripted(e) && isVisible(e));
  return [...elements()].filter(usable).slice(0, 150).map((element) => {
    const role = roleOf(element) ?? "button";
    const states = { checked: /checkbox|radio/.test(role) && isChecked(element), disabled: isDisabled(element), required: element.required };
    return {
      role,
      name: clipped(namesOf(element)[0] ?? element.getAttribute("name") ?? "", 100),
      selector: pinned(element),
      value: FIELDS.has(role) || role === "select" ? clipped(role === "password" && !element.value ? "" : api.extract(numberOf(element)).text, 200) : null,
      options: [...(element.options ?? [])].slice(0, 30).map((option) => option.label),
      state: Object.keys(states).filter((name) => states[name]),
    };
  });
};

// The caller looks for secrets in these, so that no secret is ever handed to a page.
api.texts = () => {
  const own = (element) => [...element.childNodes].filter((n) => n.nodeType === Node.TEXT_NODE).map((n) => n.data).join("");
  const text = (element) => (element.matches("input, textarea") ? (element.type === "password" ? "" : element.value) : own(element));
  const pairs = [...elements()].filter((e) => !e.matches("script, style")).map((element) => [element, text(element)]);
  const shown = pairs.filter(([element, content]) => content.trim() && element.checkVisibility());
  maskable = shown.map(([element]) => element);
  return { texts: shown.map(([, content]) => content.slice(0, 20000)), frames: api.frames() };
};

api.mask = (positions) => {
  for (const element of positions.map((position) => maskable[position])) {
    const style = element.getAttribute("style");
    element.style.setProperty("-webkit-text-security", "disc", "important");
    unmask.push(() => (style === null ? element.removeAttribute("style") : (element.style.cssText = style)));
  }
};

api.unmask = () => {
  for (const undo of unmask.splice(0)) undo();
  maskable = [];
};
