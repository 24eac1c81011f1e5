#pragma once

#include <cstddef>

#include "support/graphs.hpp"

namespace support {

/// A `random_graph` with groups, orderings, pure nodes, constants, values that may not cross,
/// modules "m0" to "m3", and outputs of every kind.
inline fxgraph::graph constrained_graph(dice& roll, std::size_t nodes) {
  fxgraph::graph g = random_graph(roll, nodes);
  for (fxgraph::node_id id = 0; id < nodes; ++id) {
    fxgraph::node& changed = g.nodes[id];
    changed.pure = roll.one_in(2);
    changed.module = "m" + std::to_string(roll.below(4));
    if (roll.one_in(8)) changed.group = roll.below(2);
    if (id > 0 && roll.one_in(8)) changed.after.push_back(roll.below(id));
    if (roll.one_in(4)) {
      std::erase_if(changed.inputs, [&](fxgraph::value_id input) {
        return g.values[input].kind != fxgraph::value_kind::weight;
      });
    }
    for (const auto output : changed.outputs) g.values[output].may_cross = !roll.one_in(7);
  }
  while (roll.one_in(3)) g.outputs.push_back(roll.below(g.values.size()));
  if (roll.one_in(8)) {
    g.outputs.push_back(static_cast<fxgraph::value_id>(g.values.size()));
    g.values.push_back({.name = "unused", .bytes = 3, .kind = fxgraph::value_kind::weight});
  }
  return g;
}

}  // namespace support
