#pragma once

#include <concepts>
#include <optional>
#include <tuple>
#include <type_traits>

#include <fxgraph/core/graph_view.hpp>

namespace fxgraph {

/// What `on_weight` receives: the first value on a storage, with the size of the whole storage.
template <computation_graph G>
class weight_view : public value_view<G> {
 public:
  weight_view(value_view<G> value, std::optional<byte_count> stored)
      : value_view<G>(value), stored_(stored) {}

  std::optional<byte_count> stored_bytes() const { return stored_; }

 private:
  std::optional<byte_count> stored_;
};

namespace detail {

template <class A, class G>
concept takes_graph = requires(A& a, const graph_view<G>& graph) { a.on_graph(graph); };
template <class A, class G>
concept takes_values = requires(A& a, const value_view<G>& value) { a.on_value(value); };
template <class A, class G>
concept takes_weights = requires(A& a, const weight_view<G>& weight) { a.on_weight(weight); };
template <class A, class G>
concept takes_nodes = requires(A& a, const node_view<G>& node) { a.on_node(node); };
template <class A>
concept gives_result = requires(A& a) { requires !std::is_void_v<decltype(a.result())>; };

/// Asks for nodes in an order in which they can run, with `static constexpr bool in_run_order`.
template <class A>
concept wants_run_order = A::in_run_order;

// A hook with a wrong signature cannot be called, and if it is a template it has no address. But
// in a class that inherits from both the analyzer and `hook_names`, its name is ambiguous.
struct hook_names {
  int on_graph, on_value, on_weight, on_node;
  int on_nodes, on_values, on_weights, on_edge, on_tensor, onNode, onValue, OnNode, OnValue;
};
struct no_names {};
template <class A>
struct name_probe : std::conditional_t<std::is_class_v<A> && !std::is_final_v<A>, A, no_names>,
                    hook_names {};

template <class A, class G, class P = name_probe<A>>
concept graph_hook_fits = takes_graph<A, G> || requires { &P::on_graph; };
template <class A, class G, class P = name_probe<A>>
concept value_hook_fits = takes_values<A, G> || requires { &P::on_value; };
template <class A, class G, class P = name_probe<A>>
concept weight_hook_fits = takes_weights<A, G> || requires { &P::on_weight; };
template <class A, class G, class P = name_probe<A>>
concept node_hook_fits = takes_nodes<A, G> || requires { &P::on_node; };
template <class A, class P = name_probe<A>>
concept hooks_spelt_right = requires {
  &P::on_nodes, &P::on_values, &P::on_weights, &P::on_edge, &P::on_tensor;
  &P::onNode, &P::onValue, &P::OnNode, &P::OnValue;
};

template <class A, class G>
concept hooks_fit = graph_hook_fits<A, G> && value_hook_fits<A, G> && weight_hook_fits<A, G> &&
                    node_hook_fits<A, G> && hooks_spelt_right<A>;
template <class A, class G>
concept has_hook =
    takes_graph<A, G> || takes_values<A, G> || takes_weights<A, G> || takes_nodes<A, G>;

}  // namespace detail

/// A struct with `result()` and at least one hook. The hooks are called in this order:
///
///     on_graph(const auto& graph)     once, with a `graph_view`
///     on_value(const auto& value)     for each value, with a `value_view`
///     on_weight(const auto& weight)   for each storage of weights, with a `weight_view`
///     on_node(const auto& node)       for each node, with a `node_view`, after all values
template <class A, class G>
concept analyzer = computation_graph<G> && detail::hooks_fit<A, G> && detail::has_hook<A, G> &&
                   detail::gives_result<A>;

namespace detail {

template <class... Analyzers>
auto results_of(Analyzers&... analyzers) {
  if constexpr (sizeof...(Analyzers) == 1) {
    return (analyzers.result(), ...);
  } else {
    return std::tuple<std::remove_cvref_t<decltype(analyzers.result())>...>{analyzers.result()...};
  }
}

/// Stops the compiler with one sentence on why `A` is not an `analyzer`.
template <class A, class G>
auto explain_analyzer() {
  constexpr bool graph_fits = graph_hook_fits<A, G>;
  constexpr bool value_fits = value_hook_fits<A, G>;
  constexpr bool weight_fits = weight_hook_fits<A, G>;
  constexpr bool node_fits = node_hook_fits<A, G>;
  constexpr bool spelt_right = hooks_spelt_right<A>;
  constexpr bool is_query = requires { typename A::template item<G>; };
  constexpr bool hooked = has_hook<A, G> || !hooks_fit<A, G> || is_query;
  constexpr bool finishes = gives_result<A> || !has_hook<A, G>;
  static_assert(graph_fits,
                "fxgraph: on_graph has the wrong signature. Make it public, and write "
                "void on_graph(const auto& graph).");
  static_assert(value_fits,
                "fxgraph: on_value has the wrong signature. Make it public, and write "
                "void on_value(const auto& value).");
  static_assert(weight_fits,
                "fxgraph: on_weight has the wrong signature. Make it public, and write "
                "void on_weight(const auto& weight).");
  static_assert(node_fits,
                "fxgraph: on_node has the wrong signature. Make it public, and write "
                "void on_node(const auto& node).");
  static_assert(spelt_right,
                "fxgraph: a hook is misspelt. The hooks are on_graph, on_value, on_weight and "
                "on_node.");
  static_assert(!is_query, "fxgraph: this query is not finished. End it with measure or count.");
  static_assert(hooked,
                "fxgraph: this analyzer has no hook. Give it on_graph, on_value, on_weight or "
                "on_node, such as void on_node(const auto& node).");
  static_assert(finishes, "fxgraph: an analyzer needs a result() that returns what it found.");
}

}  // namespace detail
}  // namespace fxgraph
