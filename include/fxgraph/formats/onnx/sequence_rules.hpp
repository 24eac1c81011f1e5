#pragma once

#include <cstddef>

#include <fxgraph/formats/onnx/call.hpp>

// A sequence never crosses, but the tensors that come out of one may. Its `dims` are what holds of
// every member.

namespace fxgraph::onnx::rules {

/// Members of length 1, or of lengths that may differ.
inline void split_to_sequence(call& c) {
  terms dims = c.dims();
  const std::size_t axis = axis_of(c.integer("axis", 0), dims.size());
  dims[axis] = c.has(1) ? term() : 1;
  if (!c.has(1) && c.integer("keepdims", 1) == 0) {
    dims.erase(dims.begin() + static_cast<std::ptrdiff_t>(axis));
  }
  c.out().dims = dims;
}

/// What the members have in common.
inline void collect(call& c) {
  const std::size_t count = c.op == "SequenceInsert" ? 2 : c.inputs.size();  // Not the position.
  facts common = c.in(0);
  for (std::size_t i = 1; i < count; ++i) common = either(common, c.in(i));
  c.out().dims = common.dims;
}

/// The joined axis is unknown, as the count of members is.
inline void concat_sequence(call& c) {
  terms dims = c.dims();
  if (c.integer("new_axis", 0) != 0) {
    const std::size_t axis = axis_of(c.integer("axis"), dims.size() + 1);
    dims.emplace(dims.begin() + static_cast<std::ptrdiff_t>(axis));
  }
  pick(dims, c.integer("axis")) = {};
  c.out().dims = dims;
}

}  // namespace fxgraph::onnx::rules
