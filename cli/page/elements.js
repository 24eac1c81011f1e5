"use strict";
// Makes elements. Every string becomes a text node, so no name from a model is read as markup.

function fill(parent, ...children) {
  parent.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node) parent.append(child);
    else if (typeof child === "string") parent.append(printable(child));
  }
  return parent;
}

/** Of `properties`, a function is a listener, `style` holds CSS properties, and `tip` gives lines. */
function configure(made, properties, children) {
  for (const [name, value] of Object.entries(properties)) {
    if (name === "tip") tips.set(made, value);
    else if (name === "style") Object.entries(value).forEach((entry) => made.style.setProperty(...entry));
    else if (typeof value === "function") made.addEventListener(name, value);
    else if (value !== undefined && value !== false) made.setAttribute(name, value);
  }
  return fill(made, ...children);
}

const html = (tag, properties = {}, ...children) =>
  configure(document.createElement(tag), properties, children);
const svg = (tag, properties = {}, ...children) =>
  configure(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);

const note = (...children) => html("p", { class: "note" }, ...children);
const swatch = (colour) => html("i", { class: "swatch", style: { background: colour } });

function section(id, title, ...children) {
  return html("section", { id, "aria-labelledby": `${id}-title` },
    html("h2", { id: `${id}-title` }, title), ...children);
}

/** A row of radio buttons. The first of `names` starts chosen. */
function choice(id, title, names, onChoose) {
  const button = (name, place) => html("label", {},
    html("input", { type: "radio", name: id, value: name, checked: place === 0, autocomplete: "off",
                    change: () => onChoose(name) }),
    html("span", {}, name));
  return html("div", { id, class: "choice", role: "radiogroup", "aria-label": title },
    html("span", {}, title), html("div", {}, names.map(button)));
}

/** Each entry has a `name`, a `colour` and, optionally, a `figure`. */
function legend(entries) {
  return html("ul", { class: "legend" }, entries.map(({ name, colour, figure }) =>
    html("li", {}, swatch(colour), html("span", {}, name), figure && html("b", {}, figure))));
}

/** One bar in parts, with its legend. Entries are those of `legend`, each with a `value`. */
function stackedBar(entries) {
  const shown = entries.filter((entry) => entry.value > 0);
  const part = (entry) => html("i", {
    style: { flex: entry.value, background: entry.colour },
    tip: () => [entry.name, entry.figure],
  });
  return html("div", {}, html("div", { class: "stack" }, shown.map(part)), legend(shown));
}

/** A bar in a table's cell. */
function meter(fraction, colour = "var(--accent)") {
  return html("span", { class: "meter" },
    html("i", { style: { width: `${100 * (fraction || 0)}%`, background: colour } }));
}

/** Calls `draw` once `element` is in the page, and whenever its width changes. */
function whenResized(element, draw) {
  let width = 0;
  new ResizeObserver(() => {
    if (element.clientWidth === width) return;
    width = element.clientWidth;
    draw();
  }).observe(element);
}
