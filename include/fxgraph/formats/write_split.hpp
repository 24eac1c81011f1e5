#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <fxgraph/formats/plan_states.hpp>
#include <fxgraph/formats/write_plan.hpp>

namespace fxgraph {

/// `make_plan`, with the file names, port names and assumed sizes of a method's own format.
inline plan plan_for(const method& source, const partition& parts,
                     std::string_view stem = "shard") {
  plan steps =
      make_plan(source.graph, parts, source.writer ? source.writer->extension() : "", stem);
  for (const symbol& assumed : source.symbols) steps.dims.emplace_back(assumed.name, assumed.size);
  if (!source.writer) return steps;
  const auto rename = [&](std::vector<port>& ports, const std::vector<value_id>& values) {
    for (std::size_t i = 0; i < ports.size(); ++i) {
      ports[i].name = source.writer->port_name(source.graph, values[i]);
      if (const auto tensor = source.writer->stand_in(values[i])) {
        ports[i] = {tensor->name, ports[i].tensor, tensor->dtype, tensor->shape};
      }
    }
  };
  for (std::size_t i = 0; i < parts.size(); ++i) {
    steps.actions[i].signature = source.writer->signature();
    rename(steps.actions[i].inputs, parts[i].inputs);
    rename(steps.actions[i].outputs, parts[i].outputs);
    if (source.writer->has_data_file(source.graph, parts[i])) {
      steps.files.push_back(data_file_of(steps.shards[i].model));
    }
  }
  detail::add_states(source, parts, stem, steps);
  return steps;
}

/// `plan_for`, ready to be written. Throws `input_error` if the shards would not load.
inline pending_plan prepare_split(const model& loaded, const method& source, const partition& parts,
                                  std::string_view stem = "shard") {
  pending_plan pending{within(loaded.path(), [&] { return plan_for(source, parts, stem); })};
  pending.files.add_shards(loaded, source, parts, pending.steps.files);
  pending.files.raw =
      within(loaded.path(), [&] { return detail::state_files(source, parts, pending.steps); });
  return pending;
}

/// `write_plan` for the shards of `parts`. Returns the plan.
inline plan write_split(const model& loaded, const method& source, const partition& parts,
                        const std::filesystem::path& folder,
                        const progress_listener& on_progress = {}) {
  const pending_plan pending = prepare_split(loaded, source, parts);
  write_plan(pending, folder, on_progress);
  return pending.steps;
}

}  // namespace fxgraph
