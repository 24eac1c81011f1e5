#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <fxgraph/config/plan_json.hpp>
#include <fxgraph/formats/io/output_folder.hpp>
#include <fxgraph/formats/plan_states.hpp>
#include <fxgraph/plan/make_plan.hpp>

namespace fxgraph {

/// The file beside a shard that holds the weights which it does not hold itself.
inline std::string data_file_of(const std::string& shard_file) { return shard_file + ".data"; }

/// `make_plan`, with the file names, port names and assumed sizes of a method's own format.
inline plan plan_for(const method& source, const partition& parts) {
  plan steps = make_plan(source.graph, parts, source.writer ? source.writer->extension() : "");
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
  detail::add_states(source, parts, steps);
  return steps;
}

/// Hears how many bytes of weights have been written, and how many there are.
using progress_listener = std::function<void(byte_count done, byte_count total)>;

namespace detail {

inline std::optional<std::vector<std::string>> files_of_plan(json_view root) {
  if (!root.is(json_kind::object) || !root.find("fxgraph_plan")) return std::nullopt;
  std::vector<std::string> files;
  for (const char* field : {"files", "replacing"}) {
    for (const json_view file : root.items_of(field)) files.emplace_back(file.string());
  }
  return files;
}

inline std::string plan_text(json fields, const std::string& prefix,
                             const std::set<std::string>& replacing) {
  const auto move = [&](json& path) { path = prefix + path.get<std::string>(); };
  for (json& file : fields["files"]) move(file);
  for (json& part : fields["shards"]) move(part["model"]);
  for (json& step : fields["actions"]) move(step["model"]);
  for (json& given : fields["externals"]) {
    if (given.contains("path")) move(given["path"]);
  }
  if (!replacing.empty()) fields["replacing"] = replacing;
  return json_text(fields);
}

/// The files of a split, and how to read and write the index that lists them.
struct split_index {
  std::string name;
  std::vector<std::string> files;  ///< Those of the shards, in order; then their data files.
  output_folder::index_reader listed_in;
  output_folder::index_writer text;
  std::vector<std::pair<std::string, byte_source>> raw_files{};
};

inline void publish_shards(const model& loaded, const method& source, const partition& parts,
                           const std::filesystem::path& folder, const split_index& index,
                           const progress_listener& on_progress) try {
  byte_count total = 0;
  within(loaded.path(), [&] {
    if (!source.writer) throw input_error("shards cannot be written as ", loaded.format);
    for (const shard& part : parts) {
      source.writer->check(source.graph, part);
      total += part.weight_bytes;
    }
  });

  std::vector<std::filesystem::path> inputs;
  inputs.reserve(loaded.files.size());
  for (const model_file& file : loaded.files) inputs.emplace_back(file.source.name());
  output_folder output(folder, index.name, index.listed_in, index.files, inputs);
  byte_count done = 0;
  const auto create = [&](const std::string& name) {
    return output_file(output.staged(name), [&](byte_count copied_bytes) {
      if (on_progress) on_progress(done += copied_bytes, total);
    });
  };
  for (std::size_t i = 0; i < parts.size(); ++i) {
    output_file file = create(index.files[i]);
    within(loaded.path(), [&] {
      const shard_writer& writer = *source.writer;
      if (!writer.has_data_file(source.graph, parts[i])) {
        return writer.write(source.graph, parts[i], file);
      }
      const std::string data_name = data_file_of(index.files[i]);
      output_file data = create(data_name);
      writer.write_apart(source.graph, parts[i], file, data_name, data);
      data.start_flush();
    });
    file.start_flush();
  }
  for (const auto& [name, content] : index.raw_files)
    output_file(output.staged(name)).copy(content);
  output.commit(index.text);
} catch (const std::filesystem::filesystem_error& cause) {
  throw io_error("cannot write ", cause.path1().string(), ": ", cause.code().message());
}

}  // namespace detail

/// Writes the shards of `parts` and their `plan.json` to `folder`, and returns the plan. An earlier
/// result there is replaced whole or not at all, and other files are left alone. Throws
/// `input_error`, before writing, if the shards would not load or a file is in the way; and
/// `io_error`.
inline plan write_split(const model& loaded, const method& source, const partition& parts,
                        const std::filesystem::path& folder,
                        const progress_listener& on_progress = {}) {
  plan steps = plan_for(source, parts);
  const json fields = plan_json(steps);
  const auto text = [&](const std::string& prefix, const std::set<std::string>& replacing) {
    return detail::plan_text(fields, prefix, replacing);
  };
  auto states = within(loaded.path(), [&] { return detail::state_files(source, parts, steps); });
  detail::publish_shards(loaded, source, parts, folder,
                         {"plan.json", steps.files, detail::files_of_plan, text, std::move(states)},
                         on_progress);
  return steps;
}

}  // namespace fxgraph
