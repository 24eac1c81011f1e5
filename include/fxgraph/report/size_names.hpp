#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <fxgraph/report/size.hpp>

// A program may store its tensors without names. Its source has the names, and the same elements.

namespace fxgraph {
namespace detail {

using axis_order = std::vector<std::size_t>;

/// How exporters rearrange a weight: transposed, channels last, and depthwise channels last.
inline std::vector<axis_order> known_layouts(std::size_t rank) {
  if (rank == 2) return {{1, 0}};
  if (rank == 4) return {{0, 2, 3, 1}, {1, 2, 3, 0}};
  return {};
}

/// Whether `target` is `source` with its axes in this order.
inline bool is_permutation_of(const tensor_size& target, const tensor_size& source,
                              const axis_order& order) {
  const std::size_t rank = order.size();
  const std::uint64_t width = *source.bytes / *source.elements;
  std::vector<std::uint64_t> strides(rank, width);
  for (std::size_t i = rank - 1; i-- > 0;)
    strides[i] = strides[i + 1] * *(*source.shape)[i + 1].size;
  for (std::size_t i = 0; i < rank; ++i) {
    if ((*target.shape)[i] != (*source.shape)[order[i]]) return false;
  }
  for (std::uint64_t element = 0; element < *target.elements; ++element) {
    std::uint64_t offset = 0;
    std::uint64_t rest = element;
    for (std::size_t i = rank; i-- > 0; rest /= *(*target.shape)[i].size) {
      offset += rest % *(*target.shape)[i].size * strides[order[i]];
    }
    if (target.raw->bytes().substr(element * width, width) !=
        source.raw->bytes().substr(offset, width)) {
      return false;
    }
  }
  return true;
}

inline bool has_same_elements(const tensor_size& target, const tensor_size& source) {
  if (target.raw->bytes() == source.raw->bytes()) return true;
  if (target.shape->size() == 4 && source.shape->size() == 3) {  // Conv1d runs as Conv2d.
    tensor_size widened = source;
    widened.shape->emplace_back(1);
    return has_same_elements(target, widened);
  }
  if (target.shape->size() != source.shape->size() || *source.bytes < *source.elements)
    return false;
  return std::ranges::any_of(known_layouts(source.shape->size()), [&](const axis_order& order) {
    return is_permutation_of(target, source, order);
  });
}

inline bool is_comparable(const tensor_size& row) {
  return row.raw && row.elements > 0U && row.bytes > 0U;
}

/// No order of axes moves the first element or the last.
inline auto layout_free_key(const tensor_size& row) {
  const std::string_view bytes = row.raw->bytes();
  const std::size_t width = std::max<std::size_t>(bytes.size() / *row.elements, 1);
  return std::tuple(row.dtype, *row.elements, bytes.size(), bytes.substr(0, width),
                    bytes.substr(bytes.size() - width));
}

}  // namespace detail

/// Gives each anonymous tensor of `report` the name and module of the tensor in `source` that has
/// exactly its elements. It stays anonymous if there is none, or if two with different names have
/// them. Reads the weights of both. Returns how many were named.
inline std::size_t recover_names(size_report& report, const size_report& source) {
  using key = decltype(detail::layout_free_key(tensor_size{}));
  std::map<key, std::vector<const tensor_size*>> candidates;
  for (const tensor_size& row : source.tensors) {
    if (!row.is_anonymous && detail::is_comparable(row)) {
      candidates[detail::layout_free_key(row)].push_back(&row);
    }
  }
  const auto only_match = [&](const tensor_size& row) -> const tensor_size* {
    const tensor_size* match = nullptr;
    for (const tensor_size* other : candidates[detail::layout_free_key(row)]) {
      const bool is_known =
          match != nullptr &&
          (other->name == match->name || std::ranges::contains(match->aliases, other->name));
      if (is_known || !detail::has_same_elements(row, *other)) continue;
      if (match != nullptr) return nullptr;
      match = other;
    }
    return match;
  };

  std::size_t named = 0;
  for (tensor_size& row : report.tensors) {
    const tensor_size* match =
        row.is_anonymous && detail::is_comparable(row) ? only_match(row) : nullptr;
    if (match == nullptr) continue;
    row.name = match->name;
    row.aliases = match->aliases;
    row.module = match->module;
    row.module_stack = match->module_stack;
    row.is_anonymous = false;
    ++named;
  }
  return named;
}

}  // namespace fxgraph
