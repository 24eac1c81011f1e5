#pragma once

#include <cstddef>

#include <fxgraph/formats/onnx/call.hpp>

// Rules for dtypes. They run first, and apart, so that an unknown shape never costs a dtype.

namespace fxgraph::onnx::rules {

/// Every output has the dtype of one input.
template <std::size_t Input>
void like(call& c) {
  for (facts& output : c.outputs) output.type = c.in(Input).type;
}

/// Every output has the dtype `Type`.
template <dtype Type>
void always(call& c) {
  for (facts& output : c.outputs) output.type = Type;
}

/// The first output is like the first input, and the others are indices.
inline void with_indices(call& c) {
  always<dtype::int64>(c);
  c.out().type = c.in(0).type;
}

/// The first output is like the first input. The dtypes of the others have changed between opsets.
inline void first_only(call& c) { c.out().type = c.in(0).type; }

/// The first output is like the second input.
inline void like_scale(call& c) { c.out().type = c.in(1).type; }

/// As the attribute `to` says.
inline void named_to(call& c) { c.out().type = dtype_of_code(c.integer("to")); }

/// As the attribute `dtype` says, else as the input is, else float32.
inline void named_dtype(call& c) {
  if (c.find("dtype") != nullptr) {
    c.out().type = dtype_of_code(c.integer("dtype"));
  } else {
    c.out().type = c.has(0) ? c.in(0).type : dtype::float32;
  }
}

/// As the attribute `output_datatype` says, else float32.
inline void named_datatype(call& c) {
  c.out().type = dtype_of_code(c.integer("output_datatype", 1));
}

/// A Dropout's mask is boolean from opset 10 on.
inline void with_mask(call& c) {
  c.out().type = c.in(0).type;
  c.out(1).type = c.model->opset >= 10 ? dtype::boolean : c.in(0).type;
}

/// The statistics have the dtype `stash_type`.
inline void with_statistics(call& c) {
  c.out().type = c.in(0).type;
  c.out(1).type = c.out(2).type = dtype_of_code(c.integer("stash_type", 1));
}

/// As the zero point is, else as `output_dtype` says, else uint8.
inline void quantized(call& c) {
  const std::int64_t named = c.integer("output_dtype", 0);
  c.out().type = c.has(2) ? c.in(2).type : named != 0 ? dtype_of_code(named) : dtype::uint8;
}

/// As `output_dtype` says, else as the scale is.
inline void dequantized(call& c) {
  const std::int64_t named = c.integer("output_dtype", 0);
  c.out().type = named != 0 ? dtype_of_code(named) : c.in(1).type;
}

/// uint8, with a float32 scale.
inline void dynamically_quantized(call& c) {
  always<dtype::uint8>(c);
  c.out(1).type = dtype::float32;
}

/// As the result's zero point is; float32 if there is none.
inline void quantized_gemm(call& c) { c.out().type = c.has(8) ? c.in(8).type : dtype::float32; }

/// A sequence of tensors of the input's dtype.
inline void sequence(call& c) {
  c.out().is_tensor = false;
  named_dtype(c);
}

}  // namespace fxgraph::onnx::rules
