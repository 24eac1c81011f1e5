#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

#include <fxgraph/split/shard_load.hpp>
#include <fxgraph/split/strategy.hpp>

// Filling shards to the brim in the given order. No split of that order gets further with as many
// shards, so filling answers every question about what is feasible.

namespace fxgraph::detail {

/// The end of the longest run of tasks from `first` that fits. `load` is empty before and after.
template <class Problem>
task_id fill_forward(const Problem& problem, shard_load& load, task_id first, std::size_t shard,
                     std::optional<byte_count> budget = {}) {
  const task_id limit = problem.section_end(first);
  task_id end = first;
  for (; end < limit; ++end) {
    load.add(end);
    if (budget ? load.bytes() > *budget : !load.fits(shard)) break;
  }
  load.clear(first, std::min(end + 1, limit));
  return end;
}

/// The start of the longest run of tasks before `end` that fits. `load` is empty before and after.
template <class Problem>
task_id fill_backward(const Problem& problem, shard_load& load, task_id end, std::size_t shard) {
  if (end == 0) return 0;
  const task_id limit = problem.section_begin(end - 1);
  task_id first = end;
  for (; first > limit; --first) {
    load.add(first - 1);
    if (!load.fits(shard)) break;
  }
  load.clear(first > limit ? first - 1 : limit, end);
  return first;
}

/// Zero, then the furthest that each shard can end in a split with the fewest shards. Linear for
/// each budget. Throws `no_split`.
template <class Problem>
std::vector<task_id> furthest_cuts(const Problem& problem, shard_load& load) {
  // While budgets differ, a full shard can strand the next: a small one may need a light task left
  // over. So those shards track every place where they could end.
  const task_id count = problem.task_count();
  std::vector<task_id> cuts{0};
  std::vector<bool> can_start{true};
  for (std::size_t shard = 0; shard + 1 < problem.budgets.size() && cuts.back() < count; ++shard) {
    std::vector<bool> can_end(count + 1);
    task_id first = no_id;
    task_id furthest = 0;
    for (task_id task = 0; task < count; ++task) {
      if (task < can_start.size() && can_start[task]) {
        if (first != no_id) load.clear(first, task);
        first = task;
      }
      if (first == no_id) continue;
      load.add(task);
      can_end[task + 1] = load.fits(shard) && task < problem.section_end(first);
      if (can_end[task + 1]) furthest = task + 1;
    }
    load.clear(first, count);
    if (furthest == 0) throw no_split(cuts.back(), shard);
    cuts.push_back(furthest);
    can_start = std::move(can_end);
  }
  while (cuts.back() < count) {
    const task_id end = fill_forward(problem, load, cuts.back(), cuts.size() - 1);
    if (end == cuts.back()) throw no_split(end, cuts.size() - 1);
    cuts.push_back(end);
  }
  return cuts;
}

/// The least single budget with which the given order needs at most `shards`. Requires that the
/// forced cuts allow so few. O(E log total weight).
template <class Problem>
byte_count least_budget(const Problem& problem, std::size_t shards) {
  shard_load load(problem);
  for (task_id task = 0; task < problem.task_count(); ++task) load.add(task);
  byte_count high = load.bytes();
  byte_count low = high / shards;
  load.clear(0, problem.task_count());
  while (low < high) {
    const byte_count budget = low + (high - low) / 2;
    task_id end = 0;
    for (std::size_t shard = 0; shard < shards && end < problem.task_count(); ++shard) {
      end = fill_forward(problem, load, end, shard, budget);
    }
    if (end == problem.task_count()) {
      high = budget;
    } else {
      low = budget + 1;
    }
  }
  return high;
}

/// How many shards, from number `first` on, it takes to hold `bytes`: at least one, and over
/// `max_count` if no number is enough.
template <class Problem>
std::size_t shards_to_hold(const Problem& problem, std::size_t first, byte_count bytes) {
  if (problem.allow_oversized) return 1;
  std::size_t shard = first;
  for (; bytes > problem.budget_of(shard) && shard + 1 < problem.budgets.size(); ++shard) {
    bytes -= problem.budgets[shard];
  }
  const byte_count budget = problem.budget_of(shard);
  if (bytes <= budget) return shard - first + 1;
  return budget == 0 ? max_count + 1 : shard - first + 1 + (bytes - 1) / budget;
}

/// The shard of each task, from zero followed by the end of each shard.
std::vector<shard_id> shards_between(const auto& cuts) {
  std::vector<shard_id> shard_of;
  shard_of.reserve(cuts.back());
  for (shard_id shard = 0; shard + 1 < cuts.size(); ++shard)
    shard_of.resize(cuts[shard + 1], shard);
  return shard_of;
}

}  // namespace fxgraph::detail
