#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <fxgraph/split/best/regroup.hpp>
#include <fxgraph/split/ordered.hpp>

namespace fxgraph::detail {

/// How good a split is; less is better. The default is worse than any split.
struct split_score {
  byte_count largest = UINT64_MAX;  ///< Zero, unless the problem asks to minimise the budget.
  std::size_t shards = SIZE_MAX;
  traffic_cost traffic = INT64_MAX;

  auto operator<=>(const split_score&) const = default;
};

/// The best split so far. Every search only suggests orders; here `ordered` cuts them, so whatever
/// is kept meets every rule of the problem.
template <class Problem>
class incumbent {
 public:
  /// Starts from the problem's own order, which may have no split.
  explicit incumbent(const Problem& source) : problem(source), order(source.task_count()) {
    for (task_id task = 0; task < order.size(); ++task) order[task] = task;
    if (source.minimise_budget) {
      try_order(order);
    } else {
      try_cuts(source);
    }
  }

  const Problem& problem;
  split_score score;
  std::vector<task_id> order;
  std::vector<task_id> cuts;  ///< Zero, then the end of each shard in `order`.

  bool has_split() const { return !cuts.empty(); }

  /// Keeps `other` if it splits better, and says so. Requires that the tasks can run in that order,
  /// and that it respects the forced cuts.
  bool offer(std::vector<task_id> other) {
    if (other == order || !try_order(other)) return false;
    order = std::move(other);
    return true;
  }

  /// By task. Requires a split.
  std::vector<shard_id> shard_of() const {
    std::vector<shard_id> shards(order.size());
    for (shard_id shard = 0; shard + 1 < cuts.size(); ++shard) {
      for (task_id i = cuts[shard]; i < cuts[shard + 1]; ++i) shards[order[i]] = shard;
    }
    return shards;
  }

 private:
  bool try_order(const std::vector<task_id>& tasks) {
    Problem arranged = task_grouping(problem, singletons(tasks)).problem;
    if (problem.minimise_budget) arranged.budgets = {least_budget(arranged, *problem.shards)};
    return try_cuts(arranged);
  }

  bool try_cuts(const Problem& arranged) {
    if (arranged.shards > arranged.task_count()) return false;
    try {
      auto found = ordered_search(arranged).run();
      const split_score reached{arranged.minimise_budget ? arranged.budgets[0] : 0,
                                found.cuts.size() - 1, found.cost};
      if (reached >= score) return false;
      score = reached;
      cuts = std::move(found.cuts);
      return true;
    } catch (const no_split&) {
      return false;
    }
  }
};

}  // namespace fxgraph::detail
