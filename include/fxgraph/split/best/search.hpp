#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <fxgraph/split/best/contraction.hpp>
#include <fxgraph/split/best/windows.hpp>

namespace fxgraph::detail {

/// Runs the exact search on `small`, the contraction of `best.problem`. Returns whether `best` is
/// then proved.
template <class Problem>
bool prove(incumbent<Problem>& best, const grouping<Problem>& small, work_cap work) {
  // A merge can empty a shard. With that allowed it loses nothing, so the result is a true bound.
  const auto bound = search_exactly(small.problem, small.problem.forced_cuts, empty_shards::allowed,
                                    best.score, work);
  if (!bound.order.empty()) best.offer(small.expand(bound.order));
  if (!bound.finished || best.score == bound.least) return bound.finished;

  // The bound needs an empty shard. A weightless task might fill it, so none can be merged.
  auto exact = search_exactly(best.problem, best.problem.forced_cuts, empty_shards::forbidden,
                              best.score, work);
  if (!exact.order.empty()) best.offer(std::move(exact.order));
  return exact.finished;
}

/// Tries other orders, as many as the size of the graph allows, then refines the best one's cuts.
template <class Problem>
void explore(incumbent<Problem>& best, work_cap work) {
  const order_maker maker(best.problem);
  std::vector<std::vector<task_id>> guides{best.order};
  work_cap tasks_to_order(1'000'000);
  for (std::size_t number = 0; number < maker.count; ++number) {
    if (!tasks_to_order.spend(best.problem.task_count()) && number >= 2) break;
    std::vector<task_id> order = maker.make(number);
    if (std::ranges::find(guides, order) != guides.end()) continue;
    best.offer(order);
    guides.push_back(std::move(order));
  }
  if (best.has_split()) refine_cuts(best, std::move(guides), work);
}

/// Improves `best`, and returns whether no order can do better. The exact search may take `steps`,
/// and the search past the cap half as many again.
template <class Problem>
bool search_orders(incumbent<Problem>& best, std::uint64_t steps) {
  if (best.problem.shards > best.problem.task_count()) return true;
  const grouping<Problem> small = contract(best.problem);
  if (prove(best, small, work_cap(steps))) return true;

  if (small.problem.shards > small.problem.task_count()) {
    explore(best, work_cap(steps / 2));
    return false;
  }
  incumbent rough(small.problem);
  explore(rough, work_cap(steps / 2));
  if (rough.score < best.score) best.offer(small.expand(rough.order));
  return false;
}

}  // namespace fxgraph::detail
