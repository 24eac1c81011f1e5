#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/formats/executorch/lowered_module.hpp>
#include <fxgraph/formats/executorch/record_repairs.hpp>
#include <fxgraph/formats/executorch/xnnpack.hpp>
#include <fxgraph/formats/pt2/payloads.hpp>
#include <fxgraph/formats/pt2/program.hpp>

namespace fxgraph {
namespace executorch {

/// Reads an ETRecord: a zip of exported programs, each with its own copy of the weights.
class record_reader {
 public:
  record_reader(const byte_source& source, const read_options& options,
                const delegate_readers& readers)
      : model_{.files = {{source}}},
        files_(source),
        inflater_(source),
        payloads_(files_, inflater_, model_),
        options_(&options),
        readers_(&readers) {}

  /// Call it once. Throws `input_error`.
  model read() {
    for (const zip::entry& file : files_.entries()) {
      if (is_graph(file)) within(file.name, [&] { add_method(file); });
    }
    if (model_.methods.empty()) throw input_error("the ETRecord holds no graph");
    rank_stages();
    map_bytes();
    return std::move(model_);
  }

 private:
  const zip::entry* sibling(const zip::entry& file, std::string_view suffix) const {
    return files_.find(detail::concat(file.name, suffix));
  }

  bool is_graph(const zip::entry& file) const { return sibling(file, "_state_dict") != nullptr; }

  void add_method(const zip::entry& file) {
    pt2::payload_table table;
    for (const std::string_view suffix : {"_state_dict", "_constants"}) {
      const zip::entry* saved = sibling(file, suffix);
      if (saved == nullptr) continue;
      within(saved->name, [&] { payloads_.read_pickled(*saved, suffix == "_constants", table); });
    }
    const zip::blob stored = files_.open(file);
    pt2::program source(without_stale_outputs(inflater_.verify(stored)), table);
    method& added = model_.methods.emplace_back(source.read(std::string(file.name), *options_));
    attach_tensors(table, added.graph);
    lowered_reader(model_, stored, ledger_, *readers_)
        .add_delegates(source.root()["graph_module"]["graph"], added.graph);
    if (stored.method == zip::stored) ledger_.fill(section::graph, stored.packed);
  }

  /// Graphs that the user added to the record are chosen over the edge graphs, and those over the
  /// first export.
  void rank_stages() {
    const auto stage = [](const method& entry) {
      const std::string_view folder = std::string_view(entry.name).substr(0, entry.name.find('/'));
      if (folder == "exported_program") return 0;
      return folder == "edge_dialect_exported_program" ? 1 : 2;
    };
    const int latest = stage(*std::ranges::max_element(model_.methods, {}, stage));
    for (method& entry : model_.methods) entry.is_earlier_stage = stage(entry) < latest;
  }

  static std::string_view label_of(std::string_view name) {
    const bool is_sample =
        pt2::is_listed(name, "*_example_inputs representative_inputs reference_outputs");
    return is_sample ? "sample_inputs" : "debug_maps";
  }

  void map_bytes() {
    model_file& file = model_.files.front();
    ledger_.copy_to(file.map);
    files_.map_bytes(file.map, [&](const zip::entry& entry, const zip::blob& data) {
      if (payloads_.map_bytes(entry, data, file.map)) return;
      if (is_graph(entry) && data.method == zip::stored) return;  // The ledger has it.
      file.map.add(is_graph(entry) ? section::graph : label_of(entry.name), data.packed.offset(),
                   data.packed.size());
    });
    file.map.tile(file.source.size(), section::unreferenced);
  }

  model model_;
  zip::archive files_;
  zip::inflater inflater_;
  pt2::payload_reader payloads_;
  const read_options* options_;
  const delegate_readers* readers_;
  byte_ledger ledger_;
};

}  // namespace executorch

/// The record of an export to ExecuTorch. Each of its graphs is a method, named as in the archive.
struct etrecord_format {
  static constexpr std::string_view key = "etrecord";
  delegate_readers delegates{builtin_delegates{}};

  static bool recognises(const byte_source& source) {
    return zip::archive::has_signature(source) &&
           zip::archive(source).find("ETRECORD_V0") != nullptr;
  }

  model read(const byte_source& source, const read_options& options) const {
    return executorch::record_reader(source, options, delegates).read();
  }
};

}  // namespace fxgraph
