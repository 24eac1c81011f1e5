#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include <protozero/pbf_writer.hpp>

#include <fxgraph/formats/onnx/dimensions.hpp>
#include <fxgraph/formats/onnx/wire.hpp>

// Reads and writes the types that a file declares for its values.

namespace fxgraph::onnx {

/// A TensorShapeProto. A negative size is unknown.
inline terms parse_shape(std::string_view file, std::string_view message) {
  terms dims;
  for_each_field(file, message, [&](const field& dimension) {
    if (dimension.tag != type_tag::dim || std::ssize(dims) > max_terms) return;
    term& size = dims.emplace_back();
    for_each_field(file, dimension.bytes(), [&](const field& f) {
      if (f.tag == type_tag::dim_value && f.integer() >= 0) size = f.integer();
      // Some exporters give one of these names to every dimension that varies.
      const bool is_name = f.tag == type_tag::dim_param && f.bytes() != "?" &&
                           f.bytes() != "None" && f.bytes() != "-1";
      if (is_name) size = term(f.bytes());
    });
  });
  return dims;
}

/// A TypeProto. Of any but a tensor, only that it is none.
inline facts parse_type(std::string_view file, std::string_view message) {
  facts read;
  for_each_field(file, message, [&](const field& kind) {
    if (kind.tag == type_tag::denotation) return;
    read.is_tensor = kind.tag == type_tag::tensor;
    if (!read.is_tensor) return;
    for_each_field(file, kind.bytes(), [&](const field& f) {
      if (f.tag == type_tag::element_type) read.type = dtype_of_code(f.integer());
      if (f.tag == type_tag::shape) read.dims = parse_shape(file, f.bytes());
    });
  });
  read.settle();
  return read;
}

/// A ValueInfoProto.
inline value_proto parse_value(std::string_view file, std::string_view message) {
  value_proto read{.message = message};
  for_each_field(file, message, [&](const field& f) {
    if (f.tag == value_tag::name) read.name = f.bytes();
    if (f.tag == value_tag::type) read.declared = parse_type(file, f.bytes());
  });
  return read;
}

/// A ValueInfoProto with the dtype and rank of a value, and only the sizes that cannot vary.
inline void declare(const value& port, protozero::pbf_writer& out) {
  out.add_string(value_tag::name, port.name);
  std::string dims;
  protozero::pbf_writer list(dims);
  for (const dim& size : port.shape.value_or(shape())) {
    std::string fields;  // A nested writer would drop an empty message, which here has a meaning.
    protozero::pbf_writer one(fields);
    if (size.symbol.empty() && size.size) {
      one.add_uint64(type_tag::dim_value, *size.size);
    } else if (!size.symbol.empty() && size.symbol != unnamed_dimension) {
      one.add_string(type_tag::dim_param, size.symbol);
    }
    list.add_message(type_tag::dim, fields);
  }
  protozero::pbf_writer type(out, value_tag::type);
  protozero::pbf_writer tensor(type, type_tag::tensor);
  const auto code = std::ranges::find(dtype_codes, port.dtype) - dtype_codes.begin();
  tensor.add_int64(type_tag::element_type, code);
  tensor.add_message(type_tag::shape, dims);
}

}  // namespace fxgraph::onnx
