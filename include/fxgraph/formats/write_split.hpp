#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <fxgraph/formats/plan_states.hpp>
#include <fxgraph/formats/write_plan.hpp>

namespace fxgraph {

/// The plan of a split, with the file names, port names and assumed sizes of a method's own format.
/// See `make_plan`.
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

namespace detail {

/// What belongs in the files of `steps`, which is `plan_for(source, parts)`.
inline file_set files_of_split(const model& loaded, const method& source, const partition& parts,
                               const plan& steps) {
  file_set files;
  files.add_shards(loaded, source, parts, steps.files);
  files.raw = within(loaded.path(), [&] { return state_files(source, parts, steps); });
  return files;
}

}  // namespace detail

/// The plan of a split with the content of its files, ready for `write_plan`. It points into the
/// model and `parts`. Throws `input_error` if the shards would not load.
inline pending_plan prepare_split(const model& loaded, const method& source,
                                  const partition& parts) {
  pending_plan pending{within(loaded.path(), [&] { return plan_for(source, parts); })};
  pending.files = detail::files_of_split(loaded, source, parts, pending.steps);
  return pending;
}

/// Writes the shards of `parts` and their plan to `folder`, and returns the plan. Throws what
/// `prepare_split` and `write_plan` throw.
inline plan write_split(const model& loaded, const method& source, const partition& parts,
                        const std::filesystem::path& folder,
                        const progress_listener& on_progress = {}) {
  const pending_plan pending = prepare_split(loaded, source, parts);
  write_plan(pending, folder, on_progress);
  return pending.steps;
}

}  // namespace fxgraph
