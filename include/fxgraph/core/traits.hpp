#pragma once

#include <concepts>
#include <cstddef>
#include <optional>
#include <ranges>
#include <string_view>
#include <type_traits>

#include <fxgraph/core/bytes.hpp>
#include <fxgraph/core/operation.hpp>
#include <fxgraph/core/shape.hpp>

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
  byte_count offset = 0;              ///< Where in the storage this value begins.
};

/// The traits that make a type a graph. Specialise it, with five static functions:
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

template <class R, class T>
concept range_of =
    std::ranges::forward_range<R> && std::convertible_to<std::ranges::range_reference_t<R>, T>;
template <class T>
concept text_like = std::convertible_to<T, std::string_view>;
template <class T>
concept shape_like = std::convertible_to<T, std::optional<shape>> || range_of<T, dim>;

// A trait with a wrong signature cannot be called, and so would pass for absent. But in a class
// that inherits from both the traits and `trait_names`, its name is ambiguous.
struct trait_names {
  int graph_inputs, graph_outputs, node_name, op, family, module, attributes, bodies, pure, after,
      group, value_name, value_module, dtype, shape, storage, may_cross, literal, products,
      is_buffer;
};
template <class G>
struct trait_probe : graph_traits<G>, trait_names {};

// A macro, because only a literal can put the trait's name in the message.
#define FXGRAPH_CHECK(name, arguments, result, wanted)                              \
  constexpr bool name##_fits =                                                      \
      requires { &trait_probe<G>::name; } || requires(const G& g, std::size_t id) { \
        { graph_traits<G>::name arguments } -> result;                              \
      };                                                                            \
  static_assert(name##_fits || !Explain,                                            \
                "fxgraph: the trait " #name                                         \
                " has the wrong signature. Make it static, "                        \
                "taking " #arguments " with a const g and returning " wanted ".");  \
  all_fit = all_fit && name##_fits

/// Whether each optional trait is either absent or usable. With `Explain`, says which is not.
template <class G, bool Explain = false>
constexpr bool optional_traits_fit() {
  using std::convertible_to;
  bool all_fit = true;
  FXGRAPH_CHECK(graph_inputs, (g), id_range, "a range of value ids");
  FXGRAPH_CHECK(graph_outputs, (g), id_range, "a range of value ids");
  FXGRAPH_CHECK(node_name, (g, id), text_like, "a string");
  FXGRAPH_CHECK(op, (g, id), text_like, "a string");
  FXGRAPH_CHECK(family, (g, id), convertible_to<op_family>, "an op_family");
  FXGRAPH_CHECK(module, (g, id), text_like, "a string");
  FXGRAPH_CHECK(attributes, (g, id), range_of<attribute>, "a range of attribute");
  FXGRAPH_CHECK(products, (g, id), range_of<dot_products>, "a range of dot_products");
  FXGRAPH_CHECK(bodies, (g, id), std::ranges::forward_range, "a range of graphs");
  FXGRAPH_CHECK(pure, (g, id), convertible_to<bool>, "a bool");
  FXGRAPH_CHECK(after, (g, id), id_range, "a range of node ids");
  FXGRAPH_CHECK(group, (g, id), convertible_to<std::optional<std::size_t>>, "an optional number");
  FXGRAPH_CHECK(value_name, (g, id), text_like, "a string");
  FXGRAPH_CHECK(value_module, (g, id), text_like, "a string");
  FXGRAPH_CHECK(dtype, (g, id), convertible_to<dtype>, "a dtype");
  FXGRAPH_CHECK(shape, (g, id), shape_like, "an optional shape or a range of integers");
  FXGRAPH_CHECK(storage, (g, id), convertible_to<std::optional<storage_info>>, "a storage_info");
  FXGRAPH_CHECK(may_cross, (g, id), convertible_to<bool>, "a bool");
  FXGRAPH_CHECK(is_buffer, (g, id), convertible_to<bool>, "a bool");
  FXGRAPH_CHECK(literal, (g, id), text_like, "a string");
  return all_fit;
}
#undef FXGRAPH_CHECK

}  // namespace detail

/// A type for which `graph_traits` is specialised.
template <class G>
concept computation_graph = detail::has_counts<G> && detail::has_edges<G> &&
                            detail::has_values<G> && detail::optional_traits_fit<G>();

namespace detail {

/// Stops the compiler with one sentence on why `G` lacks a required trait. Its return type is
/// deduced, so that this comes before any error in the caller.
template <class G>
auto explain_graph() {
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
}

}  // namespace detail
}  // namespace fxgraph
