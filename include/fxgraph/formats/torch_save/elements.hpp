#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <fxgraph/formats/torch_save/archive.hpp>
#include <fxgraph/formats/torch_save/contents.hpp>

namespace fxgraph::torch_save {

/// A tensor's elements, row by row. Throws `input_error`, also past 1 GiB.
inline byte_source gather(const tensor_layout& layout, const byte_source& storage) {
  const auto bytes = tensor_bytes(layout.dtype, shape(layout.sizes.begin(), layout.sizes.end()));
  const std::size_t width = bits_of(layout.dtype).value_or(0) / 8;
  if (width == 0 || bytes > 1_GiB) throw input_error("a tensor is not plain, or is over 1 GiB");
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
inline std::vector<byte_source> elements_in(const byte_source& source) {
  const archive saved(source);
  std::vector<byte_source> tensors;
  for (const auto& [name, held] : content_finder::search(saved.objects()).tensors) {
    tensors.push_back(gather(held.layout, saved.storage(held.storage_key)));
  }
  return tensors;
}

}  // namespace fxgraph::torch_save
