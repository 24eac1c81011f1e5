"use strict";
// Figures and names as text, spelt as the commands print them.

/** Only an exact size has no decimals; the rest are rounded up. Null is unknown. */
function formatBytes(bytes) {
  if (bytes === null) return "unknown";
  let power = 0;
  while (power < 4 && bytes >= 1024 ** (power + 1)) ++power;
  const unit = 1024 ** power;
  const name = ["B", "KiB", "MiB", "GiB", "TiB"][power];
  if (bytes % unit === 0) return `${bytes / unit} ${name}`;
  const hundredths = Math.floor(bytes / unit) * 100 + Math.ceil(((bytes % unit) * 100) / unit);
  return `${(hundredths / 100).toFixed(2)} ${name}`;
}

const formatTotal = (bytes, isPartial) => formatBytes(bytes) + (isPartial ? " + ?" : "");
const formatTraffic = (of) => formatTotal(of.traffic_bytes, of.traffic_partial);
const formatChange = (bytes) => (bytes > 0 ? "+" : bytes < 0 ? "-" : "") + formatBytes(Math.abs(bytes));
const formatCount = (count) => (count === null ? "?" : count.toLocaleString("en-US"));
const formatShape = (shape) => (shape ? `[${shape.map((size) => size ?? "?").join(", ")}]` : "?");
const counted = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

/** "a, b, c and 2 more" */
function firstFew(items, describe) {
  const text = items.slice(0, 3).map(describe).join(", ");
  return items.length > 3 ? `${text} and ${formatCount(items.length - 3)} more` : text;
}

function formatShare(part, whole) {
  return whole > 0 && part !== null ? `${(Math.round((1000 * part) / whole) / 10).toFixed(1)}%` : "";
}

/** Spells out control characters, and those that would reorder the text around them. */
function printable(text) {
  return text.replace(/[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g, (found) => {
    const digits = found.charCodeAt(0).toString(16);
    return digits.length <= 2 ? `\\x${digits.padStart(2, "0")}` : `\\u${digits.padStart(4, "0")}`;
  });
}

/** A key that sorts layer 2 before layer 10. It is many times faster than a collator. */
const naturalKey = (text) => text.toLowerCase().replace(/\d+/g, (digits) => digits.padStart(10, "0"));
const compare = (a, b) => (a < b ? -1 : a > b ? 1 : 0);
const sum = (items, valueOf) => items.reduce((total, item) => total + (valueOf(item) ?? 0), 0);
const most = (items, valueOf) => items.reduce((top, item) => Math.max(top, valueOf(item) ?? 0), 0);

/** Pairs of a key and the total of its items, largest first. */
function totalsBy(items, keyOf, valueOf) {
  const totals = new Map();
  for (const item of items) {
    const key = keyOf(item);
    totals.set(key, (totals.get(key) ?? 0) + (valueOf(item) ?? 0));
  }
  return [...totals].sort((a, b) => b[1] - a[1]);
}
