#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <fxgraph/core/graph.hpp>
#include <fxgraph/core/names.hpp>
#include <fxgraph/core/order.hpp>

namespace fxgraph {

/// A `graph` in the making, which is checked when it is finished.
class graph_builder {
 public:
  /// Adds a value. Its size, if not given, follows from its dtype and shape; a weight's module,
  /// if not given, from its name.
  value_id add_value(value added) {
    const auto id = static_cast<value_id>(graph_.values.size());
    if (!added.bytes && added.shape) added.bytes = tensor_bytes(added.dtype, *added.shape);
    if (added.kind == value_kind::input) graph_.inputs.push_back(id);
    if (added.kind == value_kind::weight && added.module.empty()) {
      added.module = parent_path(added.name);
    }
    graph_.values.push_back(std::move(added));
    return id;
  }

  /// Adds a node. Its ids are checked by `build`.
  node_id add_node(node added) {
    graph_.nodes.push_back(std::move(added));
    return static_cast<node_id>(graph_.nodes.size() - 1);
  }

  /// Adds an input of the graph, of unknown size if `bytes` is empty.
  value_id input(std::string name, std::optional<byte_count> bytes) {
    return add_value({.name = std::move(name), .bytes = bytes, .kind = value_kind::input});
  }

  /// Adds a weight with a storage of its own.
  value_id weight(std::string name, byte_count bytes) {
    return add_value({.name = std::move(name), .bytes = bytes, .kind = value_kind::weight});
  }

  /// Adds a node with one result of `bytes`, and returns the result. Both are called `name`, which
  /// is also the node's module.
  value_id call(const std::string& name, std::vector<value_id> inputs,
                std::optional<byte_count> bytes) {
    const value_id result = add_value({.name = name, .bytes = bytes});
    add_node({.name = name, .inputs = std::move(inputs), .outputs = {result}, .module = name});
    return result;
  }

  /// Appends to the graph's outputs. A value may be returned more than once.
  void output(value_id returned) { graph_.outputs.push_back(returned); }

  /// The graph so far, for changes before `build`.
  graph& draft() { return graph_; }

  /// Hands over the graph and leaves the builder empty. Throws what `wire` throws, and
  /// `input_error` for an input that is written, or an activation that is used but never written.
  template <std::same_as<graph> Graph = graph>
  Graph build() {
    Graph built = std::exchange(graph_, Graph());
    const std::vector<node_id> writer = wire(built).writer;
    const graph_view view(built);
    const auto check_use = [&](value_id id) {
      const value& used = built.values[id];
      if (used.kind != value_kind::activation || writer[id] != no_id || !used.literal.empty()) {
        return;
      }
      throw input_error("value ", view.value(id).label(),
                        " is used, but it is no input or weight and no node writes it");
    };
    for (const node& reader : built.nodes) {
      for (const value_id id : reader.inputs) check_use(id);
    }
    for (const value_id id : view.outputs()) check_use(id);
    for (const value_id id : view.inputs()) {
      if (writer[id] == no_id) continue;
      throw input_error("node ", view.node(writer[id]).label(), " writes value ",
                        view.value(id).label(), ", which is an input");
    }
    return built;
  }

 private:
  graph graph_;
};

}  // namespace fxgraph
