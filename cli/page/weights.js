"use strict";
// The treemap, and the table of the tensors that it shows.

function tensorName(tensor) {
  const notes = tensor.aliases.length > 0 ? [`also ${firstFew(tensor.aliases, String)}`] : [];
  if (tensor.num_bytes !== tensor.stored_bytes) notes.push(`${formatBytes(tensor.num_bytes)} of elements`);
  return [html("span", {}, tensor.name), notes.length > 0 && html("small", {}, notes.join(", "))];
}

function tensorTable(colourOf) {
  const whole = report.overview.total_tensor_data_size;
  const largest = most(tensors, (tensor) => tensor.stored_bytes);
  const share = ({ stored_bytes: bytes }) => formatShare(bytes, whole);
  const columns = [
    textColumn("Tensor", (tensor) => tensor.name, { cell: tensorName, class: "name" }),
    textColumn("Type", (tensor) => tensor.dtype),
    textColumn("Shape", (tensor) => formatShape(tensor.shape), { optional: true }),
    tensors.some((tensor) => tensor.op) && textColumn("Read by", (tensor) => tensor.op, {
      optional: true, class: "long",
      cell: (tensor) => [tensor.op, tensor.delegate && html("small", {}, ` in ${tensor.delegate}`)],
    }),
    report.split && numberColumn(capitalised(shardNoun), (tensor) => tensor.shards?.[0], null,
      { cell: shardsOf, optional: true }),
    numberColumn("Elements", (tensor) => tensor.numel, formatCount, { optional: true }),
    numberColumn("Stored", (tensor) => tensor.stored_bytes, formatBytes),
    { title: "Share", numeric: true, optional: true,
      cell: (tensor) => tensor.stored_bytes !== null &&
        [share(tensor), meter(tensor.stored_bytes / largest, colourOf(tensor))] },
  ];
  return dataTable({
    id: "tensor-table", noun: "tensor", rows: tensors, columns: columns.filter(Boolean), totalOf: storedTotal,
    textOf: (tensor) =>
      [tensor.name, ...tensor.aliases, tensor.module, tensor.dtype, formatShape(tensor.shape),
       tensor.op, tensor.delegate].join(" "),
  });
}

function weightSections() {
  const items = [...tensors, ...blobs].sort((a, b) => b.stored_bytes - a.stored_bytes);
  if (items.length === 0) return [section("weights", "Weights", note("The model stores no tensor."))];
  const [groups, colours] = [groupings(), colourings(items)];
  const [[grouping], [colouring]] = [groups.keys(), colours.keys()];
  let colourOf = () => noHue;

  const table = tensorTable((tensor) => colourOf(tensor));
  const scope = note();
  const key = html("div");
  let listed = tensors;
  const view = treemap((trail) => {
    listed = trail.at(-1).items.filter((item) => !item.isBlob);
    table.setRows(listed);
    key.classList.toggle("zoomed", trail.length > 1);
    fill(scope, trail.length > 1 && [
      `Only those in ${trail.slice(1).map((node) => node.name).join(" \u203a ")}. `,
      html("button", { class: "link", click: () => (view.setTree(trail[0]), table.search.focus()) }, "Show all"),
    ]);
  });
  const groupBy = (name) => view.setTree(makeTree(items, groups.get(name)));
  function colourBy(name) {
    const chosen = colours.get(name)();
    colourOf = chosen.colourOf;
    view.setColours(colourOf);
    table.setRows(listed);
    fill(key, legend(chosen.entries));
  }
  colourBy(colouring);
  groupBy(grouping);

  const unknown = items.filter((item) => item.stored_bytes === null).length;
  const isDrawn = items.some((item) => item.stored_bytes > 0);
  const map = section("weights", "Weights",
    isDrawn && [
      html("div", { class: "controls" },
        choice("group-by", "Group by", [...groups.keys()], groupBy),
        choice("colour-by", "Colour by", [...colours.keys()], colourBy)),
      html("div", { class: "above-map" }, view.crumbs,
        note("Click to zoom in. Keys: arrows choose, Enter zooms in, Escape out.")),
      view.map, key,
    ],
    unknown > 0 && note(`Not drawn: ${counted(unknown, "tensor")} whose stored size is unknown.`),
    report.delegate_blob_data.length > 0 && !hasModules && tensors.length > 0 &&
      note("This file names no modules. To recover them, give the model's source with ",
        html("code", {}, "--names"), "."));
  return [map, tensors.length > 0 &&
    section("tensors", "Tensors", html("div", { class: "controls" }, table.search), scope, table.element)];
}
