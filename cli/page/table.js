"use strict";
// A table that sorts, searches and turns pages. Only one page of rows is ever in the document.

/**
 * A column has a `title` and a `cell(row)`. With a `key(row)` it sorts; a `numeric` one is aligned
 * right and sorts largest first; an `optional` one is left out of a narrow window.
 * `textOf(row)` turns on the search, and `totalOf(rows)` describes the rows that it finds.
 */
function dataTable({ id, noun, columns, rows, textOf, totalOf, pageSize = 12 }) {
  let sorted = null;
  let isDescending = false;
  let listed = rows;
  let found = rows;
  let page = 0;
  const texts = new Map();

  const classOf = (column) =>
    `${column.numeric ? "numeric" : ""} ${column.optional ? "optional" : ""} ${column.class ?? ""}`;
  const headings = columns.map((column) => html("th", { scope: "col", class: classOf(column) },
    column.key ? html("button", { click: () => sortBy(column) }, column.title) : column.title));
  const body = html("tbody");
  const status = html("span", { role: "status" });
  const turner = (title, step) => html("button", { click: () => show(page + step) }, title);
  const [previous, next] = [turner("Previous", -1), turner("Next", 1)];
  const pager = html("span", { class: "pager" }, previous, next);
  const search = textOf && html("input", {
    type: "search", placeholder: `Search ${noun}s`, "aria-label": `Search ${noun}s`,
    spellcheck: "false", autocomplete: "off", input: filter,
  });
  const foot = html("div", { class: "table-foot" }, status, pager);

  function show(wanted) {
    const last = Math.max(0, Math.ceil(found.length / pageSize) - 1);
    page = Math.max(0, Math.min(wanted, last));
    const first = page * pageSize;
    const shown = found.slice(first, first + pageSize);
    fill(body, shown.map((row) =>
      html("tr", {}, columns.map((column) => html("td", { class: classOf(column) }, column.cell(row))))));
    fill(status, last > 0 && `${formatCount(first + 1)}\u2013${formatCount(first + shown.length)} of `,
      counted(found.length, noun), totalOf && `, ${totalOf(found)}`);
    // A disabled button would lose the keyboard's place.
    previous.setAttribute("aria-disabled", page === 0);
    next.setAttribute("aria-disabled", page === last);
    pager.hidden = last === 0;
    foot.hidden = last === 0 && !search;
  }

  function searchText(row) {
    if (!texts.has(row)) texts.set(row, printable(textOf(row)).toLowerCase());
    return texts.get(row);
  }

  function filter() {
    const words = search ? search.value.toLowerCase().split(" ").filter(Boolean) : [];
    found = listed.filter((row) => words.every((word) => searchText(row).includes(word)));
    show(0);
  }

  function arrange() {
    const keyOf = (row) => (sorted.numeric ? (sorted.key(row) ?? -Infinity) : naturalKey(sorted.key(row)));
    const sign = isDescending ? -1 : 1;
    listed = !sorted ? rows : rows
      .map((row) => ({ row, key: keyOf(row) }))
      .sort((a, b) => sign * compare(a.key, b.key))
      .map(({ row }) => row);
    filter();
  }

  function sortBy(column) {
    isDescending = column === sorted ? !isDescending : Boolean(column.numeric);
    sorted = column;
    headings.forEach((heading) => heading.removeAttribute("aria-sort"));
    headings[columns.indexOf(column)].setAttribute("aria-sort", isDescending ? "descending" : "ascending");
    arrange();
  }

  show(0);
  const table = html("table", { "aria-label": `${noun}s` }, html("thead", {}, html("tr", {}, headings)), body);
  return {
    search,
    element: html("div", { id }, html("div", { class: "scroller" }, table), foot),
    setRows(others) {
      rows = others;
      arrange();
    },
  };
}

const textColumn = (title, textOf, more) => ({ title, cell: textOf, key: textOf, ...more });
const numberColumn = (title, key, format, more) =>
  ({ title, key, cell: (row) => format(key(row)), numeric: true, ...more });
