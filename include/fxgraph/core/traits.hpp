#pragma once

#include <concepts>
#include <cstddef>
#include <optional>
#include <ranges>
#include <type_traits>

#include <fxgraph/core/bytes.hpp>

namespace fxgraph {

/// What every value must say about itself.
struct value_info {
  std::optional<byte_count> bytes{};  ///< Without a value, the size is unknown.
  bool weight = false;                ///< Stored with the model, not computed or passed in.
};

/// Where a weight is stored. Weights with the same id are charged once.
struct storage_info {
  std::size_t id = 0;
  std::optional<byte_count> bytes{};  ///< The whole storage; by default its largest value.
};

/// Specialise this to make a type a graph. Five static functions are required:
///
///     node_count(g)   value_count(g)   inputs(g, node)   outputs(g, node)   value(g, value)
///
/// `inputs` and `outputs` give forward ranges of value ids, and `value` gives a `value_info`. A
/// value has at most one writer. Each optional trait is named on the view that reads it.
template <class G>
struct graph_traits {};

/// A forward range of integers.
template <class R>
concept id_range = std::ranges::forward_range<R> && std::integral<std::ranges::range_value_t<R>>;

namespace detail {

template <class G>
concept has_counts = requires(const G& g) {
  { graph_traits<G>::node_count(g) } -> std::convertible_to<std::size_t>;
  { graph_traits<G>::value_count(g) } -> std::convertible_to<std::size_t>;
};

template <class G>
concept has_edges = requires(const G& g, std::size_t node) {
  { graph_traits<G>::inputs(g, node) } -> id_range;
  { graph_traits<G>::outputs(g, node) } -> id_range;
};

template <class G>
concept has_values = requires(const G& g, std::size_t value) {
  { graph_traits<G>::value(g, value) } -> std::convertible_to<value_info>;
};

}  // namespace detail

/// A type for which `graph_traits` is specialised.
template <class G>
concept computation_graph = detail::has_counts<G> && detail::has_edges<G> && detail::has_values<G>;

namespace detail {

/// Stops the compiler with one sentence on why `G` is not a `computation_graph`.
template <class G>
constexpr bool explain_graph() {
  // Plain bools, because a failed concept would add its whole derivation to the message.
  constexpr bool counts = has_counts<G>;
  constexpr bool edges = has_edges<G>;
  constexpr bool values = has_values<G>;
  constexpr bool adapted = counts || edges || values;
  static_assert(adapted,
                "fxgraph: this type is not adapted as a graph. Specialise fxgraph::graph_traits "
                "for it, with node_count, value_count, inputs, outputs and value.");
  static_assert(!adapted || counts,
                "fxgraph: graph_traits needs static node_count(const G&) and "
                "value_count(const G&), each returning an integer.");
  static_assert(!adapted || edges,
                "fxgraph: graph_traits needs static inputs(const G&, std::size_t) and "
                "outputs(const G&, std::size_t), each returning a forward range of value ids.");
  static_assert(!adapted || values,
                "fxgraph: graph_traits needs static value(const G&, std::size_t), returning "
                "fxgraph::value_info.");
  return true;
}

}  // namespace detail
}  // namespace fxgraph
