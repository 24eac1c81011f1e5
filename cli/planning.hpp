#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <fxgraph/core/graph.hpp>
#include <fxgraph/split/splitter.hpp>

#include "command.hpp"

// The commands' way to the strategies, which only planning.cpp compiles.

namespace fxgraph::cli {

using any_strategy = std::function<proposal(const split_problem&)>;

/// The built-in strategy of this key; with none, the default.
any_strategy choose_strategy(const std::string& key = {}, double effort = 1);

/// The help text of `--strategy`.
std::string strategy_help();

/// The value of `--budget`: sizes parted by commas, or none if it is empty.
std::vector<byte_count> parse_budgets(const std::string& text);

/// The arguments that say how to split.
struct cutting_arguments {
  split_options options;
  std::string budgets;
  std::string strategy;
  double effort = 1;

  /// The options that fill these fields, then `others`.
  std::vector<option> cutting_options(std::vector<option> others);
};

/// What the greedy rule makes of a graph, if it can meet the budgets.
std::optional<partition> try_greedy(const splitter<graph>& prepared);

partition split_with(const any_strategy& strategy, const graph& whole,
                     const split_options& options);

}  // namespace fxgraph::cli

extern template class fxgraph::splitter<fxgraph::graph>;
