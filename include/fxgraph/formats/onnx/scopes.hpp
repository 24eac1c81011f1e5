#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <fxgraph/core/order.hpp>
#include <fxgraph/formats/onnx/messages.hpp>

namespace fxgraph::onnx {

/// Finds what a graph captures, and puts its nodes in running order, which runtimes do not ask of a
/// file. Throws `input_error` for a cycle, or a name that is defined twice. O(E + n log n).
inline void resolve_names(graph_proto& body, const std::vector<tensor_proto>& tensors) {
  std::unordered_map<std::string_view, node_id> writer(body.nodes.size());
  const auto define = [&](std::string_view name, node_id id) {
    if (name.empty() || writer.emplace(name, id).second) return;
    throw input_error("'", name, "' is defined twice");
  };
  for (const initializer& stored : body.initializers) define(tensors[stored.tensor].name, no_id);
  for (const value_proto& input : body.inputs) writer.emplace(input.name, no_id);
  for (node_id id = 0; id < body.nodes.size(); ++id) {
    for (const std::string_view name : body.nodes[id].outputs) define(name, id);
  }

  const auto writer_of = [&](std::string_view name) {
    const auto [found, is_new] = writer.try_emplace(name, no_id);
    if (is_new) body.captures.push_back(name);
    return found->second;
  };
  adjacency predecessors;
  for (const node_proto& reader : body.nodes) {
    reader.for_each_read([&](std::string_view name) {
      if (const node_id earlier = writer_of(name); earlier != no_id) predecessors.push(earlier);
    });
    predecessors.end_row();
  }
  for (const value_proto& output : body.outputs) writer_of(output.name);

  std::vector<node_id> order = detail::smallest_first_order(predecessors);
  if (order.size() < body.nodes.size()) {
    std::ranges::sort(order);
    node_id stuck = 0;
    while (stuck < order.size() && order[stuck] == stuck) ++stuck;
    throw input_error("the graph has a cycle at or before node '", body.nodes[stuck].label(), "'");
  }
  if (std::ranges::is_sorted(order)) return;
  std::vector<node_proto> given = std::exchange(body.nodes, {});
  for (const node_id id : order) body.nodes.push_back(std::move(given[id]));
}

}  // namespace fxgraph::onnx
