// Elements are built from nodes and never from markup, so outside text stays text.

const SVG = "http://www.w3.org/2000/svg";
let lastId = 0;

export const newId = () => `id-${++lastId}`;

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

export function fill(element, ...children) {
  element.replaceChildren(...present(children));
  return element;
}

function build(create, selector, given) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  const attributes = given[0]?.constructor === Object ? given.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.classList.add(...classes.filter(Boolean));
  return fill(element, given);
}

/** `h("p.note", {id: "x"}, "text", child)`. The attributes are optional, and empty children are left out. */
export const h = (selector, ...given) => build((tag) => document.createElement(tag), selector, given);

export const svg = (selector, ...given) => build((tag) => document.createElementNS(SVG, tag), selector, given);

/** A form that is handled here, and never posted. */
export function form(selector, submit, ...children) {
  const onsubmit = (event) => {
    event.preventDefault();
    submit();
  };
  return h(selector, { onsubmit }, ...children);
}
