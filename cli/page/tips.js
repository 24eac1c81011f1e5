"use strict";
// The box that describes what the pointer or the keyboard is on.

/** By element: a function that gives a title, then lines. */
const tips = new WeakMap();

function hideTip() {
  document.getElementById("tip").hidden = true;
}

function showTip(element, x, y) {
  while (element && !tips.has(element)) element = element.parentElement;
  if (!element) return hideTip();
  const [title, ...lines] = tips.get(element)().filter(Boolean);
  const tip = fill(document.getElementById("tip"),
    html("b", {}, title), lines.map((line) => html("div", {}, line)));
  tip.hidden = false;
  const top = y + 16 + tip.offsetHeight < innerHeight ? y + 16 : y - 12 - tip.offsetHeight;
  tip.style.left = `${Math.max(4, Math.min(x + 12, innerWidth - tip.offsetWidth - 20))}px`;
  tip.style.top = `${Math.max(4, top)}px`;
}

addEventListener("pointermove", (event) => showTip(event.target, event.clientX, event.clientY));
addEventListener("focusin", ({ target }) => {
  if (!target.matches(":focus-visible")) return;
  const box = target.getBoundingClientRect();
  showTip(target, box.left, box.top + Math.min(box.height, 24));
});
addEventListener("focusout", hideTip);
addEventListener("scroll", hideTip);
document.documentElement.addEventListener("pointerleave", hideTip);
