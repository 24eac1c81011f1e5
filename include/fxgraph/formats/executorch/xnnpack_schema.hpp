#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include <fxgraph/core/dtype.hpp>
#include <fxgraph/core/operation.hpp>
#include <fxgraph/formats/io/flatbuffer.hpp>

// The slots that are read of the XNNPACK backend's schema.fbs.

namespace fxgraph::xnnpack {
namespace slot {

using flat::field;

inline constexpr field nodes{1, "XNNGraph.xnodes"};
inline constexpr field values{2, "XNNGraph.xvalues"};
inline constexpr field inputs{4, "XNNGraph.input_ids"};
inline constexpr field outputs{5, "XNNGraph.output_ids"};
inline constexpr field buffers{6, "XNNGraph.constant_buffer"};
inline constexpr field constants{8, "XNNGraph.constant_data"};

inline constexpr field buffer_bytes{0, "Buffer.storage"};
inline constexpr field offset{0, "ConstantDataOffset.offset"};
inline constexpr field size{1, "ConstantDataOffset.size"};
inline constexpr field key{2, "ConstantDataOffset.named_key"};

inline constexpr field call{0, "XNode.xnode_union"};
inline constexpr field groups{12, "_XNNNodeConv.groups"};
inline constexpr field content{0, "XValue.xvalue_union"};
inline constexpr field plain_tensor{0, "XNNQuantizedTensorValue.tensor_value"};
inline constexpr field quantisation{1, "XNNQuantizedTensorValue.quant_params"};
inline constexpr field channel_scales{2, "PerChannelQuant.scale_buffer_idx"};
inline constexpr field group_scales{4, "PerChannelGroupQuant.scale_buffer_idx"};

inline constexpr field type{0, "XNNTensorValue.datatype"};
inline constexpr field dims{2, "XNNTensorValue.dims"};
inline constexpr field constant{3, "XNNTensorValue.constant_buffer_idx"};
inline constexpr field external_id{4, "XNNTensorValue.external_id"};
inline constexpr field id{6, "XNNTensorValue.id_out"};

}  // namespace slot

/// Members of the unions XValueUnion and XNNQuantParams.
inline constexpr unsigned quantised_value = 2;
inline constexpr unsigned per_channel = 1;
inline constexpr unsigned per_group = 4;

/// A tensor with more dimensions is refused.
inline constexpr std::size_t max_rank = 16;

/// The dtype of an XNNDatatype's elements; `unknown` if it has none.
inline dtype dtype_of_code(std::size_t code) {
  using enum dtype;
  static constexpr std::array<dtype, 15> types{unknown, float32, float16, int8,    uint8,
                                               int32,   int8,    int32,   int4,    int8,
                                               int4,    int8,    int32,   float32, bfloat16};
  return code < types.size() ? types[code] : unknown;
}

/// A kind of node. The ids of its inputs are in a run of slots, and those of its outputs follow.
struct node_kind {
  std::string_view name;
  op_family family = op_family::elementwise;
  unsigned first_input = 0;
  unsigned inputs = 1;
  unsigned outputs = 1;
  unsigned late_input = 0;  ///< The slot of an input that was added to the table afterwards.
};

/// In the order of the union XNodeUnion.
inline constexpr auto node_kinds = [] {
  using enum op_family;
  const auto binary = [](std::string_view name) { return node_kind{name, elementwise, 0, 2}; };
  return std::to_array<node_kind>({
      // clang-format off
      binary("Add"), {"FullyConnected", matmul, 0, 3}, {"Softmax", reduction}, {"Sigmoid"},
      {"StaticTranspose", layout, 2}, {"Clamp"}, {"Conv2d", convolution, 15, 3}, binary("Div"),
      {"StaticResizeBilinear2D", pooling, 2}, {"StaticConstantPad", layout, 3},
      {"AvgPooling2d", pooling, 10}, binary("Minimum"), {"DepthwiseConv2d", convolution, 15, 3},
      {"MaxPooling2d", pooling, 10}, binary("Multiply"), binary("Subtract"), {"Floor"},
      {"Convert", layout}, {"GlobalAvgPooling2d", pooling}, {"StaticReshape", layout, 2},
      {"ArgMaxPooling2d", pooling, 6, 1, 2}, {"SquareRoot"}, {"Ceiling"}, {"Hardswish"},
      {"LeakyReLU", elementwise, 1}, binary("Maximum"), {"Negate"}, {"Square"},
      {"ELU", elementwise, 1}, {"Abs"}, binary("PReLU"), {"Concatenate2", layout, 1, 4},
      {"Concatenate3", layout, 1, 4}, {"Concatenate4", layout, 1, 4}, {"StaticSlice", layout, 3},
      {"ScaledDotProductAttention", attention, 0, 5}, {"BatchMatrixMultiply", matmul, 0, 2},
      {"Concatenate5", layout, 1, 4, 1, 7}, {"ConvTranspose2d", convolution, 15, 3},
      {"ReciprocalSquareRoot"}, {"Log"}, {"Gelu"}, {"Tanh"}, {"Exp"}, {"Sin"}, {"Copy", layout},
      {"Cos"}, {"ApproxGelu"}, {"DepthToSpace2d", layout, 1}, {"StaticMean", reduction, 1},
      // clang-format on
  });
}();

}  // namespace fxgraph::xnnpack
