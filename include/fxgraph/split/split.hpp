#pragma once

#include <fxgraph/core/traits.hpp>
#include <fxgraph/split/splitter.hpp>
#include <fxgraph/split/strategies.hpp>

namespace fxgraph {
namespace detail {
template <class T>
concept split_limits = std::convertible_to<T, byte_count> || std::convertible_to<T, split_options>;
}  // namespace detail

/// Cuts a graph into shards that meet `options`, with no value flowing backward. The result has
/// passed `verify`. Throws `input_error` for a malformed graph, `budget_error` with the least
/// budget that works, and `constraint_error` for options that conflict.
template <computation_graph G, split_strategy Strategy = default_strategy>
partition split(const G& graph, const split_options& options, Strategy&& strategy = {}) {
  return splitter<G>(graph, options).run(strategy);
}

/// Cuts a graph into shards that each hold at most `budget` of weights.
template <computation_graph G, split_strategy Strategy = default_strategy>
partition split(const G& graph, byte_count budget = default_budget, Strategy&& strategy = {}) {
  return split(graph, split_options{.budgets = {budget}}, strategy);
}

/// The overload that explains a wrong graph, budget or strategy in one sentence.
template <class G, class Limits = split_options, class Strategy = default_strategy>
  requires(!computation_graph<G> || !detail::split_limits<Limits> || !split_strategy<Strategy>)
partition split(const G&, const Limits& = {}, Strategy&& = {}) {
  constexpr bool is_limit = detail::split_limits<Limits>;
  static_assert(is_limit,
                "fxgraph: the second argument of split is a budget in bytes, such as 256_MiB, or "
                "split_options. A strategy comes third.");
  constexpr bool is_strategy = split_strategy<Strategy>;
  static_assert(is_strategy,
                "fxgraph: a strategy is called with a const split_problem& and returns the shard "
                "of each task, as a std::vector<fxgraph::shard_id>.");
  detail::explain_graph<G>();
  detail::optional_traits_fit<G, true>();
  return {};
}

}  // namespace fxgraph
