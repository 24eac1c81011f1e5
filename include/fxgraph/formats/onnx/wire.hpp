#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include <protozero/pbf_reader.hpp>

#include <fxgraph/formats/io/byte_source.hpp>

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
  std::int64_t number = 0;     ///< If it is a varint.

  /// The content of a string or a message.
  std::string_view bytes() const {
    if (type != wire_type::length_delimited) refuse();
    return payload;
  }

  std::int64_t integer() const {
    if (type != wire_type::varint) refuse();
    return number;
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

/// Reads the few bytes between weights through a small buffer. Touching them in the mapping could
/// bring in megabytes of their neighbours.
class window {
 public:
  explicit window(const byte_source& source) : source_(&source) {}

  std::string_view file() const { return source_->bytes(); }

  /// The same bytes as `part` of the file, valid until the next call.
  std::string_view operator()(std::string_view part) {
    const std::uint64_t start = offset_in(file(), part);
    if (start < start_ || start + part.size() > start_ + buffer_.size()) {
      const auto length = std::max(part.size(), std::min<std::size_t>(4096, file().size() - start));
      buffer_ = source_->slice(start_ = start, length, "a field").copy();
    }
    return std::string_view(buffer_).substr(start - start_, part.size());
  }

 private:
  const byte_source* source_;
  std::string buffer_;
  std::uint64_t start_ = 0;
};

/// Tells a file that is cut off from one whose field passes the end of its message.
[[noreturn]] inline void refuse_length(std::uint64_t place, std::uint64_t length, std::uint64_t end,
                                       std::uint64_t file_size) {
  if (end == file_size && length <= UINT32_MAX) {
    throw input_error("the file is cut off: it should have at least ", place + length,
                      " bytes, and has ", end);
  }
  throw input_error("a field takes ", length, " bytes from byte ", place,
                    ", but its message ends at byte ", end, "; the file is damaged");
}

/// The most that a key and a length, or a key and a number, can take.
inline constexpr std::size_t max_head = 20;

/// The first field of `rest`, a part of `file`. Only `head`, which has its first bytes, is touched.
/// Throws `input_error` with the place if the field is cut off or damaged.
inline field first_field(std::string_view file, std::string_view rest, std::string_view head) try {
  protozero::pbf_reader reader(head.data(), head.size());
  reader.next();
  field read{.tag = reader.tag(), .type = reader.wire_type(), .place = offset_in(file, rest)};
  const char* start = reader.data().data();
  std::uint64_t length = 0;
  if (read.type == wire_type::length_delimited) {
    length = protozero::decode_varint(&start, head.data() + head.size());
  } else {
    if (read.type == wire_type::varint) read.number = protozero::pbf_reader(reader).get_int64();
    reader.skip();
    length = static_cast<std::uint64_t>(reader.data().data() - start);
  }
  const auto skipped = static_cast<std::size_t>(start - head.data());
  if (length > rest.size() - skipped) {
    refuse_length(read.place + skipped, length, read.place + rest.size(), file.size());
  }
  read.whole = rest.substr(0, skipped + length);
  read.payload = read.whole.substr(skipped);
  return read;
} catch (const protozero::exception&) {
  throw input_error("no field can be read at byte ", offset_in(file, rest),
                    "; the file is cut off or damaged");
}

/// Visits the fields of `message`, a part of `file`. `peek` gives the bytes of each one's head.
template <class Peek = std::identity>
void for_each_field(std::string_view file, std::string_view message, auto visit, Peek&& peek = {}) {
  while (!message.empty()) {
    const field read = first_field(file, message, peek(message.substr(0, max_head)));
    message.remove_prefix(read.whole.size());
    visit(read);
  }
}

// The field numbers of onnx.proto that are read or written here.
// clang-format off
struct model_tag { enum : std::uint32_t {
  ir_version = 1, model_version = 5, graph = 7, opset_import = 8, metadata = 14,
  training_info = 20, function = 25 }; };
struct graph_tag { enum : std::uint32_t {
  node = 1, name = 2, initializer = 5, input = 11, output = 12, value_info = 13,
  quantization_annotation = 14, sparse_initializer = 15 }; };
struct node_tag { enum : std::uint32_t {
  input = 1, output = 2, name = 3, op_type = 4, attribute = 5, domain = 7,
  overload = 8, metadata = 9 }; };
struct attribute_tag { enum : std::uint32_t {
  name = 1, real = 2, integer = 3, text = 4, tensor = 5, graph = 6, reals = 7, integers = 8,
  texts = 9, tensors = 10, graphs = 11, type = 20, reference = 21, sparse_tensor = 22,
  sparse_tensors = 23 }; };
struct attribute_type { enum : std::int64_t {
  real = 1, integer = 2, text = 3, reals = 6, texts = 8 }; };
struct function_tag { enum : std::uint32_t {
  name = 1, input = 4, output = 5, node = 7, opset_import = 9, domain = 10,
  default_attribute = 11, overload = 13 }; };
struct tensor_tag { enum : std::uint32_t {
  dims = 1, data_type = 2, float_data = 4, int32_data = 5, string_data = 6, int64_data = 7,
  name = 8, raw_data = 9, double_data = 10, uint64_data = 11, external_data = 13,
  data_location = 14 }; };
struct sparse_tag { enum : std::uint32_t { values = 1, indices = 2, dims = 3 }; };
struct value_tag { enum : std::uint32_t { name = 1, type = 2 }; };
struct type_tag { enum : std::uint32_t {
  tensor = 1, denotation = 6,   // TypeProto
  element_type = 1, shape = 2,  // its Tensor
  dim = 1, dim_value = 1, dim_param = 2 }; };
struct pair_tag { enum : std::uint32_t { key = 1, value = 2 }; };  // Opset imports too.
// clang-format on

}  // namespace fxgraph::onnx
