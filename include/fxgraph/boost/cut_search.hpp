#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include <fxgraph/boost/cut_front.hpp>
#include <fxgraph/boost/cut_reduction.hpp>
#include <fxgraph/boost/minimum_cut.hpp>

// The search for the front. docs/algorithms/device-server.md says why each step is right.

namespace fxgraph::detail {

/// A far smaller problem with the same front. A cut loses nothing by dropping the tasks that the
/// cheapest cut of all leaves on the server, so those join the sink.
inline cut_problem reduce_cuts(cut_problem problem) {
  problem = contract_cuts(std::move(problem));
  const std::vector<bool> on_device = minimum_cut(problem, {});
  disjoint_sets sets(problem.task_count());
  for (task_id task = 0; task < problem.sink(); ++task) {
    if (!on_device[task]) sets.join(task, problem.sink());
  }
  return contract_cuts(merge_tasks(problem, sets));
}

/// Offers every cut to the front. Returns false if the work ran out first.
inline bool scan_ideals(const cut_problem& problem, cut_front& front, work_cap work) {
  cut_scanner device(problem, front);
  const auto add = [&](task_id task) {
    if (task == problem.sink() || (device.empty() && task != cut_problem::source)) return false;
    work.spend(problem.reads[task].size() + problem.weights[task].size());
    device.push(task);
    return true;
  };
  return walk_ideals<split_problem>(problem, work, add, [&](task_id) { device.pop(); });
}

/// By task: how many of the cuts found on the front's convex hull have it on the device. A price on
/// weight finds one of them. Between two, the price at which they tie finds another, if any is
/// there. About two maximum flows for each corner.
inline std::vector<std::size_t> hull_counts(const cut_problem& problem) {
  std::vector<std::size_t> counts(problem.task_count());
  const auto solve = [&](cut_prices prices) {
    const std::vector<bool> on_device = minimum_cut(problem, prices);
    cut_tally tally(problem);
    for (task_id task = 0; task < problem.sink(); ++task) {
      if (!on_device[task]) continue;
      tally.add(task);
      ++counts[task];
    }
    return tally.figures();
  };
  std::vector<std::pair<cut_figures, cut_figures>> gaps{
      {solve({.stored = max_bytes}), solve({.stored = 0})}};
  while (!gaps.empty()) {
    const auto [light, heavy] = gaps.back();
    gaps.pop_back();
    if (light.cost == heavy.cost) continue;
    const cut_prices even{.sent = heavy.weight - light.weight, .stored = light.cost - heavy.cost};
    const auto total = [&](cut_figures cut) {
      return even.sent * cut.cost + even.stored * cut.weight;
    };
    const cut_figures found = solve(even);
    if (total(found) < total(light)) gaps.insert(gaps.end(), {{light, found}, {found, heavy}});
  }
  return counts;
}

/// Offers the cuts along two orders: the given one, and one that passes through every cut on the
/// hull. There is such an order because a lower price on weight only adds tasks to the device.
inline void scan_hull_and_prefixes(const cut_problem& problem, cut_front& front) {
  std::vector<task_id> order(problem.sink());
  const auto scan = [&] {
    cut_scanner device(problem, front);
    for (const task_id task : order) device.push(task);
  };
  std::iota(order.begin(), order.end(), task_id{0});
  scan();
  const std::vector<std::size_t> counts = hull_counts(problem);
  std::ranges::stable_sort(order, std::greater(), [&](task_id task) { return counts[task]; });
  scan();
}

}  // namespace fxgraph::detail
