#pragma once

#include <algorithm>
#include <boost/graph/graph_traits.hpp>
#include <boost/graph/properties.hpp>
#include <boost/iterator/counting_iterator.hpp>
#include <boost/iterator/transform_iterator.hpp>
#include <boost/property_map/function_property_map.hpp>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <fxgraph/core/order.hpp>
#include <fxgraph/core/storage_index.hpp>

namespace fxgraph {

/// An edge of a `boost_view`: one node reads a value that another writes, or only comes after it.
struct dependency {
  node_id from = no_id;
  node_id to = no_id;
  value_id value = no_id;  ///< `no_id` if it only orders the two.

  auto operator<=>(const dependency&) const = default;
};

/// Any graph as a bidirectional Boost graph that lists its vertices, edges and neighbours. A vertex
/// is a node id, and there is an edge for each value and distinct reader. It holds a linear index
/// and refers to the graph, which must outlive it. Its property maps refer to it.
template <computation_graph G>
class boost_view {
  struct edge_at {
    const dependency* edges = nullptr;
    const dependency& operator()(std::uint32_t index) const { return edges[index]; }
  };
  struct end_of {
    node_id operator()(const dependency& link) const { return link.to; }
  };
  struct known_bytes {
    const boost_view* view = nullptr;
    byte_count operator()(const dependency& link) const {
      if (const auto bytes = view->bytes_of(link)) return *bytes;
      throw input_error("value ", view->graph_.value(link.value).label(), " has no known size");
    }
  };

 public:
  using vertex_descriptor = std::size_t;
  using edge_descriptor = dependency;
  using directed_category = boost::bidirectional_tag;
  using edge_parallel_category = boost::allow_parallel_edge_tag;
  struct traversal_category : boost::bidirectional_graph_tag,
                              boost::adjacency_graph_tag,
                              boost::vertex_list_graph_tag,
                              boost::edge_list_graph_tag {};
  using vertices_size_type = std::size_t;
  using edges_size_type = std::size_t;
  using degree_size_type = std::size_t;
  using vertex_iterator = boost::counting_iterator<std::size_t>;
  using edge_iterator = const dependency*;
  using out_edge_iterator = edge_iterator;
  using in_edge_iterator = boost::transform_iterator<edge_at, const std::uint32_t*>;
  using adjacency_iterator = boost::transform_iterator<end_of, edge_iterator, std::size_t>;
  using edge_weight_map = boost::function_property_map<known_bytes, dependency, byte_count>;

  /// O(E log E). Throws what `wire` throws.
  explicit boost_view(const G& graph) : graph_(graph), storages_(graph) {
    const std::vector<node_id> writer = wire(graph).writer;
    for (const auto node : graph_.nodes()) {
      for (const auto value : node.inputs()) {
        const node_id from = writer[value.id()];
        if (from != no_id) edges_.push_back({from, node.id(), value.id()});
      }
      for (const auto earlier : node.after()) edges_.push_back({earlier.id(), node.id(), no_id});
    }
    std::ranges::sort(edges_);
    edges_.erase(std::unique(edges_.begin(), edges_.end()), edges_.end());
    outgoing_ = edges_by(&dependency::from);
    incoming_ = edges_by(&dependency::to);
  }
  explicit boost_view(const G&& temporary) = delete;

  /// By vertex: the bytes of the distinct storages that the node uses, if all are known.
  auto weights() const {
    return boost::make_function_property_map<std::size_t>(
        [this](std::size_t node) { return weight_of(node); });
  }

  /// By edge: the size of its value if that is known, or zero if it only orders.
  auto bytes() const {
    return boost::make_function_property_map<dependency>(
        [this](const dependency& link) { return bytes_of(link); });
  }

  /// The same as plain numbers, as Boost's algorithms need. Reading an unknown size throws.
  friend edge_weight_map get(boost::edge_weight_t, const boost_view& g) { return known_bytes{&g}; }
  friend boost::identity_property_map get(boost::vertex_index_t, const boost_view&) { return {}; }
  friend auto get(auto tag, const boost_view& g, const auto& key) { return get(get(tag, g), key); }

  static std::size_t null_vertex() { return SIZE_MAX; }
  friend std::size_t source(const dependency& link, const boost_view&) { return link.from; }
  friend std::size_t target(const dependency& link, const boost_view&) { return link.to; }

  friend std::size_t num_vertices(const boost_view& g) { return g.outgoing_.size(); }
  friend std::size_t num_edges(const boost_view& g) { return g.edges_.size(); }
  friend std::size_t out_degree(std::size_t v, const boost_view& g) {
    return g.outgoing_[v].size();
  }
  friend std::size_t in_degree(std::size_t v, const boost_view& g) { return g.incoming_[v].size(); }
  friend std::size_t degree(std::size_t v, const boost_view& g) {
    return in_degree(v, g) + out_degree(v, g);
  }

  friend std::size_t vertex(std::size_t index, const boost_view&) { return index; }
  friend std::pair<vertex_iterator, vertex_iterator> vertices(const boost_view& g) {
    return {vertex_iterator(0), vertex_iterator(num_vertices(g))};
  }
  friend std::pair<edge_iterator, edge_iterator> edges(const boost_view& g) {
    return {g.edges_.data(), g.edges_.data() + g.edges_.size()};
  }
  friend std::pair<edge_iterator, edge_iterator> out_edges(std::size_t v, const boost_view& g) {
    return {g.edges_.data() + g.outgoing_.start_of(v),
            g.edges_.data() + g.outgoing_.start_of(v + 1)};
  }
  friend std::pair<in_edge_iterator, in_edge_iterator> in_edges(std::size_t v,
                                                                const boost_view& g) {
    const auto row = g.incoming_[v];
    const edge_at lookup{g.edges_.data()};
    return {{row.data(), lookup}, {row.data() + row.size(), lookup}};
  }
  friend std::pair<adjacency_iterator, adjacency_iterator> adjacent_vertices(std::size_t v,
                                                                             const boost_view& g) {
    const auto [first, last] = out_edges(v, g);
    return {adjacency_iterator(first), adjacency_iterator(last)};
  }

 private:
  adjacency edges_by(node_id dependency::* end) const {
    return adjacency::from_pairs(graph_.node_count(), [&](auto add) {
      for (std::size_t index = 0; index < edges_.size(); ++index) add(edges_[index].*end, index);
    });
  }

  std::optional<byte_count> bytes_of(const dependency& link) const {
    return link.value == no_id ? 0 : graph_.value(link.value).bytes();
  }

  std::optional<byte_count> weight_of(std::size_t node) const {
    std::vector<value_id> used;
    for (const auto value : graph_.node(node).inputs()) {
      if (value.is_weight()) used.push_back(storages_.leader(value.id()));
    }
    std::ranges::sort(used);
    used.erase(std::unique(used.begin(), used.end()), used.end());
    byte_count total = 0;
    for (const value_id storage : used) {
      const auto stored = storages_.bytes(storage);
      if (!stored) return std::nullopt;
      total = checked_sum(total, *stored);
    }
    return total;
  }

  graph_view<G> graph_;
  storage_index<G> storages_;
  std::vector<dependency> edges_;  // Sorted, so each vertex's out-edges are a run.
  adjacency outgoing_;
  adjacency incoming_;
};

}  // namespace fxgraph

/// The type of a `boost_view`'s map of vertex indices.
template <class G>
struct boost::property_map<fxgraph::boost_view<G>, boost::vertex_index_t> {
  using type = identity_property_map;
  using const_type = type;
};

/// The type of a `boost_view`'s map of edge weights.
template <class G>
struct boost::property_map<fxgraph::boost_view<G>, boost::edge_weight_t> {
  using type = fxgraph::boost_view<G>::edge_weight_map;
  using const_type = type;
};
