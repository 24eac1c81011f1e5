#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include <fxgraph/adapt/linked_graph.hpp>
#include <fxgraph/adapt/projection.hpp>

// Boost's functions are found by argument-dependent lookup, so no Boost header is needed here.
namespace boost {
struct undirected_tag;
}  // namespace boost

namespace fxgraph {

/// A type that models Boost's VertexListGraph and IncidenceGraph.
template <class G>
concept boost_graph = requires(const G& g) { target(*out_edges(*vertices(g).first, g).first, g); };

namespace detail {

template <class G>
using boost_vertex = std::remove_cvref_t<decltype(*vertices(std::declval<const G&>()).first)>;
template <class G>
using boost_edge = std::remove_cvref_t<
    decltype(*out_edges(std::declval<boost_vertex<G>>(), std::declval<const G&>()).first)>;

template <class Property, class G, class Key>
concept bundled_size = requires(const G& g, Key key) {
  requires size_projection<Property, std::remove_cvref_t<decltype(g[key])>>;
};

template <class G>
concept undirected = std::same_as<typename G::directed_category, boost::undirected_tag>;

// A pointer into an array is a property map too, and has no key_type.
template <class Property, class Key>
concept mapped_size = (std::is_pointer_v<Property> && std::integral<Key> &&
                       std::is_object_v<std::remove_pointer_t<Property>>) ||
                      std::same_as<typename Property::key_type, Key>;

/// A member of a bundled property, a function of the bundle, or a property map, for `Key`.
template <class Property, class G, class Key>
concept boost_size = mapped_size<Property, Key> || bundled_size<Property, G, Key>;

template <class G, class Key, class Property>
std::optional<byte_count> read_property(const G& g, const Property& property, const Key& key) {
  if constexpr (!mapped_size<Property, Key>) {
    return project_size(property, g[key]);
  } else if constexpr (std::is_pointer_v<Property>) {
    return property[key];
  } else {
    return get(property, key);
  }
}

template <class G, class Weight, class Size>
class boost_source {
  using vertex_type = boost_vertex<G>;
  static constexpr bool sized_edges = boost_size<Size, G, boost_edge<G>>;

 public:
  boost_source(const G& graph, Weight weights, Size sizes)
      : graph_(&graph), weight_(std::move(weights)), size_(std::move(sizes)) {
    for (auto [it, end] = vertices(graph); it != end; ++it) vertices_.push_back(*it);
    for (node_id id = 0; id < vertices_.size(); ++id) by_descriptor_.push_back(id);
    std::ranges::sort(by_descriptor_, before, [this](node_id id) { return vertices_[id]; });
    for (node_id id = 0; id < vertices_.size(); ++id) {
      for (auto [it, end] = out_edges(vertices_[id], graph); it != end; ++it) {
        links_.push_back({id, node_of(target(*it, graph)), *it});
      }
    }
  }

  /// The vertex behind a node id, and back.
  vertex_type vertex(node_id node) const { return vertices_[node]; }
  node_id node_of(const vertex_type& v) const {
    if constexpr (std::integral<vertex_type>) {
      const auto guess = static_cast<node_id>(v);
      if (guess < vertices_.size() && vertices_[guess] == v) return guess;
    }
    return *std::ranges::lower_bound(by_descriptor_, v, before,
                                     [this](node_id id) { return vertices_[id]; });
  }

  std::size_t node_count() const { return vertices_.size(); }
  std::size_t tensor_count() const { return sized_edges ? links_.size() : vertices_.size(); }
  auto weight(std::size_t node) const { return read_property(*graph_, weight_, vertices_[node]); }
  auto size(std::size_t tensor) const {
    if constexpr (sized_edges) {
      return read_property(*graph_, size_, links_[tensor].edge);
    } else {
      return read_property(*graph_, size_, vertices_[tensor]);
    }
  }
  void for_each_write(auto add) const {
    for (std::size_t i = 0; i < tensor_count(); ++i) add(sized_edges ? links_[i].from : i, i);
  }
  void for_each_read(auto add) const {
    for (std::size_t i = 0; i < links_.size(); ++i) {
      add(links_[i].to, sized_edges ? i : links_[i].from);
    }
  }

 private:
  struct link {
    node_id from;
    node_id to;
    boost_edge<G> edge;
  };
  static constexpr std::ranges::less before{};

  const G* graph_;
  Weight weight_;
  Size size_;
  std::vector<vertex_type> vertices_;
  std::vector<node_id> by_descriptor_;
  std::vector<link> links_;
};

}  // namespace detail

/// A directed Boost graph, seen as a computation graph in which node `n` is the n-th vertex.
/// `weight` and `size` are members of bundled properties, or property maps. If `size` belongs to
/// edges, each edge is a tensor. If it belongs to vertices, each vertex has one result, which its
/// edges share. The Boost graph must outlive the result. O(E + V log V) for integer vertices, else
/// O(E log V).
template <boost_graph G, detail::boost_size<G, detail::boost_vertex<G>> Weight, class Size>
  requires detail::boost_size<Size, G, detail::boost_edge<G>> ||
           detail::boost_size<Size, G, detail::boost_vertex<G>>
auto from_boost(const G& graph, Weight weight, Size size) {
  constexpr bool directed = !detail::undirected<G>;
  static_assert(directed,
                "fxgraph: this Boost graph is undirected, so nothing says which way its values "
                "flow. Use boost::directedS or boost::bidirectionalS.");
  return linked_graph(
      detail::boost_source<G, Weight, Size>(graph, std::move(weight), std::move(size)));
}

/// The overload that refuses a temporary graph, which would be gone before it was read.
template <boost_graph G, class Weight, class Size>
void from_boost(const G&& graph, Weight weight, Size size) = delete;

}  // namespace fxgraph
