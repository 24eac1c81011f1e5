"use strict";
// The title and the headline figures.

function figure(id, title, value, detail) {
  return html("div", { id }, html("dt", {}, title), html("dd", {}, value), html("dd", { class: "note" }, detail));
}

function headlineFigures() {
  const { overview, operators, split, diff } = report;
  const isCounted = tensors.every((tensor) => tensor.numel !== null);
  const dtypes = totalsBy(tensors, (tensor) => tensor.dtype, (tensor) => tensor.stored_bytes);
  const calls = sum(operators, (use) => use.count);
  const delegated = sum(operators, (use) => (use.delegated ? use.count : 0));
  const kinds = counted(new Set(operators.map((use) => use.op)).size, "operator");
  const mostly = ([name]) =>
    dtypes.length === 1 ? `all ${name}` : `${name} and ${counted(dtypes.length - 1, "other type")}`;
  return [
    figure("file-size", "Size on disk", formatBytes(overview.model_size),
      diff ? `${formatChange(diff.change)} from ${formatBytes(diff.old_size)}` : counted(overview.model_size, "byte")),
    figure("weight-size", "Weights", formatTotal(overview.total_tensor_data_size, overview.partial),
      counted(tensors.length, "tensor")),
    blobs.length > 0 && figure("blob-size", "Delegate blobs", formatBytes(overview.total_delegate_blob_data_size),
      tensors.length > 0 ? counted(blobs.length, "blob") : "which may hold the weights"),
    tensors.length > 0 && isCounted &&
      figure("elements", "Elements", formatCount(sum(tensors, (tensor) => tensor.numel)), mostly(dtypes[0])),
    calls > 0 && figure("calls", "Operator calls", formatCount(calls),
      delegated > 0 ? `${formatShare(delegated, calls)} delegated` : `of ${kinds}`),
    split && figure("shard-count", `${capitalised(shardNoun)}s`, formatCount(split.plan.shards.length),
      split.is_checkpoint ? "packed in order" : `${formatTraffic(split.plan)} of traffic`),
  ];
}

/** `sections` are those of the page, which it links to. */
function headline(sections) {
  const parts = Object.entries(report.sections).map(([name, value], place) =>
    ({ name, value, colour: hue(place), figure: formatBytes(value) }));
  const missing = report.missing_keys;
  return [
    html("div", { class: "title" },
      html("h1", {}, report.file), html("span", { class: "chip" }, report.format),
      html("nav", { "aria-label": "Sections" },
        sections.map((part) => html("a", { href: `#${part.id}` }, part.firstChild.textContent)))),
    html("div", { class: "card" },
      html("dl", { class: "figures" }, headlineFigures()),
      html("div", { id: "sections" }, stackedBar(parts)),
      missing.length > 0 && html("p", { class: "warning" },
        `The totals are partial: the data of ${counted(missing.length, "key")}, such as ${missing[0]}, `,
        "is in another file. Give that file with --data.")),
  ];
}
