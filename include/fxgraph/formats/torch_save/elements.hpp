#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <fxgraph/formats/torch_save/archive.hpp>
#include <fxgraph/formats/torch_save/contents.hpp>

namespace fxgraph::torch_save {

/// A tensor's elements, row by row. Throws `input_error`, also if they take over `room` bytes.
inline byte_source gather(const tensor_layout& layout, const byte_source& storage,
                          byte_count room) {
  const auto bytes = tensor_bytes(layout.dtype, layout.dims());
  const std::size_t width = bits_of(layout.dtype).value_or(0) / 8;
  if (width == 0 || bytes > room) throw input_error("the tensors are not plain, or are too large");
  const std::string_view stored = storage.slice(0, layout.extent(), "a tensor").bytes();
  std::string elements;
  elements.reserve(*bytes);
  for (std::uint64_t index = 0; index < *bytes / width; ++index) {
    std::uint64_t place = layout.offset;
    std::uint64_t rest = index;
    for (auto axis = layout.sizes.size(); axis-- > 0; rest /= layout.sizes[axis]) {
      place += rest % layout.sizes[axis] * layout.strides[axis];
    }
    elements += stored.substr(place * width, width);
  }
  return byte_source::own(storage.name(), std::move(elements));
}

/// The elements of each tensor that `torch.save` wrote, in the order in which they are nested.
/// Throws `input_error`, also past 1 GiB in all, and if they are big-endian.
inline std::vector<byte_source> elements_in(const byte_source& source, zip::inflater& inflater) {
  const archive saved(source);
  if (saved.is_big_endian(inflater)) throw input_error("the tensors are big-endian");
  const loaded_pickle pickled = saved.read_pickle(inflater);
  std::vector<byte_source> tensors;
  byte_count room = 1_GiB;
  for (const auto& [name, held] : content_finder::search(pickled.objects).tensors) {
    tensors.push_back(gather(held.layout, inflater.unpack(saved.storage(held.storage_key)), room));
    room -= tensors.back().size();
  }
  return tensors;
}

}  // namespace fxgraph::torch_save
