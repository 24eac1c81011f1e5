#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/formats/onnx/graph_reader.hpp>
#include <fxgraph/formats/onnx/rope.hpp>

namespace fxgraph::onnx {

/// A file as it was read, kept for writing shards of it.
struct program {
  byte_source file{};
  model_proto model{};
  onnx::origins origins{};
  std::vector<stored_data> storages{};
  std::map<const char*, const tensor_proto*> external_at{};  ///< By where its message begins.
};

enum class message_kind : std::uint8_t { model, function, graph, node, attribute, tensor };

/// What a field holds, if that may lead to a tensor with external data.
constexpr std::optional<message_kind> kind_inside(message_kind outer, std::uint32_t tag) {
  using enum message_kind;
  if (outer == model && tag == model_tag::function) return function;
  if (outer == function && tag == function_tag::node) return node;
  if (outer == function && tag == function_tag::default_attribute) return attribute;
  if (outer == graph && tag == graph_tag::node) return node;
  if (outer == graph && tag == graph_tag::initializer) return tensor;
  if (outer == node && tag == node_tag::attribute) return attribute;
  if (outer != attribute) return std::nullopt;
  if (tag == attribute_tag::graph || tag == attribute_tag::graphs) return graph;
  if (tag == attribute_tag::tensor || tag == attribute_tag::tensors) return tensor;
  return std::nullopt;
}

/// Copies fields to one shard byte for byte, except that external tensors, however deep they lie,
/// move to the shard's own data file.
class field_copier {
 public:
  field_copier(const program& source, std::string_view data_name)
      : source_(&source), data_name_(data_name) {}

  /// Appends `fields`, which belong to a message of the given kind.
  void copy(message_kind kind, std::string_view fields, rope& out) {
    if (!holds_external(fields)) return copy_plain(fields, out);
    for_each_field(source_->file.bytes(), fields, [&](const field& f) {
      const auto inner_kind = kind_inside(kind, f.tag);
      if (!inner_kind || !holds_external(f.whole)) return copy_plain(f.whole, out);
      rope inner;
      if (*inner_kind == message_kind::tensor) {
        move_tensor(*source_->external_at.at(f.payload.data()), inner);
      } else {
        copy(*inner_kind, f.payload, inner);
      }
      out.nest(f.tag, inner);
    });
  }

  /// The content of the data file.
  const rope& data() const { return data_; }

 private:
  /// onnxruntime needs the tensors that shapes come from to be inline.
  static constexpr byte_count least_external = 1_KiB;
  /// Large tensors begin where every system can map them, and others at a cache line.
  static constexpr byte_count least_mapped = 1_MiB;

  bool holds_external(std::string_view fields) const {
    const auto next = source_->external_at.lower_bound(fields.data());
    return next != source_->external_at.end() && next->first < fields.data() + fields.size();
  }

  void copy_plain(std::string_view fields, rope& out) const {
    out.append(
        source_->file.slice(offset_in(source_->file.bytes(), fields), fields.size(), "a field"));
  }

  void move_tensor(const tensor_proto& tensor, rope& out) {
    for_each_field(source_->file.bytes(), tensor.message, [&](const field& f) {
      const bool is_place =
          f.tag == tensor_tag::external_data || f.tag == tensor_tag::data_location;
      if (!is_place && f.tag != tensor_tag::raw_data) copy_plain(f.whole, out);
    });
    const byte_source& storage = *source_->storages[tensor.storage.id].raw;
    const byte_count length = tensor.bytes ? *tensor.bytes : *tensor.external->length;
    out.encode([&](protozero::pbf_writer& fields) {
      if (length < least_external) {
        return fields.add_bytes(tensor_tag::raw_data,
                                storage.slice(tensor.storage.offset, length, "a tensor").copy());
      }
      const auto add_entry = [&](const char* key, const std::string& text) {
        protozero::pbf_writer entry(fields, tensor_tag::external_data);
        entry.add_string(pair_tag::key, key);
        entry.add_string(pair_tag::value, text);
      };
      add_entry("location", data_name_);
      add_entry("offset", std::to_string(place(tensor.storage.id) + tensor.storage.offset));
      add_entry("length", std::to_string(length));
      fields.add_enum(tensor_tag::data_location, 1);
    });
  }

  std::uint64_t place(std::size_t storage) {
    const auto [found, is_new] = placed_.try_emplace(storage);
    if (!is_new) return found->second;
    const byte_source& bytes = *source_->storages[storage].raw;
    const byte_count alignment = bytes.size() >= least_mapped ? 64_KiB : 64;
    data_.append(std::string((alignment - data_.size() % alignment) % alignment, '\0'));
    found->second = data_.size();
    data_.append(bytes);
    return found->second;
  }

  const program* source_;
  std::string data_name_;
  rope data_;
  std::map<std::size_t, std::uint64_t> placed_;
};

}  // namespace fxgraph::onnx
