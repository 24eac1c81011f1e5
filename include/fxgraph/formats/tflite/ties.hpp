#pragma once

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <fxgraph/core/disjoint_sets.hpp>
#include <fxgraph/core/graph.hpp>

// Tells the splitter, through `may_cross`, `group` and `after`, what no cut may separate.

namespace fxgraph::tflite {

/// Names for what a node keeps between calls: variables, hash tables, a generator of its own.
using state_names = std::set<std::string>;

/// State lives in one interpreter, so all its users share a shard. They also keep their order.
inline void tie_state(graph& target, const std::vector<state_names>& state,
                      detail::disjoint_sets& groups) {
  std::map<std::string, node_id> first_user;
  node_id previous = no_id;
  for (node_id id = 0; id < target.nodes.size(); ++id) {
    if (state[id].empty()) continue;
    for (const std::string& name : state[id])
      groups.join(first_user.try_emplace(name, id).first->second, id);
    if (previous != no_id) target.nodes[id].after.push_back(previous);
    previous = id;
  }
}

/// No tensor orders a variable's reads and writes, so all that reach it, by a handle or by name,
/// keep the file's order. Requires the groups of `tie_state`.
inline void tie_handles(graph& target, const std::vector<state_names>& state,
                        detail::disjoint_sets& groups) {
  std::vector<node_id> maker(target.values.size(), no_id);
  std::vector<node_id> users;
  for (node_id id = 0; id < target.nodes.size(); ++id) {
    bool is_user = !state[id].empty();
    for (const value_id input : target.nodes[id].inputs) {
      if (maker[input] == no_id) continue;
      groups.join(maker[input], id);
      is_user = true;
    }
    for (const value_id output : target.nodes[id].outputs) {
      if (is_user && target.values[output].dtype == dtype::unknown) maker[output] = id;
    }
    if (is_user) users.push_back(id);
  }
  std::map<node_id, node_id> latest;  // By group.
  for (const node_id id : users) {
    const auto [found, is_first] = latest.try_emplace(groups.find(id), id);
    if (!is_first) target.nodes[id].after.push_back(std::exchange(found->second, id));
  }
}

/// A widened tensor never crosses: each shard that needs it widens the small one for itself. And
/// an operator that reads one stays with the QUANTIZE that narrows its result again.
inline void tie_quantised(graph& target, detail::disjoint_sets& groups) {
  std::vector<bool> is_widened(target.values.size());
  std::vector<node_id> float_step(target.values.size(), no_id);
  for (node_id id = 0; id < target.nodes.size(); ++id) {
    const node& step = target.nodes[id];
    const bool widens = step.family == op_family::dequantize || step.op == "DENSIFY";
    bool reads_widened = false;
    for (const value_id input : step.inputs) {
      reads_widened = reads_widened || is_widened[input];
      if (step.family == op_family::quantize && float_step[input] != no_id)
        groups.join(float_step[input], id);
    }
    for (const value_id output : step.outputs) {
      is_widened[output] = widens;
      if (widens) target.values[output].may_cross = false;
      if (reads_widened && !widens) float_step[output] = id;
    }
  }
}

/// Requires an entry of `state` for each node. O(E log n).
inline void tie_nodes(graph& target, const std::vector<state_names>& state) {
  detail::disjoint_sets groups(target.nodes.size());
  tie_state(target, state, groups);
  tie_handles(target, state, groups);
  tie_quantised(target, groups);
  for (node_id id = 0; id < target.nodes.size(); ++id) {
    const node_id first = groups.find(id);
    if (first != id) target.nodes[id].group = target.nodes[first].group = first;
  }
}

}  // namespace fxgraph::tflite
