#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <string_view>
#include <utility>

#include <fxgraph/core/operation.hpp>
#include <fxgraph/formats/onnx/creation_rules.hpp>
#include <fxgraph/formats/onnx/einsum.hpp>
#include <fxgraph/formats/onnx/indexing_rules.hpp>
#include <fxgraph/formats/onnx/layer_rules.hpp>
#include <fxgraph/formats/onnx/layout_rules.hpp>
#include <fxgraph/formats/onnx/sequence_rules.hpp>
#include <fxgraph/formats/onnx/type_rules.hpp>
#include <fxgraph/formats/onnx/window_rules.hpp>

namespace fxgraph::onnx {

/// Operators that share a family, a rule for their dtypes and one for their shapes.
struct operator_row {
  op_family family;
  rule types;
  rule shapes;
  std::string_view names;  ///< Parted by spaces.
};

namespace rules::table {

/// For what the other rule, or a body, tells.
inline void nothing(call&) {}

using enum op_family;
inline constexpr rule flag = always<dtype::boolean>;
inline constexpr rule index = always<dtype::int64>;

// clang-format off
inline constexpr auto standard_operators = std::to_array<operator_row>({
    {elementwise, like<0>, same_shape,
     "Acos Acosh Asin Asinh Atan Atanh BitwiseNot Celu Clip Cos Cosh Elu Erf Exp Expm1 Gelu "
     "HardSigmoid HardSwish LeakyRelu Log Log1p Mish PRelu Reciprocal Relu RotaryEmbedding Round "
     "Selu Shrink Sigmoid Sign Sin Sinh Softplus Softsign Swish Tan Tanh ThresholdedRelu "
     "Trilu"},
    {elementwise, like<0>, unary, "Abs Ceil Floor Neg Not Sqrt"},
    {elementwise, like<0>, arithmetic, "Add Div Max Min Mod Mul Sub"},
    {elementwise, like<0>, broadcast,
     "BitShift BitwiseAnd BitwiseOr BitwiseXor GeGLU Mean Pow StringConcat Sum SwiGLU"},
    {elementwise, flag, arithmetic, "And Equal Greater GreaterOrEqual Less LessOrEqual Or Xor"},
    {elementwise, flag, same_shape, "IsInf IsNaN RegexFullMatch"},
    {elementwise, like<1>, where, "Where"},
    {elementwise, named_to, cast, "Cast"},
    {elementwise, named_to, same_shape, "BitCast"},
    {elementwise, like<1>, cast, "CastLike"},
    {elementwise, with_mask, same_shapes, "Dropout"},

    {matmul, like<0>, multiply<1>, "Gemm MatMul"},
    {matmul, always<dtype::int32>, multiply<1>, "MatMulInteger"},
    {matmul, like<7>, multiply<3>, "QLinearMatMul"},
    {matmul, like<0>, einsum, "Einsum"},
    {convolution, like<0>, convolve<1>, "Conv DeformConv"},
    {convolution, always<dtype::int32>, convolve<1>, "ConvInteger"},
    {convolution, like<7>, convolve<3>, "QLinearConv"},
    {convolution, like<0>, transposed_convolution, "ConvTranspose"},
    {attention, like<0>, attend, "Attention"},
    {recurrent, like<0>, recur, "GRU LSTM RNN"},

    {normalization, like<0>, same_shape,
     "GroupNormalization Hardmax InstanceNormalization LRN LogSoftmax LpNormalization "
     "MeanVarianceNormalization Softmax"},
    {normalization, first_only, same_shape, "BatchNormalization"},
    {normalization, with_statistics, layer_norm, "LayerNormalization"},
    {normalization, like_scale, same_shape, "RMSNormalization SimplifiedLayerNormalization"},
    {pooling, with_indices, pool, "AveragePool LpPool MaxPool"},
    {pooling, like<0>, global_pool, "GlobalAveragePool GlobalLpPool GlobalMaxPool"},
    {pooling, like<0>, roi_align, "RoiAlign"},
    {pooling, like<0>, same_rank, "MaxUnpool"},
    {reduction, like<0>, reduce,
     "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd "
     "ReduceSum ReduceSumSquare"},
    {reduction, index, arg_reduce, "ArgMax ArgMin"},
    {reduction, like<0>, same_shape, "CumProd CumSum LogCumSumExp"},
    {reduction, with_indices, top_k, "TopK"},
    {reduction, like<0>, loss, "NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss"},

    {layout, nothing, identity, "Identity"},
    {layout, like<0>, reshape, "Reshape"},
    {layout, like<0>, flatten, "Flatten"},
    {layout, like<0>, squeeze, "Squeeze"},
    {layout, like<0>, unsqueeze, "Unsqueeze"},
    {layout, like<0>, transpose, "Transpose"},
    {layout, like<0>, expand, "Expand"},
    {layout, like<0>, tile, "Tile"},
    {layout, like<0>, concat, "Concat"},
    {layout, like<0>, split, "Split"},
    {layout, like<0>, slice, "Slice"},
    {layout, like<0>, gather, "Gather"},
    {layout, like<0>, like_indices, "GatherElements"},
    {layout, like<0>, gather_nd, "GatherND"},
    {layout, like<0>, same_shape, "ReverseSequence Scatter ScatterElements ScatterND TensorScatter"},
    {layout, like<0>, pad, "Pad"},
    {layout, like<0>, same_rank, "CenterCropPad"},
    {layout, like<0>, move_blocks, "DepthToSpace SpaceToDepth"},
    {layout, like<0>, compress, "Compress"},
    {layout, sequence, nothing, "SequenceEmpty"},
    {layout, sequence, collect, "SequenceConstruct SequenceInsert"},
    {layout, sequence, same_shape, "SequenceErase"},
    {layout, sequence, split_to_sequence, "SplitToSequence"},
    {layout, like<0>, same_shape, "SequenceAt"},
    {layout, like<0>, concat_sequence, "ConcatFromSequence"},

    {quantize, quantized, same_shape, "QuantizeLinear"},
    {quantize, dynamically_quantized, dynamic_quantize, "DynamicQuantizeLinear"},
    {dequantize, dequantized, same_shape, "DequantizeLinear"},
    {size, index, read_shape, "Shape"},
    {size, index, read_size, "Size"},
    {size, index, scalar, "SequenceLength"},
    {creation, nothing, constant, "Constant"},
    {creation, nothing, constant_of_shape, "ConstantOfShape"},
    {creation, like<0>, range, "Range"},
    {creation, named_dtype, same_shape, "EyeLike"},
    {creation, named_datatype, window, "BlackmanWindow HammingWindow HannWindow"},
    {random, named_dtype, shape_attribute, "RandomNormal RandomUniform"},
    {random, named_dtype, same_shape, "Bernoulli RandomNormalLike RandomUniformLike"},
    {random, nothing, samples, "Multinomial"},
    {control_flow, nothing, nothing, "If Loop Scan SequenceMap"},

    {pooling, like<0>, resize, "Resize Upsample"},
    {other, like<0>, grid_sample, "GridSample"},
    {other, like<0>, stft, "STFT"},
    {other, like<0>, same_rank, "DFT"},
    {other, like<0>, nothing, "AffineGrid Col2Im Det"},
    {other, like<2>, one_hot, "OneHot"},
    {other, index, non_zero, "NonZero"},
    {other, with_indices, unique, "Unique"},
    {other, index, selected_boxes, "NonMaxSuppression"},
    {other, flag, scalar, "OptionalHasElement"},
});

/// The domain com.microsoft.
inline constexpr auto onnxruntime_operators = std::to_array<operator_row>({
    {elementwise, like<0>, same_shape,
     "BiasAdd BiasGelu FastGelu Gelu QLinearLeakyRelu QLinearSigmoid QuickGelu RotaryEmbedding"},
    {elementwise, like<0>, quantized_broadcast, "QLinearAdd QLinearMul"},
    {matmul, like<0>, multiply<1>, "DynamicQuantizeMatMul FusedGemm FusedMatMul"},
    {matmul, like<2>, multiply<1>, "MatMulIntegerToFloat"},
    {matmul, quantized_gemm, multiply<3>, "QGemm"},
    {matmul, like<0>, packed_matmul, "MatMulBnb4 MatMulNBits"},
    {convolution, like<0>, convolve<1>, "FusedConv"},
    {attention, like<0>, projected_attention, "Attention"},
    {attention, like<2>, projected_attention, "QAttention"},
    {attention, like<0>, multi_head_attention, "MultiHeadAttention"},
    {attention, like<0>, group_query_attention, "GroupQueryAttention"},
    {recurrent, like<0>, recur, "DynamicQuantizeLSTM"},
    {embedding, nothing, embed_layer_norm, "EmbedLayerNormalization"},
    {embedding, like<2>, gather_blocks, "GatherBlockQuantized"},
    {normalization, like<0>, same_shape, "BiasSoftmax GroupNorm QLinearSoftmax"},
    {normalization, nothing, skip_layer_norm,
     "SkipLayerNormalization SkipSimplifiedLayerNormalization"},
    {pooling, like<0>, global_pool, "QLinearGlobalAveragePool"},
    {pooling, like<0>, quantized_pool, "QLinearAveragePool"},
    {layout, like<2>, quantized_concat, "QLinearConcat"},
    {quantize, quantized, same_shape, "QuantizeLinear"},
    {dequantize, dequantized, same_shape, "DequantizeLinear"},
});
// clang-format on

}  // namespace rules::table

/// The row of a node's operator, or null if nothing is known of it.
inline const operator_row* find_operator(const node_proto& used) {
  static const auto rows = [] {
    std::map<std::pair<std::string_view, std::string_view>, const operator_row*> by_name;
    const auto add = [&](std::string_view domain, const auto& table) {
      for (const operator_row& row : table) {
        for (std::size_t start = 0, end = 0; start < row.names.size(); start = end + 1) {
          end = std::min(row.names.find(' ', start), row.names.size());
          by_name[{row.names.substr(start, end - start), domain}] = &row;
        }
      }
    };
    add("", rules::table::standard_operators);
    add("com.microsoft", rules::table::onnxruntime_operators);
    return by_name;
  }();
  const auto found = rows.find({used.op, used.domain});
  return found == rows.end() ? nullptr : found->second;
}

/// Fills in the outputs of `c`, as far as they can be known.
inline void infer(const operator_row& row, call& c) {
  for (const rule apply : {row.types, row.shapes}) {
    try {
      apply(c);
    } catch (const not_known&) {  // The outputs keep what was found.
    }
  }
  for (facts& output : c.outputs) output.settle();
}

}  // namespace fxgraph::onnx
