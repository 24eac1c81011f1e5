#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <fxgraph/split/best/exact.hpp>
#include <fxgraph/split/best/orders.hpp>

// Improves a split by freeing the tasks around each cut. The middle of each shard becomes one task
// and a barrier, so the windows add their ideals instead of multiplying them, and the exact search
// can move all the cuts at once.

namespace fxgraph::detail {

enum class window_result : std::uint8_t { improved, no_better, too_large };

/// Frees `radius` tasks on each side of each cut. `guide` is an order of all tasks; it decides
/// which of a shard's tasks count as near its ends.
template <class Problem>
window_result search_windows(incumbent<Problem>& best, const std::vector<task_id>& guide,
                             task_id radius, work_cap& work) {
  const std::vector<shard_id> shard_of = best.shard_of();
  const std::size_t shards = best.score.shards;
  const auto order = sorted_into_parts(guide, shards, [&](task_id task) { return shard_of[task]; });

  adjacency groups;
  std::vector<task_id> barriers;
  const auto add_barrier = [&] { barriers.push_back(static_cast<task_id>(groups.size())); };
  for (std::size_t shard = 0; shard < shards; ++shard) {
    const task_id first = best.cuts[shard];
    const task_id end = best.cuts[shard + 1];
    const task_id middle_first = first + (shard == 0 ? 0 : radius);
    const task_id middle_end = end - (shard + 1 == shards ? 0 : std::min(radius, end));
    if (best.problem.section_begin(first) == first) add_barrier();
    for (task_id place = first; place < end; ++place) {
      const bool in_middle = middle_first <= place && place < middle_end;
      if (in_middle && place == middle_first) add_barrier();
      groups.push(order[place]);
      if (!in_middle || place + 1 == middle_end) groups.end_row();
      if (in_middle && place + 1 == middle_end) add_barrier();
    }
  }

  const task_grouping windows(best.problem, std::move(groups));
  const auto found =
      search_exactly(windows.problem, barriers, empty_shards::forbidden, best.score, work);
  if (!found.order.empty() && best.offer(windows.expand(found.order))) {
    return window_result::improved;
  }
  return found.finished ? window_result::no_better : window_result::too_large;
}

/// Tries each guide in turn, and widens the windows when none of them helps. Requires a split.
template <class Problem>
void refine_cuts(incumbent<Problem>& best, auto guides, work_cap work) {
  const std::uint64_t steps_to_prepare = 20 * std::uint64_t{best.problem.task_count()};
  for (task_id radius = 4; !guides.empty() && radius / 2 < best.problem.task_count();) {
    bool improved = false;
    for (auto guide = guides.begin(); guide != guides.end();) {
      if (!work.spend(steps_to_prepare)) return;
      const window_result result = search_windows(best, *guide, radius, work);
      improved = improved || result == window_result::improved;
      guide = result == window_result::too_large ? guides.erase(guide) : guide + 1;
    }
    if (!improved) radius += radius / 2;
  }
}

}  // namespace fxgraph::detail
