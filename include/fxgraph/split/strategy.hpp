#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/core/error.hpp>
#include <fxgraph/split/problem.hpp>

namespace fxgraph {

/// The orders over which a split is proved to have the fewest shards, then the least traffic.
enum class optimality : std::uint8_t { unproven, this_order, all_orders };

/// The words for a proof in a plan: "all orders", "this order" or "unproven".
constexpr std::string_view name_of(optimality proved) {
  if (proved == optimality::all_orders) return "all orders";
  return proved == optimality::this_order ? "this order" : "unproven";
}

/// The mark, in place of a shard, of a constant task that every shard which reads its results runs
/// a copy of.
inline constexpr shard_id copied = no_id;

/// A strategy's answer. A plain vector of shards converts to one.
struct proposal {
  std::vector<shard_id> shard_of;  ///< By task. Shards are numbered from zero; none is empty.
  optimality optimal = optimality::unproven;
  std::size_t least_shards = 0;  ///< A lower bound over all orders, if the strategy has one.

  proposal() = default;
  proposal(std::vector<shard_id> shards, optimality proved = optimality::unproven)
      : shard_of(std::move(shards)), optimal(proved) {}
};

/// Anything that can be called with a `split_problem` and gives a `proposal`. It only chooses:
/// `split` does the accounting and checks the result.
template <class S>
concept split_strategy = requires(S& strategy, const split_problem& problem) {
  { strategy(problem) } -> std::convertible_to<proposal>;
};

/// What a strategy throws when it cannot meet the budgets. `split` explains it in the graph's
/// names.
class no_split : public constraint_error {
 public:
  explicit no_split(task_id stuck_at = no_id, std::size_t in_shard = 0)
      : constraint_error("no split meets the budget"), task(stuck_at), shard(in_shard) {}

  task_id task;  ///< The task that did not fit `shard`, or `no_id` if there are too few shards.
  std::size_t shard;
};

}  // namespace fxgraph
