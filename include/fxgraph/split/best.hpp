#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <string_view>
#include <vector>

#include <fxgraph/split/best/cones.hpp>
#include <fxgraph/split/best/search.hpp>

namespace fxgraph {
namespace detail {

/// The shards of `found`, which splits what is left of `task_count` tasks without their cones.
template <class Problem>
std::vector<shard_id> with_copies(const incumbent<Problem>& found,
                                  const task_grouping<Problem>& placed, task_id task_count) {
  const std::vector<shard_id> shard_of_placed = found.shard_of();
  std::vector<shard_id> shard_of(task_count, copied);
  for (task_id i = 0; i < shard_of_placed.size(); ++i) {
    shard_of[placed.members[i].front()] = shard_of_placed[i];
  }
  return shard_of;
}

/// Copies every cone. A cone's weights can overfill its readers' shards, so if that loses to the
/// given order, it copies only the weightless cones, and failing that none.
template <class Problem>
proposal best_split(const Problem& problem, std::uint64_t steps) {
  incumbent given(problem);
  const split_score in_order = given.score;
  bool proved = true;
  const auto claim = [&](split_score score) {
    if (proved) return optimality::all_orders;
    return score == in_order ? optimality::this_order : optimality::unproven;
  };

  for (const cone_choice choice : {cone_choice::all, cone_choice::weightless}) {
    const auto in_cone = find_cones(problem, choice);
    if (std::ranges::find(in_cone, true) == in_cone.end()) break;
    const auto placed = copy_cones(problem, in_cone);
    proved = proved && placed;
    if (!placed) continue;
    incumbent found(placed->problem);
    proved = search_orders(found, steps) && proved;
    if (!found.has_split() || found.score > in_order) continue;
    if (found.score == in_order) return {given.shard_of(), claim(in_order)};
    return {with_copies(found, *placed, problem.task_count()), claim(found.score)};
  }
  proved = search_orders(given, steps) && proved;
  if (!given.has_split()) return ordered{}(problem);  // It throws, and says where it is stuck.
  return {given.shard_of(), claim(given.score)};
}

/// Whether a constant task could save a shard by staying in one place instead of being copied.
template <class Problem>
bool copying_may_cost_a_shard(const Problem& problem) {
  const bool filler_helps = !fewer_shards_never_hurt(problem);
  for (task_id task = 0; task < problem.task_count(); ++task) {
    if (problem.constant[task] && (filler_helps || !problem.weights[task].empty())) return true;
  }
  return false;
}

}  // namespace detail

/// The strategy that seeks the fewest shards, then the least traffic, over all orders. It copies
/// constant cones, merges tasks that belong together, and searches exactly if that fits a cap on
/// work; past the cap it tries other orders and refines their cuts. It never does worse than
/// `ordered`, and gives the same answer on every machine. Near linear in time and memory, plus the
/// cap.
///
/// `optimality::all_orders` says that no order has a better split with every constant task copied:
/// so no better split at all, if there are none.
struct best {
  static constexpr std::string_view key = "best";

  /// Scales the cap, and with it the most time and memory; 0 leaves out the exact search. Over 100
  /// counts as 100. Throws `input_error` if it is negative.
  double effort = 1;

  template <std::same_as<split_problem> Problem>
  proposal operator()(const Problem& problem) const {
    if (!(effort >= 0)) throw input_error("the effort must be 0 or more");
    if (problem.task_count() == 0) return {{}, optimality::all_orders};
    constexpr double steps_at_effort_one = 50e6;
    proposal result = detail::best_split(
        problem, static_cast<std::uint64_t>(std::min(effort, 100.0) * steps_at_effort_one));

    const bool count_is_least = result.optimal == optimality::all_orders && !problem.shards &&
                                !detail::copying_may_cost_a_shard(problem);
    if (!count_is_least) result.least_shards = detail::least_shards(problem);
    for (const shard_id shard : result.shard_of) {
      if (count_is_least && shard != copied) {
        result.least_shards = std::max<std::size_t>(result.least_shards, shard + 1);
      }
    }
    return result;
  }
};

}  // namespace fxgraph
