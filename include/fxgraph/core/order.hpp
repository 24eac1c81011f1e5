#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <fxgraph/core/adjacency.hpp>
#include <fxgraph/core/graph_view.hpp>

namespace fxgraph {

/// Who writes each value, and an order in which the nodes can run.
struct wiring {
  std::vector<node_id> writer;  ///< By value; `no_id` for inputs and weights.
  std::vector<node_id> order;   ///< The graph's own order, if that is valid.
};

namespace detail {

/// Kahn's algorithm, always taking the smallest ready id. Leaves out all that is on or after a
/// cycle. O(E + n log n).
std::vector<std::uint32_t> smallest_first_order(const std::same_as<adjacency> auto& predecessors) {
  const auto successors = predecessors.transposed(predecessors.size());
  const auto later = [](std::uint32_t a, std::uint32_t b) { return a > b; };
  std::vector<std::uint32_t> waiting(predecessors.size());
  std::vector<std::uint32_t> ready;  // A heap; filled in rising order, it starts as one.
  for (std::uint32_t id = 0; id < waiting.size(); ++id) {
    waiting[id] = static_cast<std::uint32_t>(predecessors[id].size());
    if (waiting[id] == 0) ready.push_back(id);
  }
  std::vector<std::uint32_t> order;
  order.reserve(waiting.size());
  while (!ready.empty()) {
    std::pop_heap(ready.begin(), ready.end(), later);
    order.push_back(ready.back());
    ready.pop_back();
    for (const auto next : successors[order.back()]) {
      if (--waiting[next] > 0) continue;
      ready.push_back(next);
      std::push_heap(ready.begin(), ready.end(), later);
    }
  }
  return order;
}

/// Calls `visit` with each node that must run before `node`, repeats included.
template <class G>
void for_each_predecessor(node_view<G> node, const std::vector<node_id>& writer, auto visit) {
  for (const auto value : node.inputs()) {
    if (writer[value.id()] != no_id) visit(writer[value.id()]);
  }
  for (const auto earlier : node.after()) visit(earlier.id());
}

/// Every node left out of `order` waits for another such node, so a walk backward must repeat.
template <class G>
[[noreturn]] void refuse_cycle(graph_view<G> graph, const adjacency& predecessors,
                               const std::vector<node_id>& order) {
  std::vector<bool> stuck(graph.node_count(), true);
  for (const node_id id : order) stuck[id] = false;
  std::vector<bool> seen(graph.node_count());
  node_id at = 0;
  while (!stuck[at]) ++at;
  while (!seen[at]) {
    seen[at] = true;
    at = *std::ranges::find_if(predecessors[at], [&](node_id id) -> bool { return stuck[id]; });
  }
  throw cycle_error(at, graph.node(at).label());
}

template <class G>
[[noreturn]] void refuse_id(node_view<G> node, const char* kind, std::size_t count) {
  throw input_error("node ", node.label(), " names a ", kind,
                    " that does not exist; the graph has ", count, " ", kind, "s");
}

template <class G>
[[noreturn]] void refuse_write(graph_view<G> graph, node_id node, value_id value, node_id first) {
  const auto written = concat("node ", graph.node(node).label(), " writes value ",
                              graph.value(value).label(), ", which ");
  if (first == no_id) throw input_error(written, "is a weight");
  throw input_error(written, "node ", graph.node(first).label(), " writes too");
}

}  // namespace detail

/// The writers and order of a graph, whose ids it checks. Linear if the nodes are already in a
/// valid order, else O(E + n log n). Throws `input_error` for an id out of range, a second writer
/// or a written weight, and `cycle_error`, which names a node on the cycle.
template <computation_graph G>
wiring wire(const G& source) {
  const graph_view graph(source);
  const std::size_t nodes = graph.node_count();
  const std::size_t values = graph.value_count();
  if (nodes > max_count || values > max_count) {
    throw input_error("the graph has over 2^31 nodes or values");
  }

  // Going backward, a read finds its writer already recorded only if the two are out of order.
  wiring result{std::vector<node_id>(values, no_id), std::vector<node_id>(nodes)};
  bool in_order = true;
  for (auto id = static_cast<node_id>(nodes); id-- > 0;) {
    const auto node = graph.node(id);
    result.order[id] = id;
    for (const auto value : node.outputs()) {
      if (!value.id_below(values)) detail::refuse_id(node, "value", values);
      node_id& writer = result.writer[value.id()];
      if (writer != no_id || value.is_weight()) detail::refuse_write(graph, id, value.id(), writer);
      writer = id;
    }
    for (const auto value : node.inputs()) {
      if (!value.id_below(values)) detail::refuse_id(node, "value", values);
      in_order &= result.writer[value.id()] == no_id;
    }
    for (const auto earlier : node.after()) {
      if (!earlier.id_below(nodes)) detail::refuse_id(node, "node", nodes);
      in_order &= earlier.id() < id;
    }
  }
  if (in_order) return result;

  adjacency predecessors;
  for (const auto node : graph.nodes()) {
    detail::for_each_predecessor(node, result.writer, [&](node_id id) { predecessors.push(id); });
    predecessors.end_row();
  }
  result.order = detail::smallest_first_order(predecessors);
  if (result.order.size() < nodes) detail::refuse_cycle(graph, predecessors, result.order);
  return result;
}

/// The nodes in an order in which they can run, as near to their own as possible. See `wire`.
template <computation_graph G>
std::vector<node_id> topological_order(const G& graph) {
  return wire(graph).order;
}

}  // namespace fxgraph
