#pragma once

#include <cstddef>
#include <ranges>
#include <vector>

#include <fxgraph/core/node_view.hpp>

namespace fxgraph {

/// Any adapted graph behind one interface, with a default for every optional trait. Algorithms
/// read graphs only through these views.
template <computation_graph G>
class graph_view {
  using traits = graph_traits<G>;

 public:
  explicit graph_view(const G& graph) : graph_(&graph) {}

  const G& base() const { return *graph_; }
  std::size_t node_count() const { return static_cast<std::size_t>(traits::node_count(*graph_)); }
  std::size_t value_count() const { return static_cast<std::size_t>(traits::value_count(*graph_)); }

  node_view<G> node(std::size_t id) const { return {*graph_, id}; }
  value_view<G> value(std::size_t id) const { return {*graph_, id}; }

  /// Ranges of views, by rising id.
  auto nodes() const { return first<node_view<G>>(node_count()); }
  auto values() const { return first<value_view<G>>(value_count()); }

  /// Trait `graph_inputs`. By default, the values that are neither weights nor written. Linear.
  /// This and `outputs` throw `input_error` if the trait names a value that does not exist.
  std::vector<value_id> inputs() const {
    if constexpr (requires { traits::graph_inputs(*graph_); }) {
      return to_ids(traits::graph_inputs(*graph_), "input");
    } else {
      std::vector<bool> chosen(value_count());
      for (const auto v : values()) chosen[v.id()] = !v.is_weight();
      for (const auto n : nodes()) {
        for (const auto v : n.outputs()) chosen[v.id()] = false;
      }
      return ids_where(chosen);
    }
  }

  /// Trait `graph_outputs`. By default, the values that are written and never read. Linear.
  std::vector<value_id> outputs() const {
    if constexpr (requires { traits::graph_outputs(*graph_); }) {
      return to_ids(traits::graph_outputs(*graph_), "output");
    } else {
      constexpr unsigned char written = 1;
      constexpr unsigned char read = 2;
      std::vector<unsigned char> use(value_count());
      for (const auto n : nodes()) {
        for (const auto v : n.inputs()) use[v.id()] |= read;
        for (const auto v : n.outputs()) use[v.id()] |= written;
      }
      return ids_where(use, written);
    }
  }

 private:
  template <class View>
  auto first(std::size_t count) const {
    return detail::as_views<View>(*graph_, std::views::iota(0U, static_cast<unsigned>(count)));
  }

  std::vector<value_id> to_ids(id_range auto&& range, const char* role) const {
    std::vector<value_id> ids;
    for (const auto id : range) {
      if (static_cast<std::size_t>(id) >= value_count()) {
        throw input_error(role, " #", id, " is not a value");
      }
      ids.push_back(static_cast<value_id>(id));
    }
    return ids;
  }

  template <class Mark>
  static std::vector<value_id> ids_where(const std::vector<Mark>& marks, Mark wanted = true) {
    std::vector<value_id> ids;
    for (value_id id = 0; id < marks.size(); ++id) {
      if (marks[id] == wanted) ids.push_back(id);
    }
    return ids;
  }

  const G* graph_;
};

}  // namespace fxgraph
