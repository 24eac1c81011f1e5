#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include <protozero/pbf_reader.hpp>

#include <fxgraph/core/error.hpp>

namespace fxgraph::onnx {

using wire_type = protozero::pbf_wire_type;

/// Where `part` begins in `whole`, which holds it.
inline std::uint64_t offset_in(std::string_view whole, std::string_view part) {
  return static_cast<std::uint64_t>(part.data() - whole.data());
}

/// One field of a protobuf message. protozero asserts that a field has the type that is asked of
/// it; this throws `input_error` instead.
struct field {
  std::uint32_t tag = 0;
  wire_type type = wire_type::unknown;
  std::string_view whole{};    ///< With its key and length.
  std::string_view payload{};  ///< Without them.
  std::uint64_t place = 0;     ///< In the file.

  std::string_view bytes() const {
    if (type != wire_type::length_delimited) refuse();
    return payload;
  }

  std::int64_t integer() const {
    if (type != wire_type::varint) refuse();
    const char* start = payload.data();
    return static_cast<std::int64_t>(protozero::decode_varint(&start, start + payload.size()));
  }

  /// The integers of a repeated field, packed or not.
  void for_each_integer(auto visit) const try {
    if (type != wire_type::length_delimited) return void(visit(integer()));
    const char* const end = payload.data() + payload.size();
    for (const char* next = payload.data(); next != end;) {
      visit(static_cast<std::int64_t>(protozero::decode_varint(&next, end)));
    }
  } catch (const protozero::exception&) {
    refuse();
  }

  [[noreturn]] void refuse() const {
    throw input_error("field ", tag, " at byte ", place,
                      " is not what ONNX keeps there; the file is damaged");
  }
};

/// Reads the fields of `message`, a part of `file`, in turn. Payloads are skipped, not touched.
class field_reader {
 public:
  field_reader(std::string_view file, std::string_view message)
      : file_(file), rest_(message), reader_(message.data(), message.size()) {}

  /// False at the end. Throws `input_error` with the place of a field that is cut off or damaged.
  bool next(field& read) try {
    if (!reader_.next()) return false;
    read = {reader_.tag(), reader_.wire_type(), {}, {}, offset_in(file_, rest_)};
    const char* start = reader_.data().data();
    if (read.type == wire_type::length_delimited) {
      const char* const end = rest_.data() + rest_.size();
      const std::uint64_t length = protozero::decode_varint(&start, end);
      if (length > static_cast<std::uint64_t>(end - start)) refuse_length(start, length);
    }
    reader_.skip();
    read.payload = {start, reader_.data().data()};
    read.whole = {rest_.data(), reader_.data().data()};
    rest_.remove_prefix(read.whole.size());
    return true;
  } catch (const protozero::exception&) {
    throw input_error("no field can be read at byte ", offset_in(file_, rest_),
                      "; the file is cut off or damaged");
  }

 private:
  [[noreturn]] void refuse_length(const char* start, std::uint64_t length) const {
    const std::uint64_t place = offset_in(file_, {start, 0});
    const std::uint64_t end = offset_in(file_, rest_) + rest_.size();
    if (end == file_.size() && length <= UINT32_MAX) {
      throw input_error("the file is cut off: it should have at least ", place + length,
                        " bytes, and has ", end);
    }
    throw input_error("a field takes ", length, " bytes from byte ", place,
                      ", but its message ends at byte ", end, "; the file is damaged");
  }

  std::string_view file_;
  std::string_view rest_;
  protozero::pbf_reader reader_;
};

void for_each_field(std::string_view file, std::string_view message, auto visit) {
  field_reader fields(file, message);
  for (field read; fields.next(read);) visit(read);
}

// The field numbers of onnx.proto that are read or written here.
// clang-format off
struct model_tag { enum : std::uint32_t {
  ir_version = 1, producer_name = 2, producer_version = 3, domain = 4, model_version = 5,
  doc_string = 6, graph = 7, opset_import = 8, metadata = 14, training_info = 20, function = 25,
  configuration = 26 }; };
struct graph_tag { enum : std::uint32_t {
  node = 1, name = 2, initializer = 5, input = 11, output = 12, value_info = 13,
  quantization_annotation = 14, sparse_initializer = 15 }; };
struct node_tag { enum : std::uint32_t {
  input = 1, output = 2, name = 3, op_type = 4, attribute = 5, doc_string = 6, domain = 7,
  overload = 8, metadata = 9 }; };
struct attribute_tag { enum : std::uint32_t {
  name = 1, real = 2, integer = 3, text = 4, tensor = 5, graph = 6, reals = 7, integers = 8,
  texts = 9, tensors = 10, graphs = 11, reference = 21, sparse_tensor = 22,
  sparse_tensors = 23 }; };
struct function_tag { enum : std::uint32_t {
  name = 1, input = 4, output = 5, node = 7, domain = 10, default_attribute = 11, value_info = 12,
  overload = 13 }; };
struct tensor_tag { enum : std::uint32_t {
  dims = 1, data_type = 2, float_data = 4, int32_data = 5, string_data = 6, int64_data = 7,
  name = 8, raw_data = 9, double_data = 10, uint64_data = 11, external_data = 13,
  data_location = 14 }; };
struct sparse_tag { enum : std::uint32_t { values = 1, indices = 2, dims = 3 }; };
struct value_tag { enum : std::uint32_t { name = 1, type = 2 }; };
struct type_tag { enum : std::uint32_t {
  tensor = 1, sequence = 4, denotation = 6,  // TypeProto
  element_type = 1, shape = 2,               // its Tensor
  dim = 1, dim_value = 1, dim_param = 2 }; };
struct pair_tag { enum : std::uint32_t { key = 1, value = 2 }; };  // Opset imports too.
// clang-format on

}  // namespace fxgraph::onnx
