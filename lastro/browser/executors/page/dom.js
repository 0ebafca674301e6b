// Elements: numbers that outlast a call, open shadow roots, visibility and text.

const numbers = new WeakMap();
const numbered = [null];

function numberOf(element) {
  if (!numbers.has(element)) numbers.set(element, numbered.push(new WeakRef(element)) - 1);
  return numbers.get(element);
}

api.node = (number) => {
  const element = numbered[number]?.deref();
  return element?.isConnected ? element : null;
};

function* elements(root = document) {
  if (root.shadowRoot) yield* elements(root.shadowRoot);
  for (const element of root.querySelectorAll("*")) {
    yield element;
    if (element.shadowRoot) yield* elements(element.shadowRoot);
  }
}

const shadowRoots = () => [...elements()].map((element) => element.shadowRoot).filter(Boolean);
const parentOf = (node) => node.assignedSlot || node.parentElement || node.getRootNode().host || null;

function closest(element, test) {
  while (element && !test(element)) element = parentOf(element);
  return element;
}

const isInside = (element, ancestor) => Boolean(closest(element, (each) => each === ancestor));

function isVisible(element) {
  if (element.matches("option, optgroup")) return isVisible(element.closest("select") || element.parentElement);
  if (!element.checkVisibility({ visibilityProperty: true })) {
    return getComputedStyle(element).display === "contents" && [...element.children].some(isVisible);
  }
  const box = element.getBoundingClientRect();
  return (box.width > 0 && box.height > 0) || [...element.children].some(isVisible);
}

const squeezed = (text) => (text || "").replace(/\s+/g, " ").trim();
const clipped = (text, most = 80) => (text.length > most ? `${text.slice(0, most)}…` : text);

// Without case, accents, or the marks around a label: "E-mail: *" is "e-mail".
function folded(text) {
  const plain = squeezed(text).normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  return plain.replace(/^[^\p{L}\p{N}]+|[^\p{L}\p{N}]+$/gu, "") || plain;
}

// The text that a person sees of a node, without that of the controls in it.
function ownText(node) {
  if (node.nodeType === Node.TEXT_NODE) return node.data;
  if (node.nodeType !== Node.ELEMENT_NODE || node.matches("script, style, select, textarea, template")) return "";
  const style = getComputedStyle(node);
  if (style.display === "none" || style.visibility === "hidden") return "";
  if (node.matches("img")) return ` ${node.alt} `;
  const assigned = node.assignedNodes?.() ?? [];
  const text = [...(assigned.length ? assigned : (node.shadowRoot || node).childNodes)].map(ownText).join("");
  return style.display === "inline" && !node.matches("br") ? text : ` ${text} `;
}

function pageText() {
  const shadowed = shadowRoots().flatMap((root) => [...root.children].filter(isVisible).map((e) => e.innerText));
  return [(document.body || document.documentElement)?.innerText, ...shadowed].filter(Boolean).join("\n");
}

function focusedElement() {
  let element = document.activeElement;
  while (element?.shadowRoot?.activeElement) element = element.shadowRoot.activeElement;
  return element;
}

function elementAt(x, y) {
  let element = document.elementFromPoint(x, y);
  for (let inner; (inner = element?.shadowRoot?.elementFromPoint(x, y)) && inner !== element; ) element = inner;
  return element;
}
