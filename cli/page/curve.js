"use strict";
// Traffic against budget: one line for each strategy, and a mark for the plan.

const curveColour = (curve) => (curve.strategy === "greedy" ? "var(--faint)" : "var(--accent)");

/** Round sizes from zero to at least `top`. */
function trafficTicks(top) {
  const step = 2 ** Math.max(0, Math.ceil(Math.log2(top / 5)));
  return Array.from({ length: Math.max(1, Math.ceil(top / step)) + 1 }, (_, i) => i * step);
}

/** `mark` is the plan as a point, or null if its shards have different budgets. */
function drawCurves(curves, mark, width) {
  const [height, left, right, top, bottom] = [320, 62, 28, 22, 42];
  const points = [...curves.flatMap((curve) => curve.sweep), ...(mark ? [mark] : [])];
  const power = (budget) => Math.log2(Math.max(budget, 1));
  const high = most(points, (point) => power(point.budget)) + 0.1;
  const low = Math.min(...points.map((point) => power(point.budget))) - 0.15;
  const ticks = trafficTicks(most(points, (point) => point.traffic_bytes));
  const x = (budget) => left + ((power(budget) - low) / (high - low)) * (width - left - right);
  const y = (bytes) => height - bottom - (bytes / ticks.at(-1)) * (height - top - bottom);

  const budgets = [];
  for (const { budget } of [...curves[0].sweep].reverse()) {
    if (!budgets.length || x(budgets.at(-1)) - x(budget) >= 72) budgets.push(budget);
  }
  const text = (at, anchor, content, more) => svg("text", { ...at, "text-anchor": anchor, ...more }, content);
  const axes = [
    ticks.map((bytes) => [
      svg("line", { x1: left, x2: width - right, y1: y(bytes), y2: y(bytes) }),
      text({ x: left - 8, y: y(bytes) + 4 }, "end", formatBytes(bytes)),
    ]),
    budgets.map((budget) => text({ x: x(budget), y: height - bottom + 18 }, "middle", formatBytes(budget))),
    text({ x: (left + width - right) / 2, y: height - 4 }, "middle", "Budget for each shard (logarithmic)"),
  ];

  const dot = (point, title, radius, colour) => svg("circle", {
    cx: x(point.budget), cy: y(point.traffic_bytes), r: radius, style: { fill: colour },
    tip: () => [`${title} at ${formatBytes(point.budget)}`,
                `${counted(point.shards, "shard")}, ${formatTraffic(point)} of traffic`],
  });
  const line = (curve) => [
    svg("polyline", {
      points: curve.sweep.map((point) => `${x(point.budget)},${y(point.traffic_bytes)}`).join(" "),
      style: { stroke: curveColour(curve) },
    }),
    ...curve.sweep.map((point) => dot(point, curve.strategy, 4.5, curveColour(curve))),
  ];
  return svg("svg", { width, height, role: "img", "aria-label": "Traffic against budget. The table has the points." },
    svg("g", {}, ...axes), [...curves].reverse().map(line), mark && dot(mark, "The plan", 7, "var(--traffic)"));
}

function curveTable(curves) {
  const columnOf = (curve) => {
    const points = new Map(curve.sweep.map((point) => [point.budget, point]));
    const cell = ({ budget }) => points.has(budget) &&
      [formatTraffic(points.get(budget)), html("small", {}, ` in ${formatCount(points.get(budget).shards)}`)];
    return { title: capitalised(curve.strategy), numeric: true, cell };
  };
  const budget = { title: "Budget", numeric: true, cell: (point) => formatBytes(point.budget) };
  return dataTable({
    id: "curve-table", noun: "budget", rows: curves[0].sweep, columns: [budget, ...curves.map(columnOf)], pageSize: 11,
  }).element;
}

function curveSection({ curves, plan }) {
  const budgets = new Set(plan.shards.map((shard) => shard.budget));
  const mark = budgets.size === 1 ? { ...plan, budget: [...budgets][0], shards: plan.shards.length } : null;
  const chart = html("div", { id: "curve" });
  whenResized(chart, () => fill(chart, drawCurves(curves, mark, Math.max(chart.clientWidth, 200))));
  const entries = curves.map((curve) => ({ name: curve.strategy, colour: curveColour(curve) }));
  if (mark) entries.push({ name: "the plan", colour: "var(--traffic)" });
  const { strategy } = curves[0];
  return section("traffic", "Traffic",
    html("div", { class: "columns" }, html("div", {}, chart, legend(entries)), curveTable(curves)),
    note("Each point is a whole split, as ", html("code", {}, `fxgraph split --sweep --strategy ${strategy}`),
      " makes it; the table gives its traffic and its number of shards. Budgets between the points were not tried. ",
      strategy !== "best" && ["These splits keep the model's order, which is quick. ",
        "A plan may reorder, and then fall below the line; ",
        html("code", {}, "--curve best"), " plans every point that way."],
      curves.some((curve) => curve.sweep.some((point) => point.traffic_partial)) &&
        " Some tensors that cross have no known size, so the lines are lower bounds."));
}
