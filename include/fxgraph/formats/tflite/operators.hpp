#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include <fxgraph/core/names.hpp>
#include <fxgraph/core/operation.hpp>
#include <fxgraph/formats/tflite/schema.hpp>

namespace fxgraph::tflite {

/// In the order of their codes.
inline constexpr std::string_view builtin_names =
    "ADD AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D DEPTH_TO_SPACE DEQUANTIZE "
    "EMBEDDING_LOOKUP FLOOR FULLY_CONNECTED HASHTABLE_LOOKUP L2_NORMALIZATION L2_POOL_2D "
    "LOCAL_RESPONSE_NORMALIZATION LOGISTIC LSH_PROJECTION LSTM MAX_POOL_2D MUL RELU "
    "RELU_N1_TO_1 RELU6 RESHAPE RESIZE_BILINEAR RNN SOFTMAX SPACE_TO_DEPTH SVDF TANH "
    "CONCAT_EMBEDDINGS SKIP_GRAM CALL CUSTOM EMBEDDING_LOOKUP_SPARSE PAD "
    "UNIDIRECTIONAL_SEQUENCE_RNN GATHER BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND TRANSPOSE MEAN SUB "
    "DIV SQUEEZE UNIDIRECTIONAL_SEQUENCE_LSTM STRIDED_SLICE BIDIRECTIONAL_SEQUENCE_RNN EXP "
    "TOPK_V2 SPLIT LOG_SOFTMAX DELEGATE BIDIRECTIONAL_SEQUENCE_LSTM CAST PRELU MAXIMUM ARG_MAX "
    "MINIMUM LESS NEG PADV2 GREATER GREATER_EQUAL LESS_EQUAL SELECT SLICE SIN TRANSPOSE_CONV "
    "SPARSE_TO_DENSE TILE EXPAND_DIMS EQUAL NOT_EQUAL LOG SUM SQRT RSQRT SHAPE POW ARG_MIN "
    "FAKE_QUANT REDUCE_PROD REDUCE_MAX PACK LOGICAL_OR ONE_HOT LOGICAL_AND LOGICAL_NOT UNPACK "
    "REDUCE_MIN FLOOR_DIV REDUCE_ANY SQUARE ZEROS_LIKE FILL FLOOR_MOD RANGE "
    "RESIZE_NEAREST_NEIGHBOR LEAKY_RELU SQUARED_DIFFERENCE MIRROR_PAD ABS SPLIT_V UNIQUE CEIL "
    "REVERSE_V2 ADD_N GATHER_ND COS WHERE RANK ELU REVERSE_SEQUENCE MATRIX_DIAG QUANTIZE "
    "MATRIX_SET_DIAG ROUND HARD_SWISH IF WHILE NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 "
    "SCATTER_ND SELECT_V2 DENSIFY SEGMENT_SUM BATCH_MATMUL PLACEHOLDER_FOR_GREATER_OP_CODES "
    "CUMSUM CALL_ONCE BROADCAST_TO RFFT2D CONV_3D IMAG REAL COMPLEX_ABS HASHTABLE "
    "HASHTABLE_FIND HASHTABLE_IMPORT HASHTABLE_SIZE REDUCE_ALL CONV_3D_TRANSPOSE VAR_HANDLE "
    "READ_VARIABLE ASSIGN_VARIABLE BROADCAST_ARGS RANDOM_STANDARD_NORMAL BUCKETIZE "
    "RANDOM_UNIFORM MULTINOMIAL GELU DYNAMIC_UPDATE_SLICE RELU_0_TO_1 UNSORTED_SEGMENT_PROD "
    "UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_SUM ATAN2 UNSORTED_SEGMENT_MIN SIGN BITCAST "
    "BITWISE_XOR RIGHT_SHIFT STABLEHLO_LOGISTIC STABLEHLO_ADD STABLEHLO_DIVIDE "
    "STABLEHLO_MULTIPLY STABLEHLO_MAXIMUM STABLEHLO_RESHAPE STABLEHLO_CLAMP "
    "STABLEHLO_CONCATENATE STABLEHLO_BROADCAST_IN_DIM STABLEHLO_CONVOLUTION STABLEHLO_SLICE "
    "STABLEHLO_CUSTOM_CALL STABLEHLO_REDUCE STABLEHLO_ABS STABLEHLO_AND STABLEHLO_COSINE "
    "STABLEHLO_EXPONENTIAL STABLEHLO_FLOOR STABLEHLO_LOG STABLEHLO_MINIMUM STABLEHLO_NEGATE "
    "STABLEHLO_OR STABLEHLO_POWER STABLEHLO_REMAINDER STABLEHLO_RSQRT STABLEHLO_SELECT "
    "STABLEHLO_SUBTRACT STABLEHLO_TANH STABLEHLO_SCATTER STABLEHLO_COMPARE STABLEHLO_CONVERT "
    "STABLEHLO_DYNAMIC_SLICE STABLEHLO_DYNAMIC_UPDATE_SLICE STABLEHLO_PAD STABLEHLO_IOTA "
    "STABLEHLO_DOT_GENERAL STABLEHLO_REDUCE_WINDOW STABLEHLO_SORT STABLEHLO_WHILE "
    "STABLEHLO_GATHER STABLEHLO_TRANSPOSE DILATE STABLEHLO_RNG_BIT_GENERATOR REDUCE_WINDOW "
    "STABLEHLO_COMPOSITE STABLEHLO_SHIFT_LEFT STABLEHLO_CBRT STABLEHLO_CASE";

/// Names with wildcards, parted by spaces.
struct family_row {
  op_family family;
  std::string_view patterns;
};

/// The first row that matches counts. A StableHLO operator is looked up without its prefix.
inline constexpr std::array<family_row, 17> families{{
    {op_family::matmul, "FULLY_CONNECTED BATCH_MATMUL DOT_GENERAL"},
    {op_family::convolution, "CONV_* *_CONV *_CONV_2D CONVOLUTION"},
    {op_family::recurrent, "*LSTM *RNN SVDF"},
    {op_family::embedding, "EMBEDDING_LOOKUP*"},
    {op_family::normalization, "*_NORMALIZATION *SOFTMAX"},
    {op_family::pooling, "*_POOL_2D REDUCE_WINDOW RESIZE_*"},
    {op_family::reduction, "REDUCE* MEAN SUM ARG_M* CUMSUM *SEGMENT_* TOPK_V2"},
    {op_family::quantize, "QUANTIZE"},
    {op_family::dequantize, "DEQUANTIZE"},
    {op_family::creation, "FILL RANGE ZEROS_LIKE IOTA"},
    {op_family::random, "RANDOM_* MULTINOMIAL"},
    {op_family::size, "SHAPE RANK BROADCAST_ARGS"},
    {op_family::control_flow, "IF WHILE CASE CALL_ONCE"},
    {op_family::call, "CALL COMPOSITE"},
    {op_family::delegate, "DELEGATE DISPATCH_OP edgetpu-custom-op"},
    {op_family::layout,
     "RESHAPE TRANSPOSE CONCATENAT* *SLICE SPLIT* *PACK *PAD PADV2 GATHER* SCATTER* SQUEEZE "
     "EXPAND_DIMS TILE REVERSE_* BROADCAST_* *_TO_SPACE* SPACE_TO_* BITCAST DENSIFY DILATE"},
    {op_family::elementwise,
     "ABS ADD* AND ATAN2 BITWISE_XOR CAST CBRT CEIL CLAMP COMPARE CONVERT COS* DIV* *ELU *EQUAL "
     "EXP* FLOOR* GREATER HARD_SWISH LESS LOG* M*IMUM MUL MULTIPLY NEG* OR POW* RELU* REMAINDER "
     "ROUND SELECT* *SHIFT* SIGN SIN *SQRT SQUARE* SUB* TANH"},
}};

/// `other` for a name that no row matches.
inline op_family family_of(std::string_view name) {
  constexpr std::string_view prefix = "STABLEHLO_";
  if (name.starts_with(prefix)) name.remove_prefix(prefix.size());
  for (const family_row& row : families) {
    for (std::size_t i = 0; const auto pattern = nth_part(row.patterns, ' ', i); ++i) {
      if (matches_wildcards(*pattern, name)) return row.family;
    }
  }
  return op_family::other;
}

/// An entry of `Model.operator_codes`.
struct operator_kind {
  std::string name{};
  op_family family = op_family::other;
  bool is_custom = false;
  bool is_opaque = false;  ///< Custom, or newer than this table: it may do anything.
};

/// Throws `input_error` for a custom name of over 1,024 letters.
inline operator_kind read_operator_kind(const flat::table& fields) {
  const int code = std::max<int>(fields.scalar<std::int8_t>(slot::old_code),
                                 fields.scalar<std::int32_t>(slot::code));
  const auto known = nth_part(builtin_names, ' ', static_cast<std::size_t>(code));
  if (!known) return {.name = detail::concat("BUILTIN_", code), .is_opaque = true};
  if (known != "CUSTOM") {
    return {std::string(*known), family_of(*known), false, known == "STABLEHLO_CUSTOM_CALL"};
  }
  const std::string_view name = fields.string(slot::custom_code);
  constexpr std::size_t longest = 1024;  // Each node gets a copy.
  if (name.size() > longest) fields.fail("its name has over ", longest, " letters");
  const bool is_delegate = family_of(name) == op_family::delegate;
  return {std::string(name), is_delegate ? op_family::delegate : op_family::other, true, true};
}

/// The options of an operator, if it has any.
inline std::optional<flat::table> options_of(const flat::table& op) {
  for (const flat::field choice : {slot::options, slot::more_options}) {
    if (op.choice(choice) != 0) return op.find({choice.slot + 1, choice.name});
  }
  return std::nullopt;
}

/// The dot products of a builtin operator; none where its work has no such description.
inline std::vector<dot_products> products_of(std::string_view name, const flat::table& op) {
  if (name == "FULLY_CONNECTED") return {{.along = 1}};
  if (name == "CONV_2D") return {{.along = 1, .first = 1}};
  if (name == "DEPTHWISE_CONV_2D" || name == "CONV_3D")
    return {{.along = 1, .first = 0, .last = -2}};
  if (name == "TRANSPOSE_CONV" || name == "CONV_3D_TRANSPOSE") {
    return {{.along = 1, .first = 0, .last = -2, .per_input = 2}};
  }
  if (name != "BATCH_MATMUL") return {};
  const auto options = options_of(op);
  const int axis = options && options->scalar<std::uint8_t>(slot::adjoint_left) != 0 ? -2 : -1;
  return {{.along = 0, .first = axis, .last = axis}};
}

}  // namespace fxgraph::tflite
