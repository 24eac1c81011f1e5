#pragma once

#include <fxgraph/analysis/registry.hpp>
#include <fxgraph/split/best.hpp>
#include <fxgraph/split/greedy.hpp>
#include <fxgraph/split/ordered.hpp>

namespace fxgraph {

/// What `split` uses unless it is given a strategy.
using default_strategy = best;

/// The built-in strategies, by key.
using builtin_strategies = registry<greedy, ordered, best>;

}  // namespace fxgraph
