#pragma once

#include <string>
#include <vector>

#include <fxgraph/config/json.hpp>
#include <fxgraph/report/operators.hpp>
#include <fxgraph/report/table_styles.hpp>

namespace fxgraph {

/// The table that `fxgraph ops` prints.
inline table operator_table(const std::vector<operator_use>& uses) {
  table cells{{{"Operator"}, {"Calls", align::right}, {"Runs in"}, {"Types"}, {"Methods"}}};
  cells.bars_after = 1;
  for (const operator_use& use : uses) {
    const std::string place = use.is_built_in ? "runtime" : "kernel";
    cells.rows.push_back({use.op.empty() ? "(unnamed)" : use.op, std::to_string(use.count),
                          use.backend.empty() ? place : use.backend, joined(use.dtypes),
                          joined(use.methods)});
    cells.bars.push_back(use.count);
  }
  return cells;
}

/// One row of `fxgraph ops --json`.
inline json operator_json(const operator_use& use) {
  return {{"op", use.op},
          {"count", use.count},
          {"dtypes", use.dtypes},
          {"delegated", !use.backend.empty()},
          {"backend_id", use.backend.empty() ? json() : json(use.backend)},
          {"built_in", use.is_built_in},
          {"methods", use.methods}};
}

}  // namespace fxgraph
