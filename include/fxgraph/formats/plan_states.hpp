#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>

#include <fxgraph/formats/model.hpp>
#include <fxgraph/plan/make_plan.hpp>

namespace fxgraph::detail {

/// Makes each weight that a shard rewrites an external of the plan, which its action takes and
/// gives the next value of.
inline void add_states(const method& source, const partition& parts, std::string_view stem,
                       plan& steps) {
  for (std::size_t i = 0; i < parts.size(); ++i) {
    for (const shard_state& state : source.writer->states(source.graph, parts[i])) {
      const value& buffer = source.graph.values[state.weight];
      const port now{buffer.name, steps.tensor_count++, buffer.dtype, buffer.shape};
      const port next{state.output, steps.tensor_count++, buffer.dtype, buffer.shape};
      const std::string path = concat("constants/", stem, "-t", now.tensor, ".bin");
      steps.externals.push_back(
          {.tensor = now, .kind = "state", .path = path, .next = next.tensor});
      steps.files.push_back(path);
      action& step = steps.actions[i];
      step.inputs.emplace_back(now).name = state.input;
      step.outputs.push_back(next);
    }
  }
  schedule_releases(steps);
}

/// The content of the file of each state that `add_states` added, by path.
inline std::map<std::string, byte_source> state_files(const method& source, const partition& parts,
                                                      const plan& steps) {
  std::map<std::string, byte_source> files;
  auto given = std::ranges::find(steps.externals, "state", &external::kind);
  for (const shard& part : parts) {
    for (const shard_state& state : source.writer->states(source.graph, part)) {
      files[(given++)->path] = source.writer->first_value(source.graph, state.weight);
    }
  }
  return files;
}

}  // namespace fxgraph::detail
