"use strict";
// The split: its lanes, and the table of its shards.

function costOf(plan) {
  const count = counted(plan.shards.length, shardNoun);
  return report.split.is_checkpoint ? count : `${count}, ${formatTraffic(plan)} of traffic`;
}

function budgetsOf({ shards }) {
  const last = shards.findLastIndex((shard, number) => number === 0 || shard.budget !== shards[number - 1].budget);
  return shards.slice(0, last + 1).map((shard) => formatBytes(shard.budget)).join(", then ");
}

function receivedList({ receives }) {
  if (receives.length === 0) return "";
  const received = largestFirst(receives);
  const list = html("ul");
  const toggle = () => fill(list, received.map((tensor) => html("li", {}, describeCrossing(tensor))));
  return html("details", { toggle },
    html("summary", {}, received[0].name, received[0].shape && ` ${formatShape(received[0].shape)}`,
      received.length > 1 && ` and ${formatCount(received.length - 1)} more`), list);
}

function shardRows(lane) {
  const ends = ({ tensors: places }) => [...new Set([places[0], places.at(-1)])].map((place) => tensors[place]?.name);
  return lane.plan.shards.map((shard, number) =>
    ({ ...shard, number, colour: lane.colourOf(number), span: shard.span ?? ends(shard).join(" .. ") }));
}

function shardTable(lane) {
  const columns = [
    { title: capitalised(shardNoun), cell: (shard) => [swatch(shard.colour), `${shard.number}`] },
    numberColumn("Weight", (shard) => shard.weight_bytes, null,
      { cell: (shard) => (shard.oversized ? "oversized " : "") + formatBytes(shard.weight_bytes) }),
  ];
  if (report.split.is_checkpoint) {
    columns.push(numberColumn("Tensors", (shard) => shard.tensors.length, formatCount),
      { title: "From first to last", cell: (shard) => shard.span, class: "name" });
  } else {
    columns.push(numberColumn("Nodes", (shard) => shard.nodes, formatCount, { optional: true }),
      { title: "Modules", cell: (shard) => shard.span, class: "long", optional: true },
      numberColumn("Receives", (shard) => shard.traffic_bytes, null, { cell: formatTraffic }),
      { title: "What crosses", cell: receivedList, class: "long" });
  }
  return dataTable({ id: "shard-table", noun: shardNoun, rows: shardRows(lane), columns });
}

function splitSections(split) {
  const { plan, greedy } = split;
  const title = `${capitalised(shardNoun)}s`;
  if (plan.shards.length === 0) {
    return [section("shards", title, note("The graph computes nothing, so it needs no shard."))];
  }
  const proof = split.is_checkpoint ? "" : ` (${plan.proof})`;
  const lanes = [{ title: "Plan", summary: costOf(plan) + proof, plan, colourOf: hue }];
  if (greedy) {
    const summary = `${costOf(greedy)} (fills each shard, then cuts)`;
    lanes.push({ title: "Greedy", summary, plan: greedy, colourOf: () => noHue });
  }
  const table = shardTable(lanes[0]);
  const list = (name) => table.setRows(shardRows(lanes[name === "plan" ? 0 : 1]));

  const facts = [`The budget is ${budgetsOf(plan)} of weights in each ${shardNoun}.`];
  if (report.methods.length > 1) facts.push(`The method is ${split.method}.`);
  if (split.assumed.length > 0) facts.push(`Sizes assume ${split.assumed.join(", ")}.`);
  if (plan.duplicated_bytes > 0) facts.push(`${formatBytes(plan.duplicated_bytes)} of weights are duplicated.`);
  if (!split.is_checkpoint) {
    facts.push("Width is weight, and the post at each cut is what the next shard receives.");
    if (!greedy) facts.push("The greedy rule finds no split.");
  }
  return [
    section("shards", title, note(facts.join(" ")),
      split.notes.map((text) => html("p", { class: "warning" }, text)), drawLanes(lanes),
      greedy && html("div", { class: "toolbar" }, choice("shards-of", "List", ["plan", "greedy"], list)),
      table.element),
    split.curves.length > 0 && curveSection(split),
  ];
}
