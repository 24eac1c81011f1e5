#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <fxgraph/config/plan_json.hpp>
#include <fxgraph/formats/file_set.hpp>

namespace fxgraph {

/// A plan, and what belongs in the files that it lists.
struct pending_plan {
  plan steps{};
  file_set files{};
};

namespace detail {

inline std::optional<std::vector<std::string>> files_of_plan(json_view root) {
  if (!root.is(json_kind::object) || !root.find("fxgraph_plan")) return std::nullopt;
  std::vector<std::string> files;
  for (const char* field : {"files", "replacing"}) {
    for (const json_view file : root.items_of(field)) files.emplace_back(file.string());
  }
  return files;
}

inline output_folder claim(const std::filesystem::path& folder, const plan& steps,
                           const file_set& files) {
  return {folder, "plan.json", files_of_plan, steps.files, files.inputs};
}

/// Makes the paths in `fields`, which is `plan_json(steps)`, those of `steps` after `prefix`.
inline void set_paths(json& fields, const plan& steps, const std::string& prefix) {
  for (std::size_t i = 0; i < steps.files.size(); ++i) fields["files"][i] = prefix + steps.files[i];
  for (std::size_t i = 0; i < steps.shards.size(); ++i) {
    fields["shards"][i]["model"] = prefix + steps.shards[i].model;
  }
  for (std::size_t i = 0; i < steps.actions.size(); ++i) {
    fields["actions"][i]["model"] = prefix + steps.actions[i].model;
  }
  for (std::size_t i = 0; i < steps.externals.size(); ++i) {
    const external& given = steps.externals[i];
    if (is_stored(given)) fields["externals"][i]["path"] = prefix + given.path;
  }
}

inline void commit(output_folder& output, const plan& steps) {
  json fields = plan_json(steps);
  output.commit([&](const std::string& prefix, const std::set<std::string>& replacing) {
    set_paths(fields, steps, prefix);
    fields["replacing"] = replacing;
    if (replacing.empty()) fields.erase("replacing");
    return json_text(fields);
  });
}

}  // namespace detail

/// Writes a `plan.json` and its files to `folder`. An earlier result there is replaced whole or not
/// at all, and other files are left alone. Throws `input_error`, before writing, if a file is in
/// the way; and `io_error`.
inline void write_plan(const pending_plan& pending, const std::filesystem::path& folder,
                       const progress_listener& on_progress = {}) {
  detail::writing([&] {
    output_folder output = detail::claim(folder, pending.steps, pending.files);
    detail::stage(pending.files, output, on_progress);
    detail::commit(output, pending.steps);
  });
}

}  // namespace fxgraph
