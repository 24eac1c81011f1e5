#pragma once

#include <cstddef>
#include <optional>
#include <ranges>
#include <utility>

#include <fxgraph/adapt/indexed_range.hpp>
#include <fxgraph/adapt/linked_graph.hpp>
#include <fxgraph/adapt/projection.hpp>

namespace fxgraph {

/// An edge for `from_edges`. Any tuple or struct of these three fields does as well.
struct edge {
  std::size_t from = 0;
  std::size_t to = 0;
  std::optional<byte_count> bytes{};
};

namespace detail {

template <class Weights, class Edges>
struct edge_list_source {
  indexed_range<Weights> weights;
  indexed_range<Edges> edges;

  edge at(std::size_t i) const {
    const auto& [from, to, bytes] = edges[i];
    return {static_cast<std::size_t>(from), static_cast<std::size_t>(to), bytes};
  }

  std::size_t node_count() const { return weights.size(); }
  std::size_t tensor_count() const { return edges.size(); }
  std::optional<byte_count> weight(std::size_t node) const { return weights[node]; }
  std::optional<byte_count> size(std::size_t tensor) const { return at(tensor).bytes; }
  void for_each_write(auto add) const {
    for (std::size_t i = 0; i < edges.size(); ++i) add(at(i).from, i);
  }
  void for_each_read(auto add) const {
    for (std::size_t i = 0; i < edges.size(); ++i) add(at(i).to, i);
  }
};

}  // namespace detail

/// A graph from the weight of each node and a list of `{from, to, bytes}`, in which every edge is a
/// tensor of its own. It refers to a named range and takes over a temporary one. Linear.
template <std::ranges::forward_range Weights, std::ranges::forward_range Edges>
  requires byte_size<std::ranges::range_reference_t<Weights>>
auto from_edges(Weights&& weights, Edges&& edges) {
  return linked_graph(detail::edge_list_source<Weights, Edges>{
      detail::indexed_range<Weights>(std::forward<Weights>(weights)),
      detail::indexed_range<Edges>(std::forward<Edges>(edges))});
}

}  // namespace fxgraph
