#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/core/shape.hpp>
#include <fxgraph/formats/io/binary.hpp>
#include <fxgraph/formats/io/byte_source.hpp>
#include <fxgraph/formats/onnx/messages.hpp>
#include <fxgraph/formats/onnx/wire.hpp>

namespace fxgraph::onnx {

/// The first two strings of a message, such as a key and its value.
inline std::pair<std::string_view, std::string_view> parse_pair(std::string_view file,
                                                                std::string_view message) {
  std::pair<std::string_view, std::string_view> pair;
  for_each_field(file, message, [&](const field& f) {
    if (f.tag == pair_tag::key) pair.first = f.bytes();
    if (f.tag == pair_tag::value) pair.second = f.bytes();
  });
  return pair;
}

/// Adds a field's payload to `runs`. The keys between the items of a list count as data, so that a
/// list of any length is one run.
inline void add_run(std::vector<std::string_view>& runs, const field& f) {
  if (runs.empty() || runs.back().end() != f.whole.begin()) return runs.push_back(f.payload);
  runs.back() = {runs.back().begin(), f.whole.end()};
}

/// Appends the sizes in a field. Throws `input_error` for a negative one, or past `max_terms`.
inline void add_dims(terms& dims, const field& f) {
  f.for_each_integer([&](std::int64_t size) {
    if (size < 0 || std::ssize(dims) == max_terms) {
      throw input_error("the tensor at byte ", f.place, " has a negative dimension, or over ",
                        max_terms, " dimensions");
    }
    dims.emplace_back(size);
  });
}

/// What the elements take, if their width is fixed. Requires dimensions.
inline std::optional<byte_count> bytes_of(const facts& stored) {
  return tensor_bytes(stored.type, shape_of(*stored.dims));
}

/// Takes the elements of a small tensor from their plain bytes.
inline void decode_elements(facts& known, std::string_view raw) {
  binary_reader elements(raw, "a small tensor");
  for (std::size_t i = known.foldable_count(); i > 0; --i) {
    switch (known.type) {
      case dtype::int64: known.elements.emplace_back(elements.read<std::int64_t>()); break;
      case dtype::boolean: known.elements.emplace_back(elements.read<std::uint8_t>() != 0); break;
      default: known.elements.emplace_back(elements.read<std::int32_t>());
    }
  }
}

/// Reads a TensorProto, and touches its data only if there are `max_terms` elements or fewer.
class tensor_parser {
 public:
  tensor_parser(window& peek, std::string_view message)
      : peek_(&peek),
        file_(peek.file()),
        tensor_{.message = message, .known = facts{.dims = terms()}} {}

  tensor_proto parse() {
    for_each_field(file_, tensor_.message, [&](const field& f) { read(f); }, *peek_);
    try {
      tensor_.bytes = bytes_of(tensor_.known);
      if (is_external_) {
        tensor_.external = std::move(place_);
        tensor_.is_raw = false;
        tensor_.data.clear();
      } else {
        check_and_fold();
      }
    } catch (const input_error& cause) {
      throw input_error("tensor '", tensor_.name, "' at byte ", offset_in(file_, tensor_.message),
                        ": ", cause.what());
    }
    return std::move(tensor_);
  }

 private:
  field buffered(field f) const {
    f.payload = (*peek_)(f.payload);
    return f;
  }

  void read(const field& f) {
    switch (f.tag) {
      case tensor_tag::dims: return add_dims(*tensor_.known.dims, buffered(f));
      case tensor_tag::data_type: tensor_.known.type = dtype_of_code(f.integer()); return;
      case tensor_tag::name: tensor_.name = buffered(f).bytes(); return;
      case tensor_tag::data_location: is_external_ = f.integer() == 1; return;
      case tensor_tag::external_data: return read_place(parse_pair(file_, f.bytes()));
      case tensor_tag::raw_data:
      case tensor_tag::float_data:
      case tensor_tag::double_data:
        tensor_.is_raw = tensor_.data.empty() && f.type == wire_type::length_delimited;
        return add_run(tensor_.data, f);
      case tensor_tag::int32_data:
      case tensor_tag::int64_data:
      case tensor_tag::uint64_data:
      case tensor_tag::string_data: tensor_.is_raw = false; return add_run(tensor_.data, f);
      default: return;
    }
  }

  void read_place(const std::pair<std::string_view, std::string_view>& entry) {
    const auto [key, text] = entry;
    if (key == "location") place_.location = text;
    if (key != "offset" && key != "length") return;
    std::uint64_t number = 0;
    const auto parsed = std::from_chars(text.begin(), text.end(), number);
    if (parsed.ec != std::errc() || parsed.ptr != text.end()) {
      throw input_error("tensor '", tensor_.name, "': the ", key, " of its external data is '",
                        text, "', not a number");
    }
    if (key == "offset") place_.offset = number;
    if (key == "length" && number > 0) place_.length = number;  // onnxruntime ignores a zero.
  }

  void check_and_fold() {
    facts& known = tensor_.known;
    const byte_count held = tensor_.data.empty() ? 0 : tensor_.data.front().size();
    if ((tensor_.is_raw || tensor_.data.empty()) && tensor_.bytes.value_or(held) != held) {
      throw input_error("its shape needs ", *tensor_.bytes, " bytes, and it holds ", held);
    }
    check_typed_fields();
    if (known.foldable_count() == 0) return;
    if (tensor_.is_raw) return decode_elements(known, (*peek_)(tensor_.data.front()));
    for_each_field(
        file_, tensor_.message,
        [&](const field& f) {
          if (f.tag != tensor_tag::int32_data && f.tag != tensor_tag::int64_data) return;
          buffered(f).for_each_integer([&](std::int64_t element) {
            if (std::ssize(known.elements) <= max_terms) known.elements.emplace_back(element);
          });
        },
        *peek_);
    known.settle();
  }

  /// Counting varints would mean reading them, but each takes a byte or more.
  void check_typed_fields() const {
    if (!tensor_.bytes) return;
    byte_count held = 0;
    for (const std::string_view run : tensor_.data) held += run.size();
    const byte_count least = *tensor_.bytes / std::max(1U, *bits_of(tensor_.known.type) / 8);
    if (held >= least) return;
    throw input_error("its shape needs at least ", least, " bytes, and it holds ", held);
  }

  window* peek_;
  std::string_view file_;
  tensor_proto tensor_;
  external_place place_;
  bool is_external_ = false;
};

}  // namespace fxgraph::onnx
