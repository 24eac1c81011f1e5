#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include <fxgraph/analysis/analyze.hpp>
#include <fxgraph/analysis/total_weight.hpp>
#include <fxgraph/split/split.hpp>

namespace fxgraph {

/// What one budget buys.
struct sweep_point {
  byte_count budget = 0;
  std::size_t shards = 0;
  byte_count largest_shard = 0;
  byte_total traffic{};
  byte_count duplicated_bytes = 0;
  optimality optimal = optimality::unproven;
};

/// The cost of splitting at each of a range of budgets. It starts at the least that works, and goes
/// on at round ones (2, 3, 4, 6, 8, 12 and so on, times a power of 1,024) until one holds every
/// weight. Budgets below a 256th of that are left out, and `options.budgets` is ignored. Throws
/// what `split` throws.
template <computation_graph G, split_strategy Strategy = default_strategy>
std::vector<sweep_point> sweep(const G& graph, const split_options& options = {},
                               Strategy&& strategy = {}) {
  splitter<G> prepared(graph, options);
  const byte_count total = analyze(graph, total_weight{}).bytes;
  std::vector<sweep_point> points;
  const auto add_point = [&](byte_count budget) {
    prepared.set_budget(budget);
    const partition parts = prepared.run(strategy);
    byte_count largest = 0;
    for (const shard& part : parts) largest = std::max(largest, part.weight_bytes);
    points.push_back({budget,
                      parts.size(),
                      largest,
                      {parts.traffic_bytes, parts.unknown_crossings},
                      parts.duplicated_bytes,
                      parts.optimal});
  };

  const byte_count least = prepared.least_budget();
  if (least >= total / 256) add_point(least);
  const auto is_done = [&] {
    return !points.empty() && (points.back().shards <= 1 || points.back().budget >= total);
  };
  for (byte_count budget = 2; !is_done(); budget += budget / (budget % 3 == 0 ? 3 : 2)) {
    if (budget > least && budget >= total / 256) add_point(budget);
  }
  return points;
}

}  // namespace fxgraph
