#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include <fxgraph/plan/plan.hpp>

namespace fxgraph {

/// The size of a plan's tensor, if its dtype and shape are known. Throws `input_error` on overflow.
inline std::optional<byte_count> bytes_of(const port& tensor) {
  return tensor.shape ? tensor_bytes(tensor.dtype, *tensor.shape) : std::nullopt;
}

/// The dtype and shape of a tensor as text, such as "float32 [1, 16]". The sizes that were assumed
/// stand in place of symbols.
inline std::string format_type(const port& tensor) {
  if (!tensor.shape) return std::string(name_of(tensor.dtype));
  shape sizes = *tensor.shape;
  for (dim& each : sizes) each.symbol.clear();
  if (tensor.dtype == dtype::unknown) return format_shape(sizes);
  return detail::concat(name_of(tensor.dtype), " ", format_shape(sizes));
}

/// Whether two tensors have the same dtype and sizes, as far as both are known.
inline bool types_agree(const port& one, const port& other) {
  const bool is_typed = one.dtype != dtype::unknown && other.dtype != dtype::unknown;
  if (is_typed && one.dtype != other.dtype) return false;
  const auto agree = [](const dim& a, const dim& b) {
    return !a.size || !b.size || a.size == b.size;
  };
  return !one.shape || !other.shape ||
         std::equal(one.shape->begin(), one.shape->end(), other.shape->begin(), other.shape->end(),
                    agree);
}

namespace detail {

/// Throws `input_error` if the `size` bytes of `source` cannot be the elements of `tensor`. A
/// tensor of unknown size passes.
inline void check_size(const port& tensor, std::string_view source, byte_count size) {
  const auto wanted = bytes_of(tensor);
  if (!wanted || *wanted == size) return;
  throw input_error(source, " has ", size, " bytes, but ", format_type(tensor), " takes ", *wanted);
}

/// Fills in what `tensor` does not know of its type from one that agrees with it.
inline void complete_type(port& tensor, const port& other) {
  if (tensor.dtype == dtype::unknown) tensor.dtype = other.dtype;
  if (!tensor.shape) tensor.shape = other.shape;
  if (!other.shape || tensor.shape->size() != other.shape->size()) return;
  for (std::size_t i = 0; i < other.shape->size(); ++i) {
    if (!(*tensor.shape)[i].size) (*tensor.shape)[i].size = (*other.shape)[i].size;
  }
}

}  // namespace detail
}  // namespace fxgraph
