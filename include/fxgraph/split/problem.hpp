#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <fxgraph/core/adjacency.hpp>
#include <fxgraph/core/bytes.hpp>

namespace fxgraph {

/// A task's number in a `split_problem`.
using task_id = std::uint32_t;

/// Traffic as one number. A tensor of unknown size costs more than all known traffic could, so the
/// least cost has the fewest unknown crossings, then the fewest bytes. Totals stay below 2^60.
using traffic_cost = std::int64_t;

/// All that a strategy needs to know about a graph, in flat arrays.
///
/// A task is a node, or several that must share a shard. Tasks are numbered in an order in which
/// they can run. A tensor is a storage of weights, or an activation that one task writes and
/// another reads; the graph's inputs are free, and so do not appear.
struct split_problem {
  adjacency weights;           ///< By task: the storages that it uses, each once.
  adjacency reads;             ///< By task: the activations that it takes from others, each once.
  adjacency after;             ///< By task: others that must not be in a later shard.
  std::vector<bool> constant;  ///< By task: pure and fed only by weights, so it may be `copied`.

  std::vector<std::int64_t> size;  ///< By tensor: a storage's bytes, or an activation's cost.
  std::vector<task_id> producer;   ///< By tensor: the task that writes an activation.

  std::vector<byte_count> budgets;    ///< By shard, the last repeating. Never empty.
  std::optional<std::size_t> shards;  ///< The exact number of shards, if one is required.
  /// Whether `budgets` is only the least that the given order needs for `shards`. Less is better.
  bool minimise_budget = false;
  /// Rising. For each, tasks below it must be in earlier shards than all the others.
  std::vector<task_id> forced_cuts;
  bool allow_oversized = false;

  task_id task_count() const { return static_cast<task_id>(weights.size()); }
  std::size_t tensor_count() const { return size.size(); }

  byte_count budget_of(std::size_t shard) const {
    return budgets[std::min(shard, budgets.size() - 1)];
  }

  byte_count weight_of(task_id task) const {
    byte_count total = 0;
    for (const auto storage : weights[task]) total += static_cast<byte_count>(size[storage]);
    return total;
  }

  /// Calls `visit` with each task that must not come after `task`; one may come twice.
  void for_each_predecessor(task_id task, auto visit) const {
    for (const auto tensor : reads[task]) visit(producer[tensor]);
    for (const auto earlier : after[task]) visit(earlier);
  }

  /// The bounds of the run of tasks around `task` that no forced cut divides.
  task_id section_begin(task_id task) const {
    const auto next = std::upper_bound(forced_cuts.begin(), forced_cuts.end(), task);
    return next == forced_cuts.begin() ? 0 : next[-1];
  }
  task_id section_end(task_id task) const {
    const auto next = std::upper_bound(forced_cuts.begin(), forced_cuts.end(), task);
    return next == forced_cuts.end() ? task_count() : *next;
  }
};

}  // namespace fxgraph
