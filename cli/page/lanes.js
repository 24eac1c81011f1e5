"use strict";
// Plans side by side. Each is a lane of shards, as wide as their weight and with their modules in
// running order. A post at each cut is as high as what the next shard receives.

const mostBlocksInLane = 120;

/** A module's path up to its first number, such as "model.layers.3". */
function blockOf(module) {
  const steps = module.split(".");
  const numbered = steps.findIndex((step) => /^\d+$/.test(step));
  return steps.slice(0, numbered < 0 ? steps.length : numbered + 1).join(".");
}

/** Runs of neighbours in one block. A run lighter than `least` takes in the next light one. */
function moduleRuns(shard, least) {
  const tiedModules = new Map(shard.tied_modules);
  const runs = [];
  for (const place of shard.tensors) {
    const { module, op, stored_bytes: bytes } = tensors[place];
    const name = blockOf(tiedModules.get(place) || module) || op;
    if (runs.at(-1)?.name === name) runs.at(-1).bytes += bytes;
    else runs.push({ name, last: name, bytes });
  }
  const merged = [];
  for (const run of runs) {
    const before = merged.at(-1);
    if (!before || before.bytes >= least || run.bytes >= least) merged.push(run);
    else Object.assign(before, { last: run.name, bytes: before.bytes + run.bytes });
  }
  return merged;
}

function moduleBox({ name, last, bytes }) {
  const steps = name.split(".");
  const isNumbered = /^\d+$/.test(steps.at(-1));
  return html("span", {
    class: "module", style: { flex: bytes },
    tip: () => [(name === last ? name : `${name} \u2026 ${last}`) || "(no module)", formatBytes(bytes)],
  }, name === last && [
    html("span", { class: "long" }, steps.slice(isNumbered ? -2 : -1).join(".")),
    isNumbered && html("span", { class: "short" }, steps.at(-1)),
  ]);
}

const largestFirst = (received) => [...received].sort((a, b) => compare(b.bytes ?? Infinity, a.bytes ?? Infinity));

function describeCrossing({ name, dtype, shape, bytes, from }) {
  const type = shape ? ` ${dtype} ${formatShape(shape)}` : "";
  return `${name}${type}: ${formatBytes(bytes)} from shard ${from}`;
}

function cutPost(shard, number, mostTraffic) {
  const received = largestFirst(shard.receives);
  const names = received.slice(0, 3).map((tensor) => tensor.name).join(", ");
  return html("span", {
    class: "cut",
    tip: () => [`Shard ${number} receives ${formatTraffic(shard)}`, ...received.slice(0, 8).map(describeCrossing),
                received.length > 8 && `and ${received.length - 8} more`],
  }, html("i", { style: { height: `${(100 * shard.traffic_bytes) / (mostTraffic || 1)}%` } }),
     html("span", {}, html("b", {}, formatTraffic(shard)),
       html("small", {}, names, received.length > 3 && ` +${received.length - 3}`)));
}

/** Draws `count` shards from `first` as one block, with the cut before the one that receives most. */
function shardBlock(plan, first, count, scale, colour) {
  const shards = plan.shards.slice(first, first + count);
  const weight = sum(shards, (shard) => shard.weight_bytes);
  const title = shards.length === 1 ? `${first}` : `${first}\u2013${first + shards.length - 1}`;
  const busiest = shards.reduce((a, b) => (b.traffic_bytes > a.traffic_bytes ? b : a));
  const hasCut = !report.split.is_checkpoint && first + shards.length > 1;
  return html("div", { class: "shard", style: { flex: weight || 1 } },
    hasCut && cutPost(busiest, first + shards.indexOf(busiest), scale.traffic),
    html("div", {
      class: "body", style: { background: colour },
      tip: () => [`${capitalised(shardNoun)} ${title}`, formatBytes(weight), count === 1 && shards[0].span],
    }, html("span", { class: "label" }, html("b", {}, title), html("span", {}, formatBytes(weight))),
       html("div", { class: "modules" }, count === 1 && moduleRuns(shards[0], scale.weight / 300).map(moduleBox))));
}

/** Each of `lanes` has a `title`, a `summary`, a `plan` and a `colourOf(number)`. */
function drawLanes(lanes) {
  const weightOf = ({ plan }) => sum(plan.shards, (shard) => shard.weight_bytes);
  const scale = {
    weight: most(lanes, weightOf),
    traffic: most(lanes, ({ plan }) => most(plan.shards, (shard) => shard.traffic_bytes)),
  };
  return lanes.map((lane) => {
    const { plan } = lane;
    const each = Math.ceil(plan.shards.length / mostBlocksInLane);
    const blocks = [];
    for (let first = 0; first < plan.shards.length; first += each) {
      blocks.push(shardBlock(plan, first, each, scale, lane.colourOf(each > 1 ? 0 : first)));
    }
    const hasCuts = !report.split.is_checkpoint && blocks.length > 1;
    return html("div", { id: `lane-${lane.title.toLowerCase()}`, class: "lane" },
      html("p", {}, html("b", {}, lane.title), lane.summary, each > 1 && `; drawn ${each} to a block`),
      html("div", {
        class: `shards ${hasCuts ? "with-cuts" : ""} ${blocks.length > 24 ? "dense" : ""}`,
        role: "img", "aria-label": "The shards in order. The table below has their figures.",
        style: { width: `${scale.weight > 0 ? (100 * weightOf(lane)) / scale.weight : 100}%` },
      }, blocks));
  });
}
