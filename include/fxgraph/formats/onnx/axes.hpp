#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include <fxgraph/formats/onnx/call.hpp>

// What several families of rules need to know of axes and places.

namespace fxgraph::onnx::rules {

/// 0 up to `rank`.
inline integers all_axes(std::size_t rank) {
  integers axes(rank);
  std::ranges::iota(axes, 0);
  return axes;
}

/// The axes that an argument names, or else the first `count`.
inline integers axes_or_first(const call& c, std::size_t input, std::size_t count) {
  const auto given = c.argument("axes", input);
  return given ? numbers_of(*given) : all_axes(count);
}

/// For each of `rank` axes, whether `axes` names it.
inline std::vector<bool> flag_axes(const terms& axes, std::size_t rank) {
  std::vector<bool> flags(rank);
  for (const std::int64_t axis : numbers_of(axes)) flags[axis_of(axis, rank)] = true;
  return flags;
}

/// A place among `count` items, as Python's slices read it.
inline std::int64_t clamp_place(std::int64_t place, std::int64_t count, std::int64_t low,
                                std::int64_t high) {
  return std::max(low, std::min(place < 0 ? place + count : place, high));
}

/// How many steps from `start` stay before `stop`.
inline term step_count(const term& start, const term& stop, const term& step) {
  if (!step.number) return {};
  const term count = (stop - start + (step - (*step.number > 0 ? 1 : -1))) / step;
  return count.number.value_or(0) < 0 ? 0 : count;
}

/// Gives the output the rank of the input, and returns the input's dimensions to be changed.
inline terms keep_rank(call& c) {
  c.out().dims = terms(c.dims().size());
  return c.dims();
}

/// The rank stays, and the sizes are unknown.
inline void same_rank(call& c) { keep_rank(c); }

}  // namespace fxgraph::onnx::rules
