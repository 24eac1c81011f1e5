#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <fxgraph/split/best/label_search.hpp>
#include <fxgraph/split/best/twins.hpp>

namespace fxgraph::detail {

struct exact_result {
  bool finished = false;
  split_score least{};           ///< If finished: no split scores less.
  std::vector<task_id> order{};  ///< One that beats the given score, or empty.
};

/// Searches all orders that respect the `barriers`, which must include the forced cuts, for a split
/// that scores less than `to_beat`. Requires that score to be a real one if the budget is
/// minimised.
template <class Problem>
exact_result search_exactly(const Problem& source, const std::vector<task_id>& barriers,
                            empty_shards empty, split_score to_beat, work_cap& work) {
  // A lattice that the labels could not cross is not worth building.
  constexpr std::uint64_t steps_for_an_ideal = 100;
  constexpr std::uint64_t most_for_memory = 8'000'000;
  const std::uint64_t most_ideals = std::min(work.left() / steps_for_an_ideal, most_for_memory);
  const auto lattice = ideal_lattice<Problem>::of(source, barriers, most_ideals, work);
  if (!lattice) return {};
  Problem problem = merge_twins(source);
  exact_result result{.least = to_beat};

  // The largest shard is settled first, and becomes the budget under which traffic is minimised.
  if (problem.minimise_budget && to_beat.largest > 0) {
    problem.budgets = {to_beat.largest - 1};
    auto lighter = label_search(problem, *lattice, empty, {}, work).run();
    if (!lighter.finished) return {};
    if (!lighter.order.empty()) result.least = {.largest = static_cast<byte_count>(lighter.cost)};
    result.order = std::move(lighter.order);
  }
  const byte_count largest = problem.minimise_budget ? result.least.largest : 0;
  if (std::exchange(problem.minimise_budget, false)) problem.budgets = {largest};

  auto cheaper = label_search(problem, *lattice, empty, result.least, work).run();
  if (cheaper.order.empty()) {
    result.finished = cheaper.finished;
    return result;
  }
  return {true, {largest, cheaper.shards, cheaper.cost}, std::move(cheaper.order)};
}

}  // namespace fxgraph::detail
