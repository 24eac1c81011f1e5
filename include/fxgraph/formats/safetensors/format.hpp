#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include <fxgraph/core/builder.hpp>
#include <fxgraph/formats/diagnose.hpp>
#include <fxgraph/formats/io/output_folder.hpp>
#include <fxgraph/formats/safetensors/writer.hpp>

namespace fxgraph {
namespace safetensors {

/// Gathers the tensors of one or more files into a model.
class reader {
 public:
  /// Reads the header of one file. Throws `input_error`.
  void add_part(const byte_source& source) {
    if (!has_signature(source.bytes())) {
      const std::string cause = detail::diagnose(source.bytes());
      throw input_error(cause.empty() ? "this is not a safetensors file" : cause);
    }
    header read = read_header(source);
    byte_map& map = model_.files.emplace_back(model_file{source}).map;
    map.add("tensor_index", 0, read.size);
    for (tensor& each : read.tensors) {
      map.add(section::tensors, each.data.offset(), each.data.size());
      add_tensor(std::move(each));
    }
    map.tile(source.size(), section::unreferenced);
    writer_->notes.merge(read.notes);
  }

  /// Reads an index, and each part that it names.
  void add_index(const byte_source& source) {
    model_.files.push_back({source});
    model_.files.back().map.tile(source.size(), "tensor_index");
    const json_document document(source.bytes());
    const auto folder = std::filesystem::path(source.name()).parent_path();
    const auto entries = document.root()["weight_map"].members();
    std::set<std::string_view> parts;
    for (const json_view entry : entries) {
      if (parts.insert(entry.string()).second && !stays_inside(folder, entry.string())) {
        entry.fail("'", entry.string(), "' is not inside the index's folder");
      }
    }
    std::set<std::filesystem::path> opened;
    for (const std::string_view part : parts) {
      if (!opened.insert(std::filesystem::path(part).lexically_normal()).second) {
        throw input_error("the index names ", part, " in two ways");
      }
      const auto file = byte_source::open(folder / part);
      within(part, [&] { add_part(file); });
    }
    for (const json_view entry : entries) {
      const auto found = id_of_.find(entry.key());
      if (found != id_of_.end() &&
          writer_->tensors[found->second].data.name() == (folder / entry.string()).string()) {
        continue;
      }
      entry.fail(entry.string(), " does not hold this tensor");
    }
  }

  /// Hands over the model. Call it once.
  model finish() {
    add_dropped_names();
    model_.methods.push_back({.name = "main", .graph = builder_.build(), .writer = writer_});
    return std::move(model_);
  }

 private:
  void add_tensor(tensor read) {
    const value_id id =
        builder_.add_value({.name = read.name,
                            .bytes = read.data.size(),
                            .kind = value_kind::weight,
                            .dtype = dtype_of_code(read.code),
                            .shape = read.shape,
                            .storage = storage_info{model_.storages.size(), read.data.size()}});
    if (!id_of_.emplace(read.name, id).second) {
      throw input_error("two tensors are called '", read.name, "'");
    }
    model_.storages.push_back({read.data.size(), read.data});
    writer_->tensors.push_back(std::move(read));
  }

  /// `save_model` keeps one name of tied weights, and notes each other as `"dropped": "kept"`.
  void add_dropped_names() {
    for (const auto& [dropped, kept] : writer_->notes) {
      const auto found = id_of_.find(kept);
      if (found == id_of_.end() || id_of_.contains(dropped) || dropped == "format") continue;
      value alias = builder_.draft().values[found->second];
      alias.name = dropped;
      alias.module.clear();
      builder_.add_value(std::move(alias));
    }
  }

  model model_;
  graph_builder builder_;
  std::shared_ptr<writer> writer_ = std::make_shared<writer>();
  std::map<std::string, value_id, std::less<>> id_of_;
};

}  // namespace safetensors

/// One safetensors file, or the JSON index of several.
struct safetensors_format {
  static constexpr std::string_view key = "safetensors";

  static bool recognises(const byte_source& source) {
    const std::string_view bytes = source.bytes();
    if (safetensors::has_signature(bytes)) return true;
    // Only a little metadata comes before an index's map, so a large graph is not parsed twice.
    return detail::text_start(bytes).starts_with('{') &&
           bytes.substr(0, 1_MiB).contains("\"weight_map\"") &&
           json_document(bytes).root().find("weight_map");
  }

  static model read(const byte_source& source, const read_options&) {
    safetensors::reader reader;
    safetensors::has_signature(source.bytes()) ? reader.add_part(source) : reader.add_index(source);
    return reader.finish();
  }
};

}  // namespace fxgraph
