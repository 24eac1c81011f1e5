#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/core/builder.hpp>
#include <fxgraph/formats/executorch/data_store.hpp>

namespace fxgraph {
namespace executorch {

/// Reads a data file as one graph with weights and no nodes.
class data_reader {
 public:
  explicit data_reader(const byte_source& source)
      : model_{.files = {{source}}}, file_(open_data(source)), store_(model_) {}

  /// Call it once. Throws `input_error`.
  model read() {
    flat::buffer tables(file_.tables);
    const flat::table root = tables.root();
    const bool is_old = root.has(slot::old_segments);
    segments_ = file_.segments(root, is_old ? slot::old_segments : slot::data_segments);
    if (is_old) {
      for (const flat::table& entry : root.tables(slot::old_tensors)) add_old_tensor(entry);
    }
    for (const flat::table& entry : root.tables(is_old ? slot::old_entries : slot::data_entries)) {
      add_entry(entry);
    }
    model_.methods.push_back({"data", builder_.build()});

    byte_ledger ledger;
    store_.label(ledger);
    for (const byte_source& segment : segments_) ledger.fill(section::padding, segment);
    file_.label_rest(segments_, ledger);
    ledger.copy_to(model_.files[0].map);
    model_.files[0].map.tile(file_.whole.size(), section::unreferenced);
    return std::move(model_);
  }

 private:
  const byte_source& segment_of(const flat::table& entry, flat::field index) const {
    return item_at(segments_, entry.scalar<std::uint32_t>(index), entry, "segment");
  }

  void add(const flat::table& entry, value weight, const byte_source& data) {
    weight.name = entry.string(slot::key);
    weight.kind = value_kind::weight;
    weight.bytes = weight.shape ? tensor_bytes(weight.dtype, *weight.shape) : data.size();
    if (weight.bytes > data.size()) {
      entry.fail(weight.name, " needs ", *weight.bytes, " bytes, and has ", data.size());
    }
    weight.storage = {store_.offer(weight.name, data), data.size()};
    builder_.add_value(std::move(weight));
  }

  void add_entry(const flat::table& entry) {
    value weight;
    if (const auto layout = entry.find(slot::layout)) {
      weight.dtype = dtype_of_code(layout->scalar<std::uint8_t>(slot::layout_type));
      weight.shape = read_shape(*layout, slot::layout_sizes);
    }
    add(entry, std::move(weight), segment_of(entry, slot::key_segment));
  }

  void add_old_tensor(const flat::table& entry) {
    const value weight{.dtype = dtype_of_code(entry.scalar<std::uint8_t>(slot::old_type)),
                       .shape = read_shape(entry, slot::old_sizes)};
    const auto bytes = tensor_bytes(weight.dtype, *weight.shape);
    if (!bytes) entry.fail("the size of its tensor is unknown");
    const auto offset = entry.scalar<std::uint64_t>(slot::old_offset);
    add(entry, weight,
        segment_of(entry, slot::old_segment).slice(offset, *bytes, entry.string(slot::key)));
  }

  model model_;
  container file_;
  data_store store_;
  std::vector<byte_source> segments_;
  graph_builder builder_;
};

}  // namespace executorch

/// The weights that an ExecuTorch program keeps in a file apart.
struct ptd_format {
  static constexpr std::string_view key = "ptd";

  static bool recognises(const byte_source& source) {
    return flat::has_identifier(source.bytes(), executorch::data_identifier);
  }

  static model read(const byte_source& source, const read_options& /*options*/) {
    return executorch::data_reader(source).read();
  }
};

}  // namespace fxgraph
