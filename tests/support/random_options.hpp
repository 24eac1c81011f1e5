#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include <fxgraph/split/splitter.hpp>

#include "support/brute_force.hpp"
#include "support/graphs.hpp"

namespace support {

/// Any mix of budgets, exact counts, forced cuts and oversized nodes, for a `random_graph`.
inline fxgraph::split_options random_options(dice& roll, std::size_t nodes) {
  fxgraph::split_options options;
  if (roll.one_in(4)) options.shards = 1 + roll.below(nodes);
  if (!options.shards || roll.one_in(2)) {
    for (auto stages = roll.one_in(3) ? 2 + roll.below(3) : 1; stages > 0; --stages) {
      options.budgets.push_back(6 + roll.below(24));
    }
    options.allow_oversized = roll.one_in(5);
  }
  while (roll.one_in(5)) options.cut_after.push_back("n" + std::to_string(roll.below(nodes)));
  return options;
}

/// What a strategy scores, or nothing if it finds no split.
inline std::optional<score> score_with(const fxgraph::graph& g,
                                       const fxgraph::split_options& options, auto strategy) {
  try {
    return score_of(fxgraph::splitter(g, options).run(strategy), options);
  } catch (const fxgraph::constraint_error&) {
    return std::nullopt;
  }
}

}  // namespace support
