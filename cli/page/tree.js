"use strict";
// Tensors in nested groups. A node has a `name`, a `value` in bytes, and either an `item` or
// `items` and a `depth`. Its children are made when they are first asked for.

const deepestPath = 32;
const mostChildren = 256;
const boxesForTheRest = 48;

const moduleSteps = (tensor) => (tensor.module ? tensor.module.split(".", deepestPath) : []);

/** By name: the groups that a tensor is in, from the outside inward. The first is the default. */
function groupings() {
  const ways = new Map();
  const byModule = (tensor) => (tensor.module ? moduleSteps(tensor) : ["(no module)"]);
  if (hasModules) ways.set("module", byModule);
  if (tensors.some((tensor) => tensor.op)) {
    ways.set("operator", (tensor) => [tensor.op || "(no operator)", ...moduleSteps(tensor)]);
  }
  ways.set("dtype", (tensor) => [tensor.dtype, ...moduleSteps(tensor)]);
  return ways;
}

function groupNode(name, items, depth, stepsOf) {
  return { name, items, depth, stepsOf, value: sum(items, (item) => item.stored_bytes) };
}

/** Its name leaves out the module or delegate that it starts with. */
function leafNode(item) {
  const owner = item.module?.split(".").at(-1) || item.delegate;
  const at = owner ? Math.max(item.name.lastIndexOf(`${owner}.`), item.name.lastIndexOf(`${owner}/`)) : -1;
  const name = (at >= 0 && item.name.slice(at + owner.length + 1)) || item.name;
  return { name, item, items: [item], value: item.stored_bytes ?? 0 };
}

/** `items` are largest first, and so are those of every node. */
function makeTree(items, grouping) {
  const steps = new Map(items.map((item) => [item, item.isBlob ? ["(delegate blobs)"] : grouping(item)]));
  const root = groupNode("All", items, 0, (item) => steps.get(item));
  const [only, ...others] = childrenOf(root);
  return others.length > 0 || only.item ? root : only;
}

/** A module with only one thing in it stands for that thing. */
function shortened(node) {
  const isModule = ({ items, depth, stepsOf }) =>
    depth > stepsOf(items[0]).length - moduleSteps(items[0]).length;
  while (node.stepsOf && isModule(node)) {
    const inner = node.stepsOf(node.items[0])[node.depth];
    if (inner === undefined && node.items.length === 1) return { ...leafNode(node.items[0]), name: node.name };
    if (inner === undefined || node.items.some((item) => node.stepsOf(item)[node.depth] !== inner)) break;
    node = { ...node, name: `${node.name}.${inner}`, depth: node.depth + 1 };
  }
  return node;
}

/** Too many to draw or to step through: the light ones go into a few boxes of neighbours. */
function bundled(nodes) {
  if (nodes.length <= mostChildren) return nodes;
  const least = sum(nodes, (node) => node.value) / (mostChildren - boxesForTheRest);
  const boxes = nodes.filter((node) => node.value > least);
  const light = nodes.slice(boxes.length);
  const each = Math.ceil(light.length / boxesForTheRest);
  for (let first = 0; first < light.length; first += each) {
    const members = light.slice(first, first + each);
    const name = `${members[0].name} \u2026 ${members.at(-1).name}`;
    const items = members.flatMap((member) => member.items);
    boxes.push(members.length === 1 ? members[0] : { ...groupNode(name, items), members });
  }
  return boxes.sort((a, b) => b.value - a.value);
}

function divide({ items, depth, stepsOf }) {
  const groups = new Map();
  const nodes = [];
  for (const item of items) {
    const step = stepsOf(item)[depth];
    if (step === undefined) nodes.push(leafNode(item));
    else if (groups.has(step)) groups.get(step).push(item);
    else groups.set(step, [item]);
  }
  for (const [name, members] of groups) nodes.push(groupNode(name, members, depth + 1, stepsOf));
  for (const node of nodes) node.key = naturalKey(node.name);
  return nodes.sort((a, b) => b.value - a.value || compare(a.key, b.key));
}

/** The boxes inside a node, largest first. A tensor has none. */
function childrenOf(node) {
  if (node.item) return [];
  return (node.children ??= bundled(node.members ?? divide(node)).map(shortened));
}
