#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <fxgraph/config/json.hpp>
#include <fxgraph/formats/model.hpp>
#include <fxgraph/formats/safetensors/header.hpp>

namespace fxgraph::safetensors {

/// Writes some of a checkpoint's tensors as a file of their own, with the source's notes.
struct writer : shard_writer {
  std::vector<tensor> tensors;  ///< By storage.
  std::map<std::string, std::string> notes;

  std::string_view extension() const override { return ".safetensors"; }
  void check(const graph&, const shard&) const override {}

  void write(const graph& whole, const shard& part, output_file& out) const override {
    std::vector<const tensor*> held;
    held.reserve(part.weights.size());
    for (const value_id id : part.weights) held.push_back(&tensors[whole.values[id].storage->id]);
    std::ranges::sort(held);
    // The format allows no gaps, so only this order keeps every element aligned.
    std::ranges::stable_sort(held, std::greater(),
                             [](const tensor* t) { return bits_of(dtype_of_code(t->code)); });
    out.write(header_for(held));
    for (const tensor* each : held) out.copy(each->data);
  }

 private:
  std::string header_for(const std::vector<const tensor*>& held) const {
    json::object_t fields;
    if (!notes.empty()) fields.emplace_back(notes_key, notes);
    byte_count offset = 0;
    for (const tensor* each : held) {
      const byte_count end = offset + each->data.size();
      fields.emplace_back(each->name, json{{"dtype", each->code},
                                           {"shape", shape_json(each->shape)},
                                           {"data_offsets", {offset, end}}});
      offset = end;
    }
    std::string text = json(fields).dump();
    text.resize((text.size() + 7) / 8 * 8, ' ');
    std::string bytes;
    append_fields<std::uint64_t>(bytes, text.size());
    return bytes + text;
  }
};

}  // namespace fxgraph::safetensors
