#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>

#include <fxgraph/plan/plan.hpp>
#include <fxgraph/report/table.hpp>

namespace fxgraph {

/// A plan as `fxgraph compose` prints it: a row for each shard, with how often it is called, and
/// then the totals.
inline std::string plan_text(const plan& steps, const table_look& look = {}) {
  struct use {
    std::size_t calls = 0;
    std::string phase;
  };
  std::map<std::string, use> uses;
  for (const action& step : steps.actions) {
    use& seen = uses[step.model];
    seen.phase = seen.calls++ == 0 || seen.phase == step.phase ? step.phase : "(several)";
  }
  table rows{{{"Shard"},
              {"Weight", align::right},
              {"Activations", align::right},
              {"Calls", align::right},
              {"Phase"}}};
  byte_count weight = 0;
  for (const plan_shard& part : steps.shards) {
    weight += part.weight_bytes;
    rows.rows.push_back({part.model, format_bytes(part.weight_bytes),
                         format_total(part.peak_activations), format_count(uses[part.model].calls),
                         uses[part.model].phase});
  }
  return detail::concat(
      table_text(rows, look), "\nBudget: ", format_bytes(steps.budget), " (", steps.budget,
      " bytes)\nPlan:   ", counted(steps.shards.size(), "shard"), " of ", format_bytes(weight),
      " in all, ", counted(steps.actions.size(), "call"), ", ",
      format_total({steps.traffic_bytes, steps.unknown_crossings}), " of traffic\n");
}

}  // namespace fxgraph
