#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include <fxgraph/core/shape.hpp>
#include <fxgraph/formats/io/flatbuffer.hpp>

// The slots that are read of ExecuTorch's program.fbs, bundled_program_schema.fbs and
// flat_tensor.fbs.

namespace fxgraph::executorch {
namespace slot {

using flat::field;

inline constexpr field plans{1, "Program.execution_plan"};
inline constexpr field constant_buffers{2, "Program.constant_buffer"};
inline constexpr field inline_blobs{3, "Program.backend_delegate_data"};
inline constexpr field segments{4, "Program.segments"};
inline constexpr field constant_segment{5, "Program.constant_segment"};
inline constexpr field mutable_segments{6, "Program.mutable_data_segments"};
inline constexpr field named_data{7, "Program.named_data"};

inline constexpr field inline_bytes{0, "the bytes of a Buffer or BackendDelegateInlineData"};
inline constexpr field segment_offset{0, "DataSegment.offset"};
inline constexpr field segment_size{1, "DataSegment.size"};
inline constexpr field parent_segment{0, "SubsegmentOffsets.segment_index"};
inline constexpr field offsets{1, "SubsegmentOffsets.offsets"};
inline constexpr field key{0, "NamedData.key"};
inline constexpr field key_segment{1, "NamedData.segment_index"};

inline constexpr field plan_name{0, "ExecutionPlan.name"};
inline constexpr field containers{1, "ExecutionPlan.container_meta_type"};
inline constexpr field values{2, "ExecutionPlan.values"};
inline constexpr field inputs{3, "ExecutionPlan.inputs"};
inline constexpr field outputs{4, "ExecutionPlan.outputs"};
inline constexpr field chains{5, "ExecutionPlan.chains"};
inline constexpr field operators{6, "ExecutionPlan.operators"};
inline constexpr field delegates{7, "ExecutionPlan.delegates"};
inline constexpr field arena_sizes{8, "ExecutionPlan.non_const_buffer_sizes"};
inline constexpr field input_tree{0, "ContainerMetadata.encoded_inp_str"};
inline constexpr field output_tree{1, "ContainerMetadata.encoded_out_str"};

inline constexpr field content{0, "EValue.val"};
inline constexpr field payload{0, "the content of an EValue"};
inline constexpr field scalar_type{0, "Tensor.scalar_type"};
inline constexpr field sizes{2, "Tensor.sizes"};
inline constexpr field dim_order{3, "Tensor.dim_order"};
inline constexpr field data_index{5, "Tensor.data_buffer_idx"};
inline constexpr field allocation{6, "Tensor.allocation_info"};
inline constexpr field dynamism{8, "Tensor.shape_dynamism"};
inline constexpr field extra{9, "Tensor.extra_tensor_info"};
inline constexpr field arena{0, "AllocationDetails.memory_id"};
inline constexpr field address_low{1, "AllocationDetails.memory_offset_low"};
inline constexpr field address_high{2, "AllocationDetails.memory_offset_high"};
inline constexpr field mutable_segment{0, "ExtraTensorInfo.mutable_data_segments_idx"};
inline constexpr field tensor_name{1, "ExtraTensorInfo.fully_qualified_name"};
inline constexpr field is_external{2, "ExtraTensorInfo.location"};

inline constexpr field operator_name{0, "Operator.name"};
inline constexpr field overload{1, "Operator.overload"};
inline constexpr field instructions{2, "Chain.instructions"};
inline constexpr field action{0, "Instruction.instr_args"};
inline constexpr field first_operand{0, "the first field of an instruction"};
inline constexpr field second_operand{1, "the second field of an instruction"};

inline constexpr field backend_id{0, "BackendDelegate.id"};
inline constexpr field processed{1, "BackendDelegate.processed"};
inline constexpr field is_in_segment{0, "BackendDelegateDataReference.location"};
inline constexpr field blob_index{1, "BackendDelegateDataReference.index"};

inline constexpr field suites{1, "BundledProgram.method_test_suites"};
inline constexpr field bundled_program{2, "BundledProgram.program"};
inline constexpr field suite_name{0, "BundledMethodTestSuite.method_name"};
inline constexpr field cases{1, "BundledMethodTestSuite.test_cases"};
inline constexpr field case_inputs{0, "BundledMethodTestCase.inputs"};
inline constexpr field case_outputs{1, "BundledMethodTestCase.expected_outputs"};
inline constexpr field sample{0, "Value.val"};
inline constexpr field sample_sizes{1, "the sizes of a test case's Tensor"};
inline constexpr field sample_data{2, "the data of a test case's Tensor"};

inline constexpr field data_segments{1, "FlatTensor.segments"};
inline constexpr field data_entries{2, "FlatTensor.named_data"};
inline constexpr field layout{2, "NamedData.tensor_layout"};
inline constexpr field layout_type{0, "TensorLayout.scalar_type"};
inline constexpr field layout_sizes{1, "TensorLayout.sizes"};

// ExecuTorch 0.6 wrote these, under the same identifier.
inline constexpr field old_tensors{2, "FlatTensor.tensors"};
inline constexpr field old_segments{3, "FlatTensor.segments"};
inline constexpr field old_entries{4, "FlatTensor.named_data"};
inline constexpr field old_type{1, "TensorMetadata.scalar_type"};
inline constexpr field old_sizes{2, "TensorMetadata.sizes"};
inline constexpr field old_segment{4, "TensorMetadata.segment_index"};
inline constexpr field old_offset{5, "TensorMetadata.offset"};

}  // namespace slot

/// The members of the union KernelTypes.
enum class evalue_kind : std::uint8_t {
  // clang-format off
  none, null, integer, boolean, real, tensor, string,
  integer_list, real_list, boolean_list, tensor_list, optional_tensor_list,
  // clang-format on
};

/// The members of the union InstructionArguments.
enum class opcode : std::uint8_t { none, kernel, delegate, move, jump_if_false, free };

/// The dtype of a ScalarType. These are the codes of torch's runtime, not those of a .pt2.
inline dtype dtype_of_code(std::size_t code) {
  using enum dtype;
  static constexpr std::array<dtype, 30> types{
      // clang-format off
      uint8, int8, int16, int32, int64, float16, float32, float64, complex32, complex64,
      complex128, boolean, qint8, quint8, qint32, bfloat16, quint4x2, quint2x4, unknown, unknown,
      unknown, unknown, unknown, float8_e5m2, float8_e4m3fn, float8_e5m2fnuz, float8_e4m3fnuz,
      uint16, uint32, uint64,
      // clang-format on
  };
  return code < types.size() ? types[code] : unknown;
}

/// Reads a list of sizes. Throws `input_error` past `max_rank` of them.
inline shape read_shape(const flat::table& owner, flat::field sizes, std::size_t max_rank = 64) {
  const auto numbers = owner.numbers<std::int32_t>(sizes);
  if (numbers.size() > max_rank) owner.fail("a tensor has over ", max_rank, " dimensions");
  return {numbers.begin(), numbers.end()};
}

/// A name that is copied for each of its uses, and so must be short.
inline std::string_view read_name(const flat::table& owner, flat::field name) {
  constexpr std::size_t longest = 1024;
  const std::string_view text = owner.string(name);
  if (text.size() > longest) owner.fail(name.name, " is over ", longest, " bytes long");
  return text;
}

/// The item of `list` that `owner` refers to. Throws `input_error` if there is none.
auto& item_at(auto& list, std::size_t index, const flat::table& owner, const char* noun) {
  if (index >= list.size()) owner.fail("it uses ", noun, " ", index, " of only ", list.size());
  return list[index];
}

}  // namespace fxgraph::executorch
