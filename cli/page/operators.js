"use strict";
// Operators and where they run, delegates, methods, and what a checkpoint holds besides tensors.

const placeOf = (use) => use.backend_id ?? (use.built_in ? "runtime" : "kernel");

function operatorSection(uses) {
  const places = totalsBy(uses, placeOf, (use) => use.count).map(([name, value], place) =>
    ({ name, value, colour: hue(place), figure: counted(value, "call") }));
  const colours = new Map(places.map(({ name, colour }) => [name, colour]));
  const busiest = most(uses, (use) => use.count);
  const table = dataTable({
    id: "operator-table", noun: "operator", rows: uses,
    textOf: (use) => [use.op, placeOf(use), ...use.dtypes].join(" "),
    totalOf: (found) => counted(sum(found, (use) => use.count), "call"),
    columns: [
      textColumn("Operator", (use) => use.op || "(unnamed)", { class: "name" }),
      textColumn("Runs in", placeOf, { cell: (use) => [swatch(colours.get(placeOf(use))), placeOf(use)] }),
      textColumn("Types", (use) => use.dtypes.join(", "), { optional: true, class: "long" }),
      numberColumn("Calls", (use) => use.count, null,
        { cell: (use) => [formatCount(use.count), meter(use.count / busiest, colours.get(placeOf(use)))] }),
    ],
  });
  return section("operators", "Operators", html("div", { class: "controls" }, table.search),
    places.length > 1 && stackedBar(places), table.element,
    uses.some((use) => use.delegated) ? delegateTable() : note("Nothing is delegated to a backend."));
}

function delegateTable() {
  return [html("h3", {}, "Delegates"), dataTable({
    id: "delegate-table", noun: "delegate", rows: report.delegate_blob_data, pageSize: 6,
    columns: [
      textColumn("Delegate", (blob) => blob.name, { class: "name" }),
      textColumn("Backend", (blob) => blob.backend_id),
      numberColumn("Blob", (blob) => blob.num_bytes, formatBytes),
      numberColumn("Its tensors", (blob) => blob.weight_bytes, formatBytes),
    ],
  }).element];
}

function portList(ports) {
  const describe = (port) => (port.shape ? `${port.dtype ?? "unknown"} ${formatShape(port.shape)}` : port.name);
  return firstFew(ports, describe);
}

function methodSection(methods) {
  const columns = [
    textColumn("Method", (method) => method.name, { class: "name" }),
    { title: "Inputs", cell: (method) => portList(method.inputs), class: "long" },
    { title: "Outputs", cell: (method) => portList(method.outputs), class: "long" },
    numberColumn("Weights", (method) => method.weight_bytes, formatBytes, { optional: true }),
  ];
  if (methods.some((method) => method.planned_memory_bytes !== null)) {
    columns.push(numberColumn("Planned memory", (method) => method.planned_memory_bytes, formatBytes));
  }
  return section("methods", "Methods",
    dataTable({ id: "method-table", noun: "method", rows: methods, columns }).element);
}

function objectSection(objects) {
  const columns = [
    textColumn("Object", (object) => object.name, { class: "name" }),
    textColumn("Type", (object) => object.type, { class: "long" }),
  ];
  return section("objects", "Other objects",
    dataTable({ id: "object-table", noun: "object", rows: objects, columns }).element);
}
