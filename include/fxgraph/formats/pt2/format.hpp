#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <fxgraph/formats/pt2/payloads.hpp>
#include <fxgraph/formats/pt2/writer.hpp>

namespace fxgraph {
namespace pt2 {

/// The one graph of the flat layout, which torch wrote up to 2.7.
inline constexpr std::string_view flat_graph_name = "serialized_exported_program.json";

/// Reads a whole archive, in any of its three layouts.
class archive_reader {
 public:
  archive_reader(const byte_source& source, const read_options& options)
      : model_{.files = {{source}}},
        files_(source),
        inflater_(source),
        payloads_(files_, inflater_, model_),
        options_(&options) {}

  /// Call it once. Throws `input_error`.
  model read() {
    if (const zip::entry* flat = files_.find(flat_graph_name)) {
      read_flat(*flat);
    } else {
      read_foldered();
    }
    map_bytes();
    return std::move(model_);
  }

 private:
  void read_flat(const zip::entry& graph_file) {
    payload_table table;
    for (const zip::entry& file : files_.entries()) {  // They have ended in .json and in .pt.
      if (file.name.starts_with("serialized_state_dict.")) read_pickled(file, false, table);
      if (file.name.starts_with("serialized_constants.")) read_pickled(file, true, table);
    }
    add_method("model", graph_file, std::move(table), "serialized_example_inputs.pt");
  }

  void read_foldered() {
    root_ = torch_save::folder_holding(files_, "archive_format").value_or("");
    if (const zip::entry* stated = files_.find(root_ + "byteorder")) {
      const auto text =
          within(stated->name, [&] { return inflater_.verify(files_.open(*stated)); });
      byte_order_ = text.bytes() == "big" ? "big" : "little";
    }
    const std::string folder = root_ + "models/";
    for (const zip::entry& file : files_.entries()) {
      if (!file.name.starts_with(folder) || !file.name.ends_with(".json")) continue;
      const std::string name(file.name.substr(folder.size(), file.name.size() - folder.size() - 5));
      payload_table table;
      read_payloads(name, "weights", table);
      read_payloads(name, "constants", table);
      add_method(name, file, std::move(table), root_ + "data/sample_inputs/" + name + ".pt");
    }
    if (!model_.methods.empty()) return;
    throw input_error("the archive holds no exported program; compiled packages have no graph");
  }

  void read_payloads(const std::string& name, const std::string& kind, payload_table& table) {
    const std::string stem = root_ + "data/" + kind + "/" + name;
    if (const zip::entry* pickled = files_.find(stem + ".pt")) {
      return read_pickled(*pickled, kind == "constants", table);
    }
    const zip::entry& config = files_.at(stem + "_" + kind + "_config.json");
    within(config.name, [&] { payloads_.read_config(config, kind == "constants", table); });
  }

  void read_pickled(const zip::entry& file, bool is_constant, payload_table& table) {
    within(file.name, [&] { payloads_.read_pickled(file, is_constant, table); });
  }

  void add_method(std::string name, const zip::entry& file, payload_table table,
                  std::string examples) {
    within(file.name, [&] {
      const auto source =
          std::make_shared<program>(inflater_.verify(files_.open(file)), std::move(table));
      method& added = model_.methods.emplace_back(source->read(std::move(name), *options_));
      for (const value& each : added.graph.values) {
        if (each.kind != value_kind::weight || each.storage) continue;
        throw input_error("'", each.name, "' is used before anything defines it");
      }
      const shard written{.weights = source->written_weights};
      if (carried_buffers(*source, added.graph, written).size() < written.weights.size()) {
        added.side_effect = "writes to a parameter, or to a buffer that is tied or strided";
      }
      added.writer = std::make_shared<writer>(source, byte_order_, model_.files.front().source,
                                              std::move(examples));
    });
  }

  std::string_view label_of(std::string_view name) const {
    if (name.starts_with(root_)) name.remove_prefix(root_.size());
    if (name == flat_graph_name || name.starts_with("models/")) return section::graph;
    if (is_listed(name, "data/sample_inputs/* serialized_example_inputs.*")) return "sample_inputs";
    if (is_listed(name, "data/weights/*_config.json data/constants/*_config.json"))
      return "tensor_index";
    if (is_listed(name, "data/weights/* data/constants/*")) return section::unreferenced;
    if (name.starts_with("data/aotinductor/")) return "compiled_code";
    if (is_listed(name, "archive_* byteorder version .data/*")) return "version_marks";
    return "extra_files";
  }

  void map_bytes() {
    model_file& file = model_.files.front();
    files_.map_bytes(file.map, [&](const zip::entry& entry, const zip::blob& data) {
      if (payloads_.map_bytes(entry, data, file.map)) return;
      file.map.add(label_of(entry.name), data.packed.offset(), data.packed.size());
    });
    file.map.tile(file.source.size(), section::unreferenced);
  }

  model model_;
  zip::archive files_;
  zip::inflater inflater_;
  payload_reader payloads_;
  const read_options* options_;
  std::string root_;
  std::string_view byte_order_ = "little";
};

}  // namespace pt2

/// What `torch.export.save` writes, from torch 2.4 on.
struct pt2_format {
  static constexpr std::string_view key = "pt2";

  static bool recognises(const byte_source& source) {
    if (!zip::archive::has_signature(source)) return false;
    const zip::archive files(source);
    return files.find(pt2::flat_graph_name) != nullptr ||
           torch_save::folder_holding(files, "archive_format");
  }

  static model read(const byte_source& source, const read_options& options) {
    return pt2::archive_reader(source, options).read();
  }
};

}  // namespace fxgraph
