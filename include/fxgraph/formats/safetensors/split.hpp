#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <fxgraph/config/json.hpp>
#include <fxgraph/core/builder.hpp>
#include <fxgraph/formats/file_set.hpp>
#include <fxgraph/formats/safetensors/writer.hpp>
#include <fxgraph/split/split.hpp>

namespace fxgraph::safetensors {

/// The name under which transformers looks for an index.
inline constexpr const char* index_name = "model.safetensors.index.json";

/// Packs a checkpoint's tensors, in the order of their bytes, into the fewest parts that meet
/// `options`. Each shard lists its `weights`. Throws what `split` throws, and `input_error` if the
/// checkpoint is in another format.
inline partition pack(const method& source, const split_options& options) {
  const auto* parts = dynamic_cast<const writer*>(source.writer.get());
  if (parts == nullptr) {
    throw input_error("of checkpoints, only safetensors can be split; save this one that way");
  }
  if (parts->tensors.empty()) throw input_error("the checkpoint holds no tensor");
  // As a chain of one node a tensor, it gets all the options and checks of a graph's split.
  graph chain = source.graph;
  for (value_id id = 0; id < parts->tensors.size(); ++id) {
    const value& weight = chain.values[id];
    node& holder = chain.nodes.emplace_back(node{weight.name, {id}});
    holder.module = weight.module;
    if (id > 0) holder.after = {id - 1};
  }
  return split(chain, options, greedy{});
}

/// "model-00001-of-00003.safetensors"
inline std::vector<std::string> part_names(std::size_t count) {
  const auto padded = [](std::size_t number) {
    const std::string digits = std::to_string(number);
    return std::string(digits.size() < 5 ? 5 - digits.size() : 0, '0') + digits;
  };
  std::vector<std::string> names;
  for (std::size_t i = 1; i <= count; ++i) {
    names.push_back(detail::concat("model-", padded(i), "-of-", padded(count), ".safetensors"));
  }
  return names;
}

/// The index that transformers loads, with `prefix` before each part's name.
inline json index_json(const graph& whole, const partition& parts, const std::string& prefix = {}) {
  const auto names = part_names(parts.size());
  json::object_t places;
  byte_count total = 0;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    total += parts[i].weight_bytes;
    for (const value_id id : parts[i].weights) {
      places.emplace_back(whole.values[id].name, prefix + names[i]);
    }
  }
  return {{"fxgraph_index", 1}, {"metadata", {{"total_size", total}}}, {"weight_map", places}};
}

/// Writes the parts from `pack` and their index to `folder`, with the guarantees of `write_split`.
/// An index that fxgraph did not write is never replaced.
inline void write_parts(const model& loaded, const method& source, const partition& parts,
                        const std::filesystem::path& folder,
                        const progress_listener& on_progress = {}) {
  const auto listed_in = [](json_view root) -> std::optional<std::vector<std::string>> {
    if (!root.is(json_kind::object) || !root.find("fxgraph_index")) return std::nullopt;
    std::set<std::string> files;
    for (const json_view file : root.members_of("weight_map")) files.emplace(file.string());
    for (const json_view file : root.items_of("replacing")) files.emplace(file.string());
    return std::vector(files.begin(), files.end());
  };
  const auto index_text = [&](const std::string& prefix, const std::set<std::string>& replacing) {
    json index = index_json(source.graph, parts, prefix);
    if (!replacing.empty()) index["replacing"] = replacing;
    return json_text(index);
  };
  const auto names = part_names(parts.size());
  if (std::error_code absent; std::filesystem::exists(folder / "model.safetensors", absent)) {
    throw input_error(folder.string(),
                      " holds a model.safetensors, which transformers would load in place of the "
                      "parts; choose another folder");
  }
  file_set files;
  files.add_shards(loaded, source, parts, names);
  detail::writing([&] {
    output_folder output(folder, index_name, listed_in, names, files.inputs);
    detail::stage(files, output, on_progress);
    output.commit(index_text);
  });
}

}  // namespace fxgraph::safetensors
