#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include <fxgraph/formats/model.hpp>
#include <fxgraph/plan/plan.hpp>

namespace fxgraph::detail {

/// Makes each weight that a shard rewrites an external of the plan, which its action takes and
/// gives the next value of.
inline void add_states(const method& source, const partition& parts, plan& steps) {
  for (std::size_t i = 0; i < parts.size(); ++i) {
    for (const shard_state& state : source.writer->states(source.graph, parts[i])) {
      const value& buffer = source.graph.values[state.weight];
      const port now{buffer.name, steps.tensor_count++, buffer.dtype, buffer.shape};
      const port next{state.output, steps.tensor_count++, buffer.dtype, buffer.shape};
      const std::string path = concat("constants/t", now.tensor, ".bin");
      steps.externals.push_back(
          {.tensor = now, .kind = "state", .path = path, .next = next.tensor});
      steps.files.push_back(path);
      action& step = steps.actions[i];
      step.inputs.emplace_back(now).name = state.input;
      step.outputs.push_back(next);
      step.release.push_back(now.tensor);
    }
  }
}

/// The path and content of the file of each state that `add_states` added.
inline std::vector<std::pair<std::string, byte_source>> state_files(const method& source,
                                                                    const partition& parts,
                                                                    const plan& steps) {
  std::vector<std::pair<std::string, byte_source>> files;
  for (const external& given : steps.externals) {
    if (given.kind == "state") files.emplace_back(given.path, byte_source());
  }
  if (files.empty()) return files;
  auto file = files.begin();
  for (const shard& part : parts) {
    for (const shard_state& state : source.writer->states(source.graph, part)) {
      (file++)->second = source.writer->first_value(source.graph, state.weight);
    }
  }
  return files;
}

}  // namespace fxgraph::detail
