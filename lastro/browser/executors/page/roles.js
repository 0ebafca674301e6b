// What an element is, and what a person would call it.

const INPUT_ROLES = {
  button: "button", submit: "button", reset: "button", image: "button", checkbox: "checkbox", radio: "radio",
  range: "slider", file: "file", password: "password", search: "search", hidden: null,
};
const TAG_ROLES = {
  button: "button", textarea: "textarea", select: "select", option: "option", summary: "section", img: "image",
  dialog: "dialog", form: "form", table: "table", tr: "row", td: "cell", th: "cell", li: "item",
  dd: "cell",
};
const ARIA_ROLES = {
  searchbox: "search", spinbutton: "textbox", switch: "checkbox", menuitemcheckbox: "checkbox", img: "image",
  menuitemradio: "radio", combobox: "select", listbox: "select", alertdialog: "dialog", grid: "table",
  gridcell: "cell", listitem: "item", treeitem: "item",
};
const FIELDS = new Set(["textbox", "textarea", "password", "search"]);
const LABELLED = new Set([...FIELDS, "select", "checkbox", "radio", "slider", "file"]);
const CONTROLS = new Set([...LABELLED, "button", "link", "option", "tab", "menuitem", "section"]);
const KNOWN = new Set([...CONTROLS, "dialog", "form", "heading", "image", "table", "row", "cell", "item"]);
const FORM_CONTROLS = "input:not([type=hidden]), select, textarea, button";

function roleOf(element) {
  const tag = element.localName;
  if (tag === "input") return element.type in INPUT_ROLES ? INPUT_ROLES[element.type] : "textbox";
  if (tag === "textarea" || tag === "select") return tag;
  if (element.isContentEditable && !element.parentElement?.isContentEditable) return "textarea";
  const stated = (element.getAttribute("role") || "").split(" ")[0];
  if (KNOWN.has(ARIA_ROLES[stated] || stated)) return ARIA_ROLES[stated] || stated;
  if (element.tabIndex >= 0 && /slider\S*(handle|thumb)/.test(element.getAttribute("class") || "")) return "slider";
  if (tag === "a" && element.hasAttribute("href")) return "link";
  return /^h[1-6]$/.test(tag) ? "heading" : TAG_ROLES[tag] || null;
}

// A plain element that a script has made into a button or a link.
function isScripted(element) {
  const points = (each) => each && getComputedStyle(each).cursor === "pointer";
  return Boolean(element.onclick) || (points(element) && !points(parentOf(element)));
}

const isSpinner = (element) => element.matches("input[type=number], [role=spinbutton]");
const isSubmit = (element) => element.matches("button, input") && /^(submit|image)$/.test(element.type);
const isDisabled = (element) =>
  element.matches(":disabled") || Boolean(closest(element, (each) => each.ariaDisabled === "true"));

function isChecked(element) {
  return element.localName === "input" ? element.checked : element.ariaChecked === "true";
}

// The text right before a control, or after a checkbox, as far as the next control.
function textBeside(element, role) {
  const step = role === "checkbox" || role === "radio" ? "nextSibling" : "previousSibling";
  for (let level = 0, node = element; node && level < 4; level++, node = node.parentElement) {
    for (let sibling = node[step]; sibling; sibling = sibling[step]) {
      if (sibling.matches?.(`${FORM_CONTROLS}, label[for]`) && !sibling.matches("label")) return "";
      if (sibling.querySelector?.(FORM_CONTROLS) || (sibling.control && sibling.control !== element)) return "";
      const text = squeezed(ownText(sibling));
      if (text) return text.length <= 80 ? text : "";
    }
    if (node.parentElement?.querySelectorAll(FORM_CONTROLS).length > 1) break;
  }
  return "";
}

// Its names, the most usual first.
function namesOf(element, role = roleOf(element)) {
  const root = element.getRootNode();
  const ids = (element.getAttribute("aria-labelledby") || "").split(" ").filter(Boolean);
  const stated = [ids.map((id) => root.getElementById?.(id)?.textContent).join(" "), element.ariaLabel];
  let shown;
  if (LABELLED.has(role)) {
    shown = [...(element.labels || [])].map(ownText);
    if (!element.matches("input, select, textarea") && /checkbox|radio/.test(role)) shown.push(ownText(element));
    shown.push(...stated, element.getAttribute("placeholder"), element.labels?.length ? "" : textBeside(element, role));
  } else if (element.localName === "input") {
    shown = [element.value || { submit: "Submit", reset: "Reset" }[element.type], element.alt];
  } else if (/^(dialog|form|table)$/.test(role)) {
    shown = [...stated, element.querySelector("h1, h2, h3, h4, caption, legend")?.textContent];
  } else {
    shown = [element.localName === "option" ? element.label : element.checkVisibility() ? ownText(element) : element.textContent];
  }
  return [...new Set([...shown, ...stated, element.getAttribute("title")].map(squeezed).filter(Boolean))];
}

// What a cell is the value of: its term, the other cell of a row of two, or its column's heading.
function headingsOf(cell) {
  let term = cell;
  while (term?.localName === "dd") term = term.previousElementSibling;
  if (term !== cell) return term ? [squeezed(ownText(term))] : [];
  if (cell.localName !== "td") return [];
  const [row, head] = [cell.parentElement, cell.closest("table")?.rows[0]];
  const isPlain = (each) => [...each.cells].every((one) => one.colSpan === 1);
  const above = head && head !== row && isPlain(head) && isPlain(row) && head.cells.length === row.cells.length && head.cells[cell.cellIndex];
  const beside = row.cells?.length === 2 && cell.previousElementSibling;
  return [beside, above?.localName === "th" && above].filter(Boolean).map((each) => squeezed(ownText(each)));
}

function describe(element) {
  const role = roleOf(element);
  const [name] = namesOf(element, role);
  const mark = element.getAttribute("id") ? `#${element.getAttribute("id")}` : [...element.classList].slice(0, 2).map((c) => `.${c}`).join("");
  const kind = role || element.localName + mark;
  return `${kind}${name ? ` "${clipped(name, 60)}"` : ""}${role && mark.startsWith("#") ? ` (${mark})` : ""}`;
}
