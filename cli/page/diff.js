"use strict";
// What changed since the old version, by module, tensor or operator.

/** A bar that leaves the middle of its cell to the left for less, and to the right for more. */
function changeMeter(bytes, largest) {
  const width = (50 * Math.abs(bytes)) / (largest || 1);
  return html("span", { class: "meter signed" }, html("i", {
    style: {
      width: `${width}%`, "margin-left": `${bytes < 0 ? 50 - width : 50}%`,
      background: bytes < 0 ? "var(--shrank)" : "var(--grew)",
    },
  }));
}

function changeTable(rows, noun) {
  const largest = most(rows, (row) => Math.abs(row.change));
  const nameOf = (row) => (row.section ? `(${row.name})` : row.name || `(no ${noun})`);
  const sides = [
    textColumn("Old", (row) => row.old ?? "", { optional: true }),
    textColumn("New", (row) => row.new ?? "", { optional: true }),
  ];
  return dataTable({
    id: "change-table", noun: "change", textOf: nameOf,
    rows: [...rows].sort((a, b) => Math.abs(b.change) - Math.abs(a.change)),
    totalOf: (found) => formatChange(sum(found, (row) => row.change)),
    columns: [
      textColumn(capitalised(noun), nameOf, { class: "name" }),
      ...(noun === "module" ? [] : sides),
      numberColumn("Change", (row) => row.change, null,
        { cell: (row) => [formatChange(row.change), changeMeter(row.change, largest)] }),
    ],
  });
}

function diffSection(diff) {
  const [search, list] = [html("span"), html("div")];
  function listBy(noun) {
    const table = changeTable(diff[`${noun}s`], noun);
    fill(search, table.search);
    fill(list, table.element);
  }
  listBy("tensor");
  const version = (title, file, bytes) => html("div", {},
    html("span", {}, html("b", {}, title), file),
    meter(bytes / Math.max(diff.old_size, diff.new_size), title === "Old" ? noHue : hue(0)),
    html("span", {}, formatBytes(bytes)));
  return section("changes", "Changes",
    html("div", { class: "controls" }, choice("changes-by", "By", ["tensor", "module", "operator"], listBy), search),
    html("div", { class: "versions" },
      version("Old", diff.file, diff.old_size), version("New", report.file, diff.new_size)),
    diff.partial && html("p", { class: "warning" }, "This is partial: some weights are in other files."),
    list,
    note("Each list sums to the change in size; a name in brackets is a section of the file. ",
      "A tensor that only moved, or has new values, is no change. The rest of this page shows the new version."));
}
