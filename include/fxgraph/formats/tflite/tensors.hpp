#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/formats/model.hpp>
#include <fxgraph/formats/tflite/contents.hpp>

namespace fxgraph::tflite {

/// The most dimensions that a tensor may have.
inline constexpr std::size_t max_rank = 64;

/// Turns tensors into values, and lists the storages of the weights among them.
class tensor_reader {
 public:
  tensor_reader(const contents& file, std::vector<stored_data>& storages)
      : file_(&file), storages_(&storages) {
    for (const flat::table& entry : file.root.tables(slot::external_buffers)) {
      external_bytes_[entry.scalar<std::uint32_t>(slot::external_id)] =
          checked_sum(entry.scalar<std::uint64_t>(slot::external_length), 0);
    }
  }

  /// `varying` stands for each dimension that the file leaves open.
  value read(const flat::table& tensor, const dim& varying) {
    const auto type = tensor.scalar<std::uint8_t>(slot::type);
    value made{.name = std::string(tensor.string(slot::tensor_name)),
               .dtype = type < element_types.size() ? element_types[type] : dtype::unknown,
               .storage = storage_of(tensor)};
    if (made.storage) made.kind = value_kind::weight;
    made.shape = shape_of(tensor, made.storage.has_value(), varying);
    if (made.shape) made.bytes = tensor_bytes(made.dtype, *made.shape);
    if (made.storage) {
      settle_weight_size(tensor, made);
    } else {  // A caller can hand over neither handles nor packed elements.
      made.may_cross = made.dtype != dtype::unknown && bits_of(made.dtype).value_or(8) >= 8 &&
                       !tensor.has(slot::sparsity);
    }
    return made;
  }

 private:
  static std::optional<shape> shape_of(const flat::table& tensor, bool is_weight,
                                       const dim& varying) {
    const auto sizes = tensor.numbers<std::int32_t>(slot::shape);
    if (sizes.size() > max_rank) tensor.fail("it has over ", max_rank, " dimensions");
    // Without the flag, an empty shape is how converters write an unknown rank.
    if (sizes.empty() && !is_weight && tensor.scalar<std::uint8_t>(slot::has_rank) == 0)
      return std::nullopt;
    shape dims(sizes.begin(), sizes.end());
    const auto signature = tensor.numbers<std::int32_t>(slot::shape_signature);
    for (std::size_t i = 0; !is_weight && i < std::min(dims.size(), signature.size()); ++i) {
      if (signature[i] < 0) dims[i] = varying;
    }
    return dims;
  }

  std::optional<storage_info> storage_of(const flat::table& tensor) {
    if (const auto id = tensor.scalar<std::uint32_t>(slot::external_buffer); id != 0) {
      const auto found = external_bytes_.find(id);
      if (found == external_bytes_.end()) tensor.fail("there is no external buffer with id ", id);
      return storage_at({id, 0}, {}, found->second);
    }
    const byte_source data = file_->data(tensor, slot::buffer);
    if (data.size() == 0) return std::nullopt;
    const bool is_plain = !tensor.has(slot::sparsity);
    return storage_at({data.offset(), data.size()},
                      {data.size(), is_plain ? std::optional(data) : std::nullopt}, data.size());
  }

  /// Several buffers may point to the same bytes, so a storage goes by its place.
  storage_info storage_at(std::pair<std::uint64_t, byte_count> place, stored_data stored,
                          byte_count bytes) {
    const auto [found, is_new] = storage_ids_.try_emplace(place, storages_->size());
    if (is_new) storages_->push_back(std::move(stored));
    return {found->second, bytes};
  }

  static void settle_weight_size(const flat::table& tensor, value& weight) {
    const auto stored = weight.storage->bytes;
    if (!weight.bytes || tensor.has(slot::sparsity)) weight.bytes = stored;
    if (weight.bytes <= stored) return;
    tensor.fail("weight '", weight.name, "' needs ", *weight.bytes, " bytes, and its buffer has ",
                *stored);
  }

  const contents* file_;
  std::vector<stored_data>* storages_;
  std::map<std::uint32_t, byte_count> external_bytes_;
  std::map<std::pair<std::uint64_t, byte_count>, std::size_t> storage_ids_;
};

}  // namespace fxgraph::tflite
