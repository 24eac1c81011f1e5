#pragma once

#include <compare>
#include <cstddef>
#include <vector>

#include <fxgraph/split/best/bounds.hpp>
#include <fxgraph/split/best/regroup.hpp>

// A task's ancestors fill the shards before it, and its descendants those after. With little room
// to spare, that leaves most tasks just one shard, and only those near a cut need a search.

namespace fxgraph::detail {

/// Groups that can run in order: one for all the tasks that can only be in the same shard, and one
/// for each other task. Requires that some split has at most `shards` shards, none over `budget`.
/// O(E + n log n).
template <class Problem>
adjacency group_settled_tasks(const Problem& problem, byte_count budget, std::size_t shards) {
  // No field falls along an edge, so these sort into an order.
  struct place {
    task_id section;
    std::size_t earliest;
    std::size_t latest;
    task_id task;
    auto operator<=>(const place&) const = default;
    bool is_with(const place& next) const {
      return earliest == latest && *this == place{next.section, next.earliest, next.latest, task};
    }
  };
  const auto filled = chain_bounds(problem, budget).shards_around();
  std::vector<place> places;
  places.reserve(problem.task_count());
  for (task_id task = 0; task < problem.task_count(); ++task) {
    places.push_back(
        {problem.section_begin(task), filled[task].before, shards - 1 - filled[task].after, task});
  }
  return sort_into_groups(places);
}

}  // namespace fxgraph::detail
