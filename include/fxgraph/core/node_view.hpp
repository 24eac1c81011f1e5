#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <fxgraph/core/operation.hpp>
#include <fxgraph/core/value_view.hpp>
#include <fxgraph/core/view_range.hpp>

namespace fxgraph {

/// One node of any graph. Two words, cheap to copy, and valid while the graph is.
template <computation_graph G>
class node_view {
  using traits = graph_traits<G>;

 public:
  using graph_type = G;

  node_view(const G& graph, std::size_t id) : graph_(&graph), id_(id) {}

  node_id id() const { return static_cast<node_id>(id_); }
  /// Whether the id, as the graph gave it and before it is narrowed, is below `count`.
  bool id_below(std::size_t count) const { return id_ < count; }

  /// Ranges of `value_view`.
  auto inputs() const {
    return detail::as_views<value_view<G>>(*graph_, traits::inputs(*graph_, id_));
  }
  auto outputs() const {
    return detail::as_views<value_view<G>>(*graph_, traits::outputs(*graph_, id_));
  }

  /// Trait `node_name`; empty by default.
  decltype(auto) name() const {
    if constexpr (requires { traits::node_name(*graph_, id_); }) {
      return detail::as_text(traits::node_name(*graph_, id_));
    } else {
      return std::string_view();
    }
  }

  /// The name in quotes, or "#id" without one, for messages.
  std::string label() const { return detail::label_of(name(), id_); }

  /// Trait `op`: the operator's name in its own format; empty by default.
  decltype(auto) op() const {
    if constexpr (requires { traits::op(*graph_, id_); }) {
      return detail::as_text(traits::op(*graph_, id_));
    } else {
      return std::string_view();
    }
  }

  /// Trait `family`; `other` by default.
  op_family family() const {
    if constexpr (requires { traits::family(*graph_, id_); }) {
      return traits::family(*graph_, id_);
    } else {
      return op_family::other;
    }
  }

  /// Trait `module`: the dotted path of the module that the node came from; empty by default.
  decltype(auto) module() const {
    if constexpr (requires { traits::module(*graph_, id_); }) {
      return detail::as_text(traits::module(*graph_, id_));
    } else {
      return std::string_view();
    }
  }

  /// Trait `attributes`: a range of `attribute`, the node's arguments; none by default.
  decltype(auto) attributes() const {
    if constexpr (requires { traits::attributes(*graph_, id_); }) {
      return traits::attributes(*graph_, id_);
    } else {
      return std::span<const attribute>();
    }
  }

  /// Trait `products`: a range of `dot_products`, the node's multiply-accumulates; none by default.
  decltype(auto) products() const {
    if constexpr (requires { traits::products(*graph_, id_); }) {
      return traits::products(*graph_, id_);
    } else {
      return std::span<const dot_products>();
    }
  }

  /// Trait `bodies`: a range of graphs, the branches or loop bodies; none by default. The node
  /// itself lists, as inputs, all that its bodies read from outside.
  decltype(auto) bodies() const {
    if constexpr (requires { traits::bodies(*graph_, id_); }) {
      return traits::bodies(*graph_, id_);
    } else {
      return std::span<const G>();
    }
  }

  /// Trait `pure`: whether the node may be copied and run more than once; false by default.
  bool pure() const {
    if constexpr (requires { traits::pure(*graph_, id_); }) {
      return traits::pure(*graph_, id_);
    } else {
      return false;
    }
  }

  /// Trait `after`: ids of nodes that must run first though no value says so; none by default.
  auto after() const {
    if constexpr (requires { traits::after(*graph_, id_); }) {
      return detail::as_views<node_view>(*graph_, traits::after(*graph_, id_));
    } else {
      return detail::as_views<node_view>(*graph_, std::span<const node_id>());
    }
  }

  /// Trait `group`: nodes with the same number share a shard; none by default.
  std::optional<std::size_t> group() const {
    if constexpr (requires { traits::group(*graph_, id_); }) {
      return traits::group(*graph_, id_);
    } else {
      return std::nullopt;
    }
  }

 private:
  const G* graph_;
  std::size_t id_;
};

}  // namespace fxgraph
