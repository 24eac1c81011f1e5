#pragma once

#include <cstddef>
#include <optional>
#include <utility>

#include <fxgraph/core/adjacency.hpp>
#include <fxgraph/core/traits.hpp>

namespace fxgraph {

/// A graph of weighted nodes and sized links, seen as nodes and values. Value `n` is the weight of
/// node `n`, and value `node_count + t` is tensor `t`. It holds a linear index, and asks `Source`
/// for each size when it is needed:
///
///     node_count()   tensor_count()   weight(n)   size(t)
///     for_each_write(add), for_each_read(add): call add(node, tensor)
template <class Source>
class linked_graph {
 public:
  /// Throws `input_error` if a link names a node that does not exist.
  explicit linked_graph(Source source) : source_(std::move(source)) {
    const std::size_t nodes = source_.node_count();
    const auto checked = [nodes](auto add) {
      return [nodes, add](std::size_t node, std::size_t tensor) {
        if (node >= nodes) {
          throw input_error("edge ", tensor, " names a node that does not exist; the graph has ",
                            nodes, " nodes");
        }
        add(node, nodes + tensor);
      };
    };
    inputs_ = adjacency::from_pairs(nodes, [&](auto add) {
      for (std::size_t node = 0; node < nodes; ++node) add(node, node);
      source_.for_each_read(checked(add));
    });
    outputs_ =
        adjacency::from_pairs(nodes, [&](auto add) { source_.for_each_write(checked(add)); });
  }

  /// For `from_boost`, it has `vertex(node)` and `node_of(vertex)`.
  const Source& source() const { return source_; }

 private:
  friend graph_traits<linked_graph>;

  Source source_;
  adjacency inputs_;
  adjacency outputs_;
};

/// The traits of a `linked_graph`.
template <class Source>
struct graph_traits<linked_graph<Source>> {
  using G = linked_graph<Source>;

  static auto node_count(const G& g) { return g.inputs_.size(); }
  static auto value_count(const G& g) { return node_count(g) + g.source_.tensor_count(); }
  static auto inputs(const G& g, std::size_t n) { return g.inputs_[n]; }
  static auto outputs(const G& g, std::size_t n) { return g.outputs_[n]; }
  static value_info value(const G& g, std::size_t v) {
    if (v < node_count(g)) return {.bytes = g.source_.weight(v), .weight = true};
    return {.bytes = g.source_.size(v - node_count(g))};
  }
};

}  // namespace fxgraph
