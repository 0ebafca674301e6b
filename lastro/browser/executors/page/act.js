// Getting an element ready for an action, and the actions that have no key or mouse of their own.

const SET_DIRECTLY = /^(date|time|datetime-local|month|week|range|color)$/;
const SAMPLES = [[0.5, 0.5], [0.25, 0.5], [0.75, 0.5], [0.5, 0.25], [0.5, 0.75], [0.1, 0.15], [0.9, 0.15], [0.1, 0.85], [0.9, 0.85]];
const filled = new Set(); // since the last click or key
let lastField = null;

// A hidden tab draws no frames.
const nextFrame = () => new Promise((resolve) => {
  native.requestAnimationFrame.call(window, resolve);
  native.setTimeout.call(window, resolve, 100);
});

function pointOn(element, accepts) {
  let cover = null;
  for (const box of [...element.getClientRects()].slice(0, 3)) {
    const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
    const [width, height] = [Math.min(box.right, innerWidth) - left, Math.min(box.bottom, innerHeight) - top];
    for (const [across, down] of width > 0 && height > 0 ? SAMPLES : []) {
      const point = { x: left + across * width, y: top + down * height };
      const hit = elementAt(point.x, point.y);
      if (hit && accepts(hit)) return point;
      cover ??= hit;
    }
  }
  const overlay = cover && closest(cover, (each) => /fixed|absolute|sticky/.test(getComputedStyle(each).position));
  const named = overlay && !isInside(element, overlay) ? overlay : cover;
  return cover ? { problem: "covered", by: describe(named) } : { problem: "hidden" };
}

// The point at which a person could press it, or the problem.
api.reach = async (number) => {
  const element = api.node(number);
  if (!element) return { problem: "gone" };
  if (isDisabled(element)) return { problem: "disabled" };
  const faces = [element, ...(element.labels || [])].filter(isVisible);
  const accepts = (hit) => faces.some((face) => isInside(hit, face));
  let found = { problem: "hidden" };
  for (const face of faces) {
    found = pointOn(face, accepts);
    if (found.problem || window !== top) {
      face.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
      await nextFrame();
    }
    const place = JSON.stringify(face.getBoundingClientRect());
    await nextFrame();
    if (place !== JSON.stringify(face.getBoundingClientRect())) return { problem: "moving" };
    found = pointOn(face, accepts);
    if (!found.problem) break;
  }
  return found;
};

// A point of an iframe's viewport, in this document's.
api.throughFrame = (number, x, y) => {
  const frame = api.node(number);
  if (!frame) return { problem: "gone" };
  const [box, style] = [frame.getBoundingClientRect(), getComputedStyle(frame)];
  const scale = box.width / frame.offsetWidth;
  const point = {
    x: box.left + scale * (frame.clientLeft + parseFloat(style.paddingLeft) + x),
    y: box.top + scale * (frame.clientTop + parseFloat(style.paddingTop) + y),
  };
  const hit = elementAt(point.x, point.y);
  return hit === frame ? point : hit ? { problem: "covered", by: describe(hit) } : { problem: "hidden" };
};

// A label stands for its control.
api.control = (number) => {
  const element = api.node(number);
  return numberOf(element?.control ?? element ?? document.documentElement);
};

api.field = (number) => {
  const element = api.node(number);
  if (!element) return null;
  const role = roleOf(element);
  const isNative = element.matches("input, textarea, select");
  return {
    role,
    type: element.localName === "input" ? element.type : element.localName,
    value: isNative ? element.value : element.ariaValueNow ?? element.innerText.replace(/\n$/, ""),
    checked: role === "checkbox" || role === "radio" ? isChecked(element) : null,
    chosen: element.localName === "select" ? [...element.selectedOptions].map((option) => option.label) : null,
    files: element.files ? [...element.files].map((file) => file.name) : null,
    multiple: Boolean(element.multiple),
    readOnly: Boolean(element.readOnly),
    takesText: FIELDS.has(role) || (isNative && role === "slider"),
    setDirectly: element.localName === "input" && SET_DIRECTLY.test(element.type),
    isSecret: role === "password" || /password|one-time-code/.test(element.autocomplete || ""),
    suggests: element.matches("[role=combobox], [aria-autocomplete], [list], [class*=autocomplete i]"),
  };
};

// Gives it the focus, with its text selected if it is about to be replaced.
api.focus = (number, selectAll) => {
  const element = api.node(number);
  element?.focus();
  if (element && selectAll) {
    lastField = new WeakRef(element);
    filled.delete(element);
    if (element.select) element.select();
    else getSelection().selectAllChildren(element);
  }
  return Boolean(element) && isInside(focusedElement(), element);
};

api.noteFilled = (number) => void filled.add(api.node(number));

// A field of this element's form that was filled, and that the page has emptied since.
api.emptied = (number) => {
  const form = api.node(number)?.closest("form");
  const isLost = (field) => field?.value === "" && field.closest("form") === form && isVisible(field) && !isDisabled(field);
  const lost = [...filled].find(isLost);
  filled.clear();
  return lost ? describe(lost) : null;
};

api.isHovered = (number) => Boolean(api.node(number)?.matches(":hover"));
api.isSelected = (number) => api.node(number)?.ariaSelected === "true";
api.holds = (number, inner) => Boolean(api.node(inner)) && isInside(api.node(inner), api.node(number));

// Some fields change their value only when they lose the focus.
api.blur = (number) => {
  enter(action);
  api.node(number)?.blur();
};

// The element that a key would go to. After typing, that is the field just left.
api.focused = () => {
  const element = focusedElement();
  if (element && element !== document.body) return { number: numberOf(element), isFrame: element.matches("iframe, frame"), description: describe(element) };
  const field = lastField?.deref();
  return field?.isConnected ? { number: numberOf(field), isFrame: false, description: describe(field) } : null;
};

function announce(element) {
  enter(action);
  for (const type of ["input", "change"]) element.dispatchEvent(new Event(type, { bubbles: true, composed: type === "input" }));
}

// By the prototype's setter, which React and its like do not watch.
api.setValue = (number, value) => {
  const element = api.node(number);
  Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(element, value);
  announce(element);
};

api.options = (number) =>
  [...(api.node(number)?.options ?? [])].map((option) => ({ label: option.label, value: option.value, disabled: isDisabled(option) }));

api.choose = (number, positions) => {
  const element = api.node(number);
  [...element.options].forEach((option, position) => (option.selected = positions.includes(position)));
  announce(element);
};

api.selectOf = (number) => {
  const select = api.node(number)?.closest("select");
  return select ? { number: numberOf(select), description: describe(select) } : null;
};

const scrolls = (element) => element.scrollHeight > element.clientHeight + 1 && /auto|scroll/.test(getComputedStyle(element).overflowY);

function mainScroller() {
  const page = document.scrollingElement ?? document.documentElement;
  if (page.scrollHeight > page.clientHeight + 1) return page;
  const area = (element) => element.clientWidth * element.clientHeight;
  return [...elements()].filter(scrolls).sort((a, b) => area(b) - area(a))[0] ?? page;
}

// With no direction, brings the element into view.
api.scroll = async (number, direction, amount) => {
  const element = number && api.node(number);
  const box = (element && closest(direction ? element : parentOf(element), scrolls)) || mainScroller();
  const from = box.scrollTop;
  const step = amount ?? 0.8 * box.clientHeight;
  if (direction) box.scrollTo({ top: { up: from - step, down: from + step, top: 0, bottom: box.scrollHeight }[direction], behavior: "instant" });
  else element?.scrollIntoView({ block: "center", behavior: "instant" });
  const [to, most] = [box.scrollTop, box.scrollHeight - box.clientHeight];
  await nextFrame();
  const place = element?.getBoundingClientRect?.();
  return { from: Math.round(from), to: Math.round(to), most, inView: Boolean(place && place.bottom > 0 && place.top < innerHeight) };
};
