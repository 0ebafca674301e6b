// What an action changed that a person would notice. A button's own hover, focus or ripple is no change.

const STATE_ATTRIBUTES = /^(aria-(expanded|pressed|selected|checked|current|sort|valuenow)|open|src|type|data-state)$/;
const STATE_CLASSES = /select|check|open|expand|collaps|toggl|liked|starred|favou?rit|done|complete|(^|-)on$/i;
const PASSING_CLASSES = /hover|focus|ripple|wave|press|touch|click|dirty|pristine/i;
const ERROR_MARKS = /(^|[\s_-])(erros?|errors?|errornote|errorlist|invalid-feedback|failure)($|[\s_-])/i;
const SUCCESS_MARKS = /(^|[\s_-])(success|sucesso)($|[\s_-])/i;
const CONTENT = "img, svg, canvas, video, iframe, input, select, textarea, button";
const PANELS = "table, tbody, tr, details > *, [role=tabpanel], [role=region], .tab-pane, .collapse, .collapsing";
const MOST_MUTATIONS = 2000;

const controlState = (element) => (element.type === "checkbox" || element.type === "radio" ? element.checked : element.value);

function pageState() {
  const all = [...elements()];
  const visible = all.filter((element) => element.checkVisibility({ visibilityProperty: true }));
  const controls = all.filter((element) => element.matches("input:not([type=hidden]), select, textarea"));
  return {
    visible: new Set(visible),
    controls: new Map(controls.map((element) => [element, controlState(element)])),
    popovers: document.querySelectorAll(":popover-open").length,
    focus: focusedElement(),
    scroll: scrollY,
    selection: `${focusedElement()?.selectionStart} ${focusedElement()?.selectionEnd} ${String(getSelection()).length}`,
    lines: new Set(pageText().split("\n").map(squeezed)),
  };
}

function noteMutations(records) {
  if (!action || !records.length) return;
  if (!cause) {
    if (!isEarly) for (const record of records) action.noisy.add(record.target);
    return;
  }
  action.activeAt = performance.now();
  for (const record of records.slice(0, MOST_MUTATIONS - action.mutations.length)) {
    action.mutations.push(record);
    // A message may be gone again before the page settles, so it is read now.
    for (const node of record.type === "characterData" ? [record.target] : record.addedNodes) {
      const holder = node.nodeType === Node.ELEMENT_NODE ? node : node.parentElement;
      if (holder?.isConnected && action.appeared.size < 50 && isVisible(holder)) action.appeared.set(holder, noticeOf(holder));
    }
  }
}

const marks = (element) => `${element.getAttribute("class") || ""} ${element.getAttribute("id") || ""}`;
const hasFields = (element) => [...element.querySelectorAll("input, select, textarea")].some(isVisible);
const isMessage = (element) => !element.matches(`${FORM_CONTROLS}, a, html, body`) && !hasFields(element);

// Red alone is not an error: it also marks a negative balance.
const isError = (element) =>
  ERROR_MARKS.test(marks(element)) || (/danger/.test(marks(element)) && /alert|toast|flash|notif|message/.test(marks(element) + element.role));

// An error within it counts if it is an alert, or if the whole is as short as a message.
function errorWithin(element, text) {
  const inner = element.querySelectorAll(text.length <= 200 ? "[class], [id]" : "[role=alert], .alert");
  return [...inner].find((each) => isError(each) && !each.closest("table") && isMessage(each) && isVisible(each) && squeezed(ownText(each)));
}

function noticeOf(element) {
  const text = squeezed(ownText(element));
  const inner = errorWithin(element, text);
  if (inner) return { text: clipped(squeezed(ownText(inner)), 200), tone: "error" };
  const around = [element, element.parentElement].filter((each) => each && isMessage(each));
  const tone = around.some(isError) ? "error" : around.some((e) => SUCCESS_MARKS.test(marks(e))) ? "success" : null;
  const opensForm = action?.target?.isConnected && !isInside(action.target, element) && hasFields(element);
  const isContent = opensForm || element.matches(PANELS) || element.querySelector("table");
  return { text: clipped(text, 200), words: isContent ? "" : clipped(withoutTyped(text), 200), tone };
}

// "Fix the error", added to a list, is the user's own phrase.
function withoutTyped(text) {
  const typed = [...(action?.before.controls ?? [])].filter(([field]) => FIELDS.has(roleOf(field))).map(([, value]) => squeezed(value));
  return typed.filter((value) => value.includes(" ")).reduce((rest, value) => rest.replaceAll(value, ""), text);
}

// Messages on the page that are marked as errors, successes or alerts.
api.notices = () => {
  const marked = (e) => isError(e) || SUCCESS_MARKS.test(marks(e)) || e.matches("[role=alert]");
  const found = [...elements()].filter((element) => marked(element) && isMessage(element) && isVisible(element));
  return found.map(noticeOf).filter((notice) => notice.text).slice(0, 20);
};

function attributeChange(element, name, old) {
  const now = element.getAttribute(name);
  if (now === old || !element.isConnected || !isVisible(element)) return null;
  const isOwn = action.target && (isInside(action.target, element) || isInside(element, action.target));
  if (name === "class") {
    const [was, is] = [old, now].map((text) => new Set((text || "").split(/\s+/).filter(Boolean)));
    const changed = [...was.symmetricDifference(is)].filter((token) => !PASSING_CLASSES.test(token));
    const counted = isOwn && !element.matches("html, body") ? changed.filter((token) => STATE_CLASSES.test(token)) : changed;
    return counted.length ? `${describe(element)} class ${counted.join(" ")}` : null;
  }
  if (STATE_ATTRIBUTES.test(name)) return `${describe(element)} ${name}=${clipped(now ?? "none", 30)}`;
  return !isOwn && /^(style|disabled)$/.test(name) ? `${describe(element)} ${name}` : null;
}

// Whether this change of an attribute has marked a field as invalid.
function isRefused(element, name, old) {
  const says = { "aria-invalid": /^true$/, class: /(^|\s)(is-invalid|invalid|error)(\s|$)/ }[name];
  return Boolean(says?.test(element.getAttribute(name)) && LABELLED.has(roleOf(element)) && element !== action.target && !says.test(old));
}

const hasContent = (node) => Boolean(squeezed(node.textContent) || node.matches?.(CONTENT) || node.querySelector?.(CONTENT));

function changes() {
  if (!action) return null;
  noteMutations(action.observer.takeRecords());
  const { before } = action;
  const after = pageState();
  const mutations = action.mutations.filter((record) => !action.noisy.has(record.target));
  const shown = [...action.appeared].filter(([element, notice]) => !action.noisy.has(element) && !action.noisy.has(element.parentNode) && notice.text);
  const appeared = shown.map(([, notice]) => notice).filter((notice) => !before.lines.has(notice.text) || notice.tone === "error");
  const other = [];
  const refused = [];
  const firstValues = new Map();
  for (const record of mutations) {
    if (record.type === "attributes") {
      const values = firstValues.get(record.target) ?? firstValues.set(record.target, new Map()).get(record.target);
      if (!values.has(record.attributeName)) values.set(record.attributeName, record.oldValue);
    }
    for (const node of record.addedNodes) {
      if (after.visible.has(node) && !squeezed(node.textContent) && hasContent(node)) other.push(`+ ${describe(node)}`);
    }
  }
  for (const [element, values] of firstValues) {
    for (const [name, old] of values) other.push(attributeChange(element, name, old));
    if ([...values].some(([name, old]) => isRefused(element, name, old))) refused.push(describe(element));
    const toggled = [element, ...elements(element)].find((e) => before.visible.has(e) !== after.visible.has(e) && hasContent(e));
    if (toggled && after.visible.has(toggled) && squeezed(toggled.textContent)) appeared.push(noticeOf(toggled));
    else if (toggled) other.push(`${after.visible.has(toggled) ? "+" : "-"} ${describe(toggled)}`);
  }
  if (mutations.some((record) => record.type !== "attributes")) {
    // Text that was drawn again as it was is no change; text that went, came twice or moved is.
    const touched = mutations.flatMap((r) => (r.type === "characterData" ? [r.oldValue] : [...r.removedNodes].map((n) => n.textContent)));
    const added = mutations.flatMap((r) => (r.type === "characterData" ? [r.target.data] : [...r.addedNodes].filter((n) => n.isConnected).map((n) => n.textContent)));
    const seen = mutations.some((r) => r.type !== "attributes" && before.visible.has(r.target.nodeType === Node.TEXT_NODE ? r.target.parentElement : r.target.host || r.target));
    const [was, is] = [touched, added].map((texts) => squeezed(texts.join(" ")));
    if (seen && was !== is && !appeared.length) other.push(is ? `+ "${clipped(is)}"` : `- "${clipped(was)}"`);
    const moved = mutations.flatMap((r) => [...r.removedNodes]).find((n) => before.visible.has(n) && hasContent(n) && (n.isConnected || !squeezed(n.textContent)));
    if (moved) other.push(`${moved.isConnected ? "↕" : "-"} ${describe(moved)}`);
  }
  for (const [element, state] of before.controls) {
    const now = after.controls.get(element);
    if (now !== undefined && now !== state) other.push(`${describe(element)} ${typeof now === "boolean" ? (now ? "☑" : "☐") : "✎"}`);
  }
  if (before.popovers !== after.popovers) other.push("popover");
  return {
    appeared: appeared.slice(0, 20),
    other: [...new Set(other.filter(Boolean))].slice(0, 10),
    invalid: action.invalid.slice(0, 3),
    refused: refused.slice(0, 3),
    error: action.error ?? null,
    focus: after.focus && after.focus !== document.body ? describe(after.focus) : null,
    focusMoved: after.focus !== before.focus,
    holdsFocus: Boolean(action.target && FIELDS.has(roleOf(after.focus ?? document.documentElement)) && (isInside(after.focus, action.target) || after.focus === action.target.control)),
    selectionMoved: after.selection !== before.selection,
    scrolled: after.scroll !== before.scroll,
  };
}
