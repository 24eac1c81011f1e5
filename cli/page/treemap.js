"use strict";
// Draws a tree as nested boxes, and zooms by pointer and keyboard. A box that is too small for its
// contents only shows their colours, so the number of boxes is bounded by the area.

const titleHeight = 19;
const leastAreaForEachBox = 70;
const leastAreaForInnerTitles = 24000;

function describeNode(node, whole) {
  const size = `${storedTotal(node.items)} (${formatShare(node.value, whole)})`;
  const { item } = node;
  if (!item) return [node.name, size, counted(node.items.length, node.items[0].isBlob ? "blob" : "tensor")];
  if (item.isBlob) return [item.name, size, `Compiled by ${item.backend}`];
  return [item.name, size, `${item.dtype} ${formatShape(item.shape)}`,
          item.op && `Read by ${item.op}`, item.shards && `In ${shardNoun} ${shardsOf(item)}`];
}

/** Gives those of `nodes` that come out at least a pixel wide, with whole x, y, width and height. */
function tile(nodes, left, top, right, bottom) {
  const children = nodes.filter((node) => node.value > 0).map((node) => ({ node, value: node.value }));
  d3.treemapSquarify.ratio(1.4)({ children, value: sum(children, (child) => child.value) }, left, top, right, bottom);
  return children
    .map(({ node, x0, y0, x1, y1 }) => {
      const [x, y] = [Math.round(x0), Math.round(y0)];
      return { node, x, y, width: Math.round(x1) - x, height: Math.round(y1) - y };
    })
    .filter((place) => place.width >= 1 && place.height >= 1);
}

/** A background with a band for each colour in a node, as wide as its share. */
function stripes(node, colourOf) {
  let end = 0;
  const bands = totalsBy(node.items, colourOf, (item) => item.stored_bytes)
    .map(([colour, bytes]) => `${colour} 0 ${(100 * (end += bytes)) / node.value}%`);
  return node.item ? colourOf(node.item) : `linear-gradient(90deg, ${bands.join(", ")})`;
}

/** Calls `onZoom(trail)` with the nodes from the root down to the one that fills the map. */
function treemap(onZoom) {
  let trail = [];
  let colourOf = null;
  const crumbs = html("nav", { class: "crumbs", "aria-label": "Zoom" });
  const map = html("div", { id: "treemap", role: "group", "aria-label": "Treemap", keydown: onKey });
  const nodeOf = new WeakMap();

  function box({ node, x, y, width, height }, path, outerArea = Infinity) {
    const isOuter = path.length === 0;
    const here = [...path, node];
    const gap = Math.min(width, height) < 5 ? 0 : isOuter ? 3 : 1;
    [width, height] = [Math.max(1, width - gap), Math.max(1, height - gap)];
    const hasTitle = !node.item && width >= 48 && height >= 48 && outerArea >= leastAreaForInnerTitles;
    const inside = width * height >= 4 * leastAreaForEachBox ? childrenOf(node) : [];
    const isOneTensor = inside[0]?.item && inside[0].value >= 0.98 * node.value; // And its bias.
    const isOpen = inside.length > 0 && !isOneTensor && width * height >= inside.length * leastAreaForEachBox;
    const made = html(isOuter ? "button" : "span", {
      class: `box ${isOpen ? (hasTitle ? "group" : "bare") : "solid"}`,
      style: { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` },
      tip: () => describeNode(node, trail[0].value),
    });
    const label = () => html("span", { class: "label" },
      html("b", {}, node.name), html("span", {}, formatBytes(node.value)));
    if (isOuter) {
      nodeOf.set(made, node);
      configure(made, { tabindex: -1, "aria-label": printable(`${node.name}, ${formatBytes(node.value)}`) }, []);
    }
    // A click goes to the innermost group that shows its name.
    if (isOuter || (hasTitle && isOpen)) {
      made.addEventListener("click", (event) => {
        event.stopPropagation();
        if (node !== trail.at(-1)) zoom([...trail, ...here]);
      });
    }
    if (!isOpen) {
      made.style.background = isOneTensor ? colourOf(node.items[0]) : stripes(node, colourOf);
      made.classList.toggle("low", height < 34 || width < 62);
      made.classList.toggle("large", width >= 150 && height >= 70);
      return fill(made, width >= 10 + 6.4 * Math.min(node.name.length, 12) && height >= 18 && label());
    }
    const edge = hasTitle ? 3 : 0;
    const places = tile(inside, edge, hasTitle ? titleHeight : 0, width - edge + 1, height - edge + 1);
    return fill(made, hasTitle && label(), places.map((place) => box(place, here, width * height)));
  }

  function draw() {
    const node = trail.at(-1);
    const places = tile(node.item ? [node] : childrenOf(node), 0, 0, map.clientWidth + 3, map.clientHeight + 3);
    fill(map, places.map((place) => box(place, [])));
    if (map.firstChild) map.firstChild.tabIndex = 0;
  }

  function focus(button) {
    if (!button) return;
    for (const other of map.children) other.tabIndex = other === button ? 0 : -1;
    button.focus({ preventScroll: true });
  }

  function zoom(nodes) {
    const hadFocus = map.contains(document.activeElement) || crumbs.contains(document.activeElement);
    const left = trail[nodes.length];
    trail = nodes;
    hideTip();
    draw();
    fill(crumbs,
      trail.map((node, depth) => html("button", {
        "aria-current": depth + 1 === trail.length && "location",
        click: () => zoom(trail.slice(0, depth + 1)),
      }, node.name)),
      html("span", { class: "note" }, storedTotal(trail.at(-1).items)));
    if (hadFocus) focus([...map.children].find((button) => nodeOf.get(button) === left) ?? map.firstChild);
    onZoom(trail);
  }

  function onKey(event) {
    const { key, target } = event;
    if (key === "ArrowRight" || key === "ArrowDown") focus(target.nextSibling);
    else if (key === "ArrowLeft" || key === "ArrowUp") focus(target.previousSibling);
    else if ((key === "Escape" || key === "Backspace") && trail.length > 1) zoom(trail.slice(0, -1));
    else return;
    event.preventDefault();
  }

  whenResized(map, draw);
  return {
    crumbs,
    map,
    setTree: (root) => zoom([root]),
    setColours(chosen) {
      colourOf = chosen;
      if (trail.length > 0) draw();
    },
  };
}
