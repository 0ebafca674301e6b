// What must be opened for an element to be seen: a tab, a section, a menu, a branch of a tree.

const leadsAway = (element) => /^(?!#|javascript:)./.test(element.closest("a")?.getAttribute("href") || "");
const panelOf = (element) => element.getRootNode().getElementById((element.getAttribute("aria-controls") || "").split(" ")[0]);

function isExpanded(element) {
  if (element.localName === "summary") return element.parentElement.open;
  const state = element.ariaExpanded ?? (element.role === "tab" ? element.ariaSelected : null);
  return state === null ? null : state === "true";
}

api.isExpanded = (number) => api.node(number) && isExpanded(api.node(number));

// The control that says it opens this panel or, for a list within a list's item, the item's own label.
function openerOf(panel) {
  if (panel.parentElement?.matches("details:not([open])")) return panel.parentElement.querySelector("summary");
  const id = CSS.escape(panel.id);
  const stated = id ? [...panel.getRootNode().querySelectorAll(`[aria-controls~="${id}"], a[href="#${id}"]`)] : [];
  const before = panel.previousElementSibling;
  const heads = before && (panel.parentElement.matches("li") || before.matches("[aria-expanded], [aria-haspopup]"));
  return [...stated, ...(heads ? [before] : [])].find(isVisible);
}

function nextOpener(element) {
  const hidden = [];
  for (let node = element; node && !isVisible(node); node = parentOf(node)) hidden.unshift(node);
  for (const panel of hidden) {
    const opener = openerOf(panel);
    if (opener && isVisible(opener)) return { opener, panel };
  }
  return null;
}

const isClosed = (element) =>
  isExpanded(element) === false && roleOf(element) !== "select" && !FIELDS.has(roleOf(element)) &&
  isVisible(element) && !isDisabled(element) && !leadsAway(element);

// The next control to open. Content that is loaded only when opened is looked for under each control not yet
// `tried`, unless the very name is on the page already.
api.opener = (query, tried) => {
  const found = query.selector ? bySelector(query.selector) : query.targets.flatMap(matches);
  const top = Math.max(...found.map((match) => match.score));
  const equal = found.filter((match) => match.score === top).map((match) => match.element);
  const name = query.targets?.[0]?.name;
  const isCertain = equal.some((element) => !name || namesOf(element).includes(squeezed(name)));
  const closed = [...elements()].filter((element) => isClosed(element) && !tried.includes(numberOf(element)));
  const unloaded = closed.find((element) => panelOf(element) && !hasContent(panelOf(element)));
  let next;
  if (!isCertain && unloaded) next = { opener: unloaded };
  else if (equal.some(isShown)) return { isShown: true };
  else next = equal.map(nextOpener).find(Boolean) ?? { opener: closed[0] };
  const { opener, panel } = next;
  return {
    frames: api.frames(),
    isKnown: Boolean(panel),
    number: opener ? numberOf(opener) : null,
    description: opener ? describe(opener) : null,
    panel: panel ? numberOf(panel) : null,
    mayHover: Boolean(panel && (opener.ariaHasPopup || opener.parentElement.matches("li") && opener.role !== "tab")),
  };
};

api.isVisible = (number) => Boolean(api.node(number)) && isVisible(api.node(number));
api.leadsAway = (number) => Boolean(api.node(number)) && leadsAway(api.node(number));
