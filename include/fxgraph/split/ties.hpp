#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include <fxgraph/core/order.hpp>
#include <fxgraph/core/sort.hpp>
#include <fxgraph/split/options.hpp>
#include <fxgraph/split/selection.hpp>

// Finds which nodes must share a shard, and which are recomputed so that they need not.

namespace fxgraph::detail {

/// A value that may not cross is recomputed in each shard that reads it, if its writer can be
/// copied. Returns a flag for each node.
template <class G>
std::vector<bool> find_recomputed(graph_view<G> graph, const wiring& wires) {
  std::vector<bool> recomputed(graph.node_count());
  const auto for_each_confined_source = [&](node_view<G> node, auto visit) {
    for (const auto value : node.inputs()) {
      if (!value.may_cross() && wires.writer[value.id()] != no_id) visit(wires.writer[value.id()]);
    }
  };
  bool any = false;
  for (const auto node : graph.nodes()) {
    for_each_confined_source(node, [&](node_id source) {
      const auto writer = graph.node(source);
      recomputed[source] = writer.pure() && !writer.group() && writer.after().empty();
      any = true;
    });
  }
  if (!any) return recomputed;
  for (const auto node : graph.nodes()) {
    for (const auto earlier : node.after()) recomputed[earlier.id()] = false;
  }
  for (const node_id id : wires.order) {
    for_each_confined_source(graph.node(id), [&](node_id source) {
      if (!recomputed[source]) recomputed[id] = false;
    });
  }
  return recomputed;
}

/// Two nodes that must share a shard.
using tie = std::pair<node_id, node_id>;

/// The ties that the graph itself asks for: groups, and values that may not cross.
template <class G>
std::vector<tie> find_ties(graph_view<G> graph, const wiring& wires,
                           const std::vector<bool>& recomputed) {
  std::vector<tie> ties;
  std::vector<std::pair<std::size_t, node_id>> grouped;
  for (const auto node : graph.nodes()) {
    if (const auto group = node.group()) grouped.emplace_back(*group, node.id());
    for (const auto value : node.inputs()) {
      if (value.may_cross()) continue;
      const node_id writer = wires.writer[value.id()];
      if (writer != no_id && !recomputed[writer]) ties.emplace_back(writer, node.id());
    }
  }
  detail::sort_for<G>(grouped);
  for (std::size_t i = 1; i < grouped.size(); ++i) {
    if (grouped[i].first != grouped[i - 1].first) continue;
    ties.emplace_back(grouped[i - 1].second, grouped[i].second);
  }
  return ties;
}

/// Ties the nodes of a kept module together.
inline void tie_module(const selection& kept, const wiring& wires,
                       const std::vector<bool>& recomputed, std::vector<tie>& ties) {
  node_id previous = no_id;
  for (const node_id place : kept.places) {
    const node_id id = wires.order[place];
    if (recomputed[id]) continue;
    if (previous != no_id) ties.emplace_back(previous, id);
    previous = id;
  }
}

}  // namespace fxgraph::detail
