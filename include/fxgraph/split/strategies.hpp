#pragma once

#include <fxgraph/analysis/registry.hpp>
#include <fxgraph/split/greedy.hpp>
#include <fxgraph/split/ordered.hpp>

namespace fxgraph {

/// What `split` uses unless it is given a strategy.
using default_strategy = ordered;

/// The built-in strategies, by key.
using builtin_strategies = registry<greedy, ordered>;

}  // namespace fxgraph
