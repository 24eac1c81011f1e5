"use strict";
// The ways to colour tensors. Each gives `colourOf(item)` and the entries of its legend.

const hueCount = 8;
const hue = (number) => `var(--hue-${number % hueCount})`;
const noHue = "var(--no-hue)";

/** The heaviest kinds get a hue each. An empty kind is none. */
function colourByKind(items, kindOf) {
  const totals = totalsBy(items, kindOf, (item) => item.stored_bytes);
  const named = totals.filter(([kind, bytes]) => kind && bytes > 0).slice(0, hueCount);
  const hues = new Map(named.map(([kind], place) => [kind, hue(place)]));
  const whole = sum(totals, ([, bytes]) => bytes);
  const entries = named.map(([name, bytes]) => ({ name, colour: hues.get(name), figure: formatShare(bytes, whole) }));
  const rest = sum(totals, ([kind, bytes]) => (hues.has(kind) ? 0 : bytes));
  if (rest > 0) entries.push({ name: "other", colour: noHue, figure: formatShare(rest, whole) });
  return { entries, colourOf: (item) => hues.get(kindOf(item)) ?? noHue };
}

/** The last part of its module's path that is not a number, such as "q_proj" or "dense_*". */
function layerOf(item) {
  if (item.isBlob) return `${item.backend} blobs`;
  return (item.layer ??= item.module.split(".").findLast((part) => /\D/.test(part))?.replace(/_\d+/g, "_*") ?? item.op);
}

function colourByShard() {
  const shards = report.split.plan.shards;
  const nameOf = (number) =>
    `${shardNoun} ${number}${number + hueCount < shards.length ? `, ${number + hueCount}, \u2026` : ""}`;
  const entries = shards.slice(0, hueCount).map((_, number) => ({ name: nameOf(number), colour: hue(number) }));
  const colourOf = (item) => (item.shards?.length === 1 ? hue(item.shards[0]) : noHue);
  if ([...tensors, ...blobs].some((item) => colourOf(item) === noHue)) {
    entries.push({ name: "several, or none", colour: noHue });
  }
  return { entries, colourOf };
}

function colourByChange() {
  const changed = report.diff.tensors.filter((row) => !row.section && row.new);
  const changes = new Map(changed.map((row) => [row.name, row]));
  const colours = { new: hue(1), grew: "var(--grew)", shrank: "var(--shrank)", "same size": noHue };
  const kindOf = (row) => (!row?.change ? "same size" : !row.old ? "new" : row.change > 0 ? "grew" : "shrank");
  return {
    entries: Object.entries(colours).map(([name, colour]) => ({ name, colour })),
    colourOf: (item) => (item.isBlob ? "var(--line)" : colours[kindOf(changes.get(item.name))]),
  };
}

/** By name; the first is the default. */
function colourings(items) {
  const ways = new Map();
  if (report.diff) ways.set("change", colourByChange);
  ways.set("layer", () => colourByKind(items, layerOf));
  ways.set("dtype", () => colourByKind(items, (item) => item.dtype ?? ""));
  if (report.split) ways.set(shardNoun, colourByShard);
  return ways;
}
