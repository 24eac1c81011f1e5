#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include <fxgraph/core/dtype.hpp>
#include <fxgraph/core/ids.hpp>
#include <fxgraph/core/shape.hpp>
#include <fxgraph/core/traits.hpp>

namespace fxgraph {

/// One value of any graph. Two words, cheap to copy, and valid while the graph is.
template <computation_graph G>
class value_view {
  using traits = graph_traits<G>;

 public:
  using graph_type = G;

  value_view(const G& graph, std::size_t id) : graph_(&graph), id_(id) {}

  value_id id() const { return static_cast<value_id>(id_); }
  /// Whether the id, as the graph gave it and before it is narrowed, is below `count`.
  bool id_below(std::size_t count) const { return id_ < count; }

  /// Empty if the size is unknown.
  std::optional<byte_count> bytes() const { return info().bytes; }
  bool is_weight() const { return info().weight; }

  /// Trait `value_name`; empty by default.
  decltype(auto) name() const {
    if constexpr (requires { traits::value_name(*graph_, id_); }) {
      return detail::as_text(traits::value_name(*graph_, id_));
    } else {
      return std::string_view();
    }
  }

  /// The name in quotes, or "#id" without one, for messages.
  std::string label() const { return detail::label_of(name(), id_); }

  /// Trait `value_module`: the dotted path of the module that owns the value; empty by default.
  decltype(auto) module() const {
    if constexpr (requires { traits::value_module(*graph_, id_); }) {
      return detail::as_text(traits::value_module(*graph_, id_));
    } else {
      return std::string_view();
    }
  }

  /// Trait `dtype`; unknown by default.
  fxgraph::dtype dtype() const {
    if constexpr (requires { traits::dtype(*graph_, id_); }) {
      return traits::dtype(*graph_, id_);
    } else {
      return fxgraph::dtype::unknown;
    }
  }

  /// Trait `shape`, as a `std::optional<shape>`; the trait may also give a range of integers.
  decltype(auto) shape() const {
    using result = std::optional<fxgraph::shape>;
    if constexpr (!requires { traits::shape(*graph_, id_); }) {
      return result();
    } else if constexpr (std::ranges::range<decltype(traits::shape(*graph_, id_))>) {
      fxgraph::shape dims;
      for (const auto& size : traits::shape(*graph_, id_)) dims.emplace_back(size);
      return result(std::move(dims));
    } else {
      return traits::shape(*graph_, id_);
    }
  }

  /// Trait `storage`; by default a weight shares its storage with no other.
  std::optional<storage_info> storage() const {
    if constexpr (requires { traits::storage(*graph_, id_); }) {
      return traits::storage(*graph_, id_);
    } else {
      return std::nullopt;
    }
  }

  /// Trait `may_cross`: whether the value may pass from one shard to another; true by default.
  bool may_cross() const {
    if constexpr (requires { traits::may_cross(*graph_, id_); }) {
      return traits::may_cross(*graph_, id_);
    } else {
      return true;
    }
  }

  /// Trait `is_buffer`: whether a weight is known not to be learned; false by default.
  bool is_buffer() const {
    if constexpr (requires { traits::is_buffer(*graph_, id_); }) {
      return traits::is_buffer(*graph_, id_);
    } else {
      return false;
    }
  }

  /// Trait `literal`: the JSON text of a value that the graph fixes, such as a returned `null`.
  std::string literal() const {
    if constexpr (requires { traits::literal(*graph_, id_); }) {
      return std::string(detail::as_text(traits::literal(*graph_, id_)));
    } else {
      return {};
    }
  }

 private:
  value_info info() const { return traits::value(*graph_, id_); }

  const G* graph_;
  std::size_t id_;
};

}  // namespace fxgraph
