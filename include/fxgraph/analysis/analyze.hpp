#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <tuple>
#include <type_traits>
#include <vector>

// First, since an error about the traits starts with the chain of includes that led to them.
#include <fxgraph/core/traits.hpp>

#include <fxgraph/analysis/analyzer.hpp>
#include <fxgraph/core/order.hpp>
#include <fxgraph/core/storage_index.hpp>

namespace fxgraph {
namespace detail {

// Each of these calls one hook, if the analyzer has it. Wrapping analyzers forward through them.
template <class A, class G>
void send_graph(A& analyzer, const graph_view<G>& graph) {
  if constexpr (takes_graph<A, G>) analyzer.on_graph(graph);
}
template <class A, class G>
void send_value(A& analyzer, const value_view<G>& value) {
  if constexpr (takes_values<A, G>) analyzer.on_value(value);
}
template <class A, class G>
void send_weight(A& analyzer, const weight_view<G>& weight) {
  if constexpr (takes_weights<A, G>) analyzer.on_weight(weight);
}
template <class A, class G>
void send_node(A& analyzer, const node_view<G>& node) {
  if constexpr (takes_nodes<A, G>) analyzer.on_node(node);
}

/// Picks out the first weight on each storage as the values go by. One bit a storage is enough
/// while they have small ids and state their sizes, as those from files do. Only otherwise is a
/// `storage_index` built, which costs a pass of its own.
template <class G>
class storage_filter {
 public:
  explicit storage_filter(const graph_view<G>& graph) : graph_(graph) {}

  /// Calls `visit(weight_view)` if `weight` is the first. Requires rising ids.
  void pass(const value_view<G>& weight, auto&& visit) {
    const std::optional<storage_info> storage = weight.storage();
    if (!storage) return visit(weight_view(weight, weight.bytes()));
    if (index_ || !storage->bytes || storage->id >= value_count_)
      return pass_indexed(weight, visit);
    if (seen_.empty()) seen_.resize(value_count_ / 64 + 1);
    std::uint64_t& word = seen_[storage->id / 64];
    const std::uint64_t bit = std::uint64_t{1} << storage->id % 64;
    if ((word & bit) != 0) return;
    word |= bit;
    visit(weight_view(weight, storage->bytes));
  }

 private:
  void pass_indexed(const value_view<G>& weight, auto& visit) {
    if (!index_) index_.emplace(graph_.base());
    if (index_->leader(weight.id()) != weight.id()) return;
    visit(weight_view(weight, index_->bytes(weight.id())));
  }

  graph_view<G> graph_;
  std::size_t value_count_ = graph_.value_count();
  std::vector<std::uint64_t> seen_;
  std::optional<storage_index<G>> index_;
};

/// What a call gives that has already failed to compile; it converts to anything, to keep quiet.
struct failed_call {
  template <class T>
  operator T() const;
};

}  // namespace detail

/// Runs all the analyzers in one pass, and returns a tuple of their results, or the result itself
/// for a single analyzer. Nodes come by rising id, unless an analyzer asks for `in_run_order`.
/// Nested bodies are not entered. O(V + n), and no allocation unless storages or order need an
/// index. Requires that the graph's ids are in range, which `wire` checks.
template <computation_graph G, analyzer<G>... Analyzers>
auto analyze(const G& source, Analyzers... analyzers) {
  const graph_view graph(source);
  (detail::send_graph(analyzers, graph), ...);

  if constexpr ((detail::takes_weights<Analyzers, G> || ...)) {
    detail::storage_filter storages(graph);
    for (const auto value : graph.values()) {
      (detail::send_value(analyzers, value), ...);
      if (!value.is_weight()) continue;
      storages.pass(value,
                    [&](const auto& weight) { (detail::send_weight(analyzers, weight), ...); });
    }
  } else if constexpr ((detail::takes_values<Analyzers, G> || ...)) {
    for (const auto value : graph.values()) (detail::send_value(analyzers, value), ...);
  }

  if constexpr ((detail::wants_run_order<Analyzers> || ...)) {
    for (const node_id id : topological_order(source)) {
      (detail::send_node(analyzers, graph.node(id)), ...);
    }
  } else if constexpr ((detail::takes_nodes<Analyzers, G> || ...)) {
    for (const auto node : graph.nodes()) (detail::send_node(analyzers, node), ...);
  }

  return detail::results_of(analyzers...);
}

/// The overload that explains a wrong graph or analyzer in one sentence.
template <class G, class... Analyzers>
  requires(!computation_graph<G> || !(analyzer<Analyzers, G> && ...))
auto analyze(const G&, Analyzers...) {
  if constexpr (!computation_graph<G>) {
    detail::explain_graph<G>();
    detail::optional_traits_fit<G, true>();
  } else {
    (detail::explain_analyzer<Analyzers, G>(), ...);
  }
  if constexpr (sizeof...(Analyzers) == 1) {
    return detail::failed_call{};
  } else {
    return std::tuple<std::conditional_t<true, detail::failed_call, Analyzers>...>{};
  }
}

}  // namespace fxgraph
