#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include <fxgraph/core/dtype.hpp>
#include <fxgraph/formats/io/flatbuffer.hpp>

// All that fxgraph knows of TFLite's schema. A test compares this file with LiteRT's own.

namespace fxgraph::tflite {

inline constexpr std::string_view identifier = "TFL3";

/// The fields that are read or written by name.
namespace slot {
inline constexpr flat::field version{0, "Model.version"};
inline constexpr flat::field operator_codes{1, "Model.operator_codes"};
inline constexpr flat::field subgraphs{2, "Model.subgraphs"};
inline constexpr flat::field buffers{4, "Model.buffers"};
inline constexpr flat::field metadata_buffers{5, "Model.metadata_buffer"};
inline constexpr flat::field metadata{6, "Model.metadata"};
inline constexpr flat::field signatures{7, "Model.signature_defs"};
inline constexpr flat::field external_buffers{9, "Model.external_buffers"};
inline constexpr flat::field old_code{0, "OperatorCode.deprecated_builtin_code"};
inline constexpr flat::field custom_code{1, "OperatorCode.custom_code"};
inline constexpr flat::field code{3, "OperatorCode.builtin_code"};
inline constexpr flat::field tensors{0, "SubGraph.tensors"};
inline constexpr flat::field graph_inputs{1, "SubGraph.inputs"};
inline constexpr flat::field graph_outputs{2, "SubGraph.outputs"};
inline constexpr flat::field operators{3, "SubGraph.operators"};
inline constexpr flat::field graph_name{4, "SubGraph.name"};
inline constexpr flat::field shape{0, "Tensor.shape"};
inline constexpr flat::field type{1, "Tensor.type"};
inline constexpr flat::field buffer{2, "Tensor.buffer"};
inline constexpr flat::field tensor_name{3, "Tensor.name"};
inline constexpr flat::field quantization{4, "Tensor.quantization"};
inline constexpr flat::field is_variable{5, "Tensor.is_variable"};
inline constexpr flat::field sparsity{6, "Tensor.sparsity"};
inline constexpr flat::field shape_signature{7, "Tensor.shape_signature"};
inline constexpr flat::field has_rank{8, "Tensor.has_rank"};
inline constexpr flat::field external_buffer{10, "Tensor.external_buffer"};
inline constexpr flat::field opcode{0, "Operator.opcode_index"};
inline constexpr flat::field inputs{1, "Operator.inputs"};
inline constexpr flat::field outputs{2, "Operator.outputs"};
inline constexpr flat::field options{3, "Operator.builtin_options"};
inline constexpr flat::field custom_options{5, "Operator.custom_options"};
inline constexpr flat::field large_offset{9, "Operator.large_custom_options_offset"};
inline constexpr flat::field more_options{11, "Operator.builtin_options_2"};
inline constexpr flat::field data{0, "Buffer.data"};
inline constexpr flat::field offset{1, "Buffer.offset"};
inline constexpr flat::field size{2, "Buffer.size"};
inline constexpr flat::field external_id{0, "ExternalBuffer.id"};
inline constexpr flat::field external_length{3, "ExternalBuffer.length"};
inline constexpr flat::field metadata_name{0, "Metadata.name"};
inline constexpr flat::field metadata_buffer{1, "Metadata.buffer"};
inline constexpr flat::field signature_inputs{0, "SignatureDef.inputs"};
inline constexpr flat::field signature_outputs{1, "SignatureDef.outputs"};
inline constexpr flat::field signature_key{2, "SignatureDef.signature_key"};
inline constexpr flat::field signature_graph{4, "SignatureDef.subgraph_index"};
inline constexpr flat::field port_name{0, "TensorMap.name"};
inline constexpr flat::field port_tensor{1, "TensorMap.tensor_index"};
inline constexpr flat::field adjoint_left{0, "BatchMatMulOptions.adj_x"};
inline constexpr flat::field table_id{0, "HashtableOptions.table_id"};
inline constexpr flat::field container{0, "VarHandleOptions.container"};
inline constexpr flat::field shared_name{1, "VarHandleOptions.shared_name"};
inline constexpr flat::field composite_name{0, "StableHLOCompositeOptions.name"};
}  // namespace slot

/// By `Tensor.type`. The two unknown ones are resources and variants, which are handles.
inline constexpr std::array element_types{
    dtype::float32, dtype::float16,       dtype::int32,      dtype::uint8,     dtype::int64,
    dtype::string,  dtype::boolean,       dtype::int16,      dtype::complex64, dtype::int8,
    dtype::float64, dtype::complex128,    dtype::uint64,     dtype::unknown,   dtype::unknown,
    dtype::uint32,  dtype::uint16,        dtype::int4,       dtype::bfloat16,  dtype::int2,
    dtype::uint4,   dtype::float8_e4m3fn, dtype::float8_e5m2};

/// A layout has one letter for each slot of a table, which is enough to walk it and to copy it:
///
///     1 4 8    a number of so many bytes      B H I L   a vector of 1, 2, 4 or 8-byte numbers
///     s        a string                       -         a number that shards leave out
///     t, T     a tensor's index, or several   g, G      a subgraph's index, or several
///     b        a buffer's index               c         an operator code's index
///     a        a file offset, before a size   z         the axis of per-channel scales
///
/// Any other letter leads to the tables of a row below.
enum class link : std::uint8_t { one, list, choice };

/// A kind of table, and the letter that leads to it.
struct table_type {
  char letter;
  link reached_by;
  const char* name;
  std::string_view layouts;  ///< A union's, between commas, from its member 1 on.
};

inline constexpr std::array<table_type, 19> table_types{{
    {'m', link::one, "Model", "4CSsUIMFXE"},
    {'C', link::list, "OperatorCode", "1s44"},
    {'S', link::list, "SubGraph", "NTTRs-"},
    {'U', link::list, "Buffer", "Ba8"},
    {'M', link::list, "Metadata", "sb"},
    {'F', link::list, "SignatureDef", "PPs-g"},
    {'P', link::list, "TensorMap", "st"},
    {'X', link::list, "ExternalBufferGroup", "s"},
    {'E', link::list, "ExternalBuffer", "4488s"},
    {'N', link::list, "Tensor", "I1bsq1pI1V4"},
    {'V', link::list, "VariantSubType", "I11"},
    {'q', link::one, "QuantizationParameters", "IIIL1dz"},
    {'d', link::choice, "QuantizationDetails", "B,tt4I,tt4I"},
    {'p', link::one, "SparsityParameters", "IID"},
    {'D', link::list, "DimensionMetadata", "141x1x"},
    {'x', link::choice, "SparseIndexVector", "I,H,B"},
    {'R', link::list, "Operator", "cTT1oB1BTa81w-"},
    {'o', link::choice, "BuiltinOptions",
     "1441441,1444144,4II,1,144441,411,11,11111B,4,41,11,1,4444,14411,--11,g,I,441,4,1,1,,44,,,,"
     "1,11,1,I,111,444441,,,4,,11,,,1,,,,,,,,,14411,1,,,,,1,,1,4441,44,,4,,,44,,,,,144111,1111,"
     "144111,,,11,4,,1,,4,1,,,,,,,44,,,,,gg,gg,4,,,,,,,111,11,g,,,14441444,411,,,,ss,,,88,I,1,,,,"
     ",,,,,,"},
    {'w', link::choice, "BuiltinOptions2",
     "8,L,LLL,LLLLB88L88L88L88I,s1s4GB,Lg,1LLL81g,44,L,LLL,8,LLLLI,LLLLLg,81g,gg,LLL8L1,L,,1,4,"
     "sgB14,,G"},
}};

/// The row that a letter leads to, or null.
constexpr const table_type* nested_type(char letter) {
  const auto* found = std::ranges::find(table_types, letter, &table_type::letter);
  return found == table_types.end() ? nullptr : found;
}

/// The bytes of each element if the letter is a vector of numbers or a string, else zero.
constexpr unsigned element_width(char letter) {
  switch (letter) {
    case 'B':
    case 's': return 1;
    case 'H': return 2;
    case 'I':
    case 'T':
    case 'G': return 4;
    case 'L': return 8;
    default: return 0;
  }
}

/// The part of `text` after `index` separators, if there are so many.
constexpr std::optional<std::string_view> nth_part(std::string_view text, char separator,
                                                   std::size_t index) {
  for (; index > 0; --index) {
    const auto end = text.find(separator);
    if (end == std::string_view::npos) return std::nullopt;
    text.remove_prefix(end + 1);
  }
  return text.substr(0, text.find(separator));
}

}  // namespace fxgraph::tflite
