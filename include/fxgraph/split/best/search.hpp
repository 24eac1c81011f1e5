#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <fxgraph/split/best/cheap_cuts.hpp>
#include <fxgraph/split/best/contraction.hpp>
#include <fxgraph/split/best/settled_tasks.hpp>
#include <fxgraph/split/best/windows.hpp>

namespace fxgraph::detail {

enum class bound_result : std::uint8_t { reached, missed, unknown };

/// Searches `small`, in which no split of `best.problem` scores less, and offers what it finds.
template <class Problem>
bound_result reach_bound(incumbent<Problem>& best, const task_grouping<Problem>& small,
                         work_cap& work) {
  // A merge can empty a shard. With that allowed it loses nothing, so the result is a true bound.
  const auto bound = search_exactly(small.problem, small.problem.forced_cuts, empty_shards::allowed,
                                    best.score, work);
  if (!bound.order.empty()) best.offer(small.expand(bound.order));
  if (!bound.finished) return bound_result::unknown;
  return best.score == bound.least ? bound_result::reached : bound_result::missed;
}

/// Runs the exact search on `small`, the contraction of `best.problem`. Returns whether `best` is
/// then proved.
template <class Problem>
bool prove(incumbent<Problem>& best, const task_grouping<Problem>& small, work_cap work) {
  const bound_result bound = reach_bound(best, small, work);
  if (bound != bound_result::missed) return bound == bound_result::reached;

  // The bound needs an empty shard. A weightless task might fill it, so none can be merged.
  auto exact = search_exactly(best.problem, best.problem.forced_cuts, empty_shards::forbidden,
                              best.score, work);
  if (!exact.order.empty()) best.offer(std::move(exact.order));
  return exact.finished;
}

/// `small` with the tasks merged that share a shard in every split that is no worse than `best`.
template <class Problem>
task_grouping<Problem> settle(const incumbent<Problem>& best, const task_grouping<Problem>& small) {
  if (!best.has_split()) return small;
  const Problem& problem = best.problem;
  const byte_count budget =
      problem.minimise_budget ? best.score.largest : std::ranges::max(problem.budgets);
  return small.coarsened(problem, group_settled_tasks(small.problem, budget, best.score.shards));
}

/// With the number of shards settled, only a split with less traffic can be better, so the tasks
/// that only costly cuts divide may be merged too. Returns whether `best` is then proved.
template <class Problem>
bool prove_among_cheap_cuts(incumbent<Problem>& best, const task_grouping<Problem>& small,
                            std::uint64_t steps) {
  work_cap work(steps / 4);
  const Problem& problem = small.problem;
  const std::uint64_t tasks = problem.task_count();
  if (!best.has_split() || problem.minimise_budget || tasks * tasks > work.left()) return false;
  if (!problem.shards && best.score.shards > least_shards(problem)) return false;
  const adjacency groups = cheap_cuts(problem, best.score.traffic, work).groups();
  return groups.size() > 0 && prove(best, small.coarsened(best.problem, groups), work_cap(steps));
}

/// A scalar or a shape counts as a weight, and so keeps its task from being merged. Without the
/// storages of up to `negligible` bytes more splits fit, so the best of those is a true bound; and
/// it seldom needs the room that was freed. Returns whether `best` is then proved.
template <class Problem>
bool prove_without_small_weights(incumbent<Problem>& best, byte_count negligible, work_cap work) {
  const Problem& problem = best.problem;
  if (problem.minimise_budget || problem.allow_oversized) return false;
  Problem light = problem;
  light.weights = adjacency::from_pairs(problem.task_count(), [&](auto add) {
    for (task_id task = 0; task < problem.task_count(); ++task) {
      for (const auto storage : problem.weights[task]) {
        if (static_cast<byte_count>(problem.size[storage]) > negligible) add(task, storage);
      }
    }
  });
  if (light.weights.flat().size() == problem.weights.flat().size()) return false;
  return reach_bound(best, contract(light), work) == bound_result::reached;
}

/// Offers other orders, as many as the size of the graph allows, and returns them all.
template <class Problem>
auto try_orders(incumbent<Problem>& best) {
  const order_maker maker(best.problem);
  std::vector<decltype(best.order)> orders{best.order};
  work_cap tasks_to_order(1'000'000);
  for (std::size_t number = 0; number < maker.count; ++number) {
    if (!tasks_to_order.spend(best.problem.task_count()) && number >= 2) break;
    std::vector<task_id> order = maker.make(number);
    if (std::ranges::find(orders, order) != orders.end()) continue;
    best.offer(order);
    orders.push_back(std::move(order));
  }
  return orders;
}

/// Improves `best`, and returns whether no order can do better. Takes a few times `steps` at most.
template <class Problem>
bool search_orders(incumbent<Problem>& best, std::uint64_t steps) {
  if (best.problem.shards > best.problem.task_count()) return true;
  if (best.problem.task_count() > std::max<std::uint64_t>(steps / 200, 250'000)) {
    try_orders(best);  // The cap would run out before the rest had paid for its preparation.
    return false;
  }
  const task_grouping<Problem> small = contract(best.problem);
  if (prove(best, small, work_cap(steps / 32))) return true;
  const byte_count negligible = best.problem.budgets.back() / 1024;
  if (prove_without_small_weights(best, negligible, work_cap(steps / 4))) return true;

  // The better the split in hand, the less there is to search: so guess and prove in turns.
  const bool is_too_small = small.problem.shards > small.problem.task_count();
  incumbent rough(is_too_small ? best.problem : small.problem);
  const auto guides = try_orders(rough);
  const auto refine = [&](std::uint64_t allowance) {
    if (rough.has_split()) refine_cuts(rough, guides, work_cap(allowance));
    if (rough.score < best.score)
      best.offer(is_too_small ? rough.order : small.expand(rough.order));
  };
  refine(steps / 32);
  if (prove(best, settle(best, small), work_cap(steps))) return true;
  refine(steps / 2);
  return prove_among_cheap_cuts(best, small, steps / 2);
}

}  // namespace fxgraph::detail
