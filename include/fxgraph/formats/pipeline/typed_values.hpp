#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>

#include <fxgraph/config/json_document.hpp>
#include <fxgraph/formats/io/binary.hpp>
#include <fxgraph/formats/io/byte_source.hpp>
#include <fxgraph/plan/port_types.hpp>

namespace fxgraph::detail {

inline void append_integer(json_view number, dtype type, std::string& elements) {
  const unsigned bits = *bits_of(type);
  const bool is_signed = type >= dtype::int8 && type <= dtype::int64;
  const std::int64_t given = number.is(json_kind::boolean) ? number.boolean() : number.integer();
  const std::int64_t overhang = given >> (type == dtype::boolean    ? 1
                                          : is_signed || bits == 64 ? bits - 1
                                                                    : bits);
  if (overhang != 0 && (!is_signed || overhang != -1)) {
    number.fail(given, " does not fit ", name_of(type));
  }
  append_fields<std::uint64_t>(elements, given);
  elements.resize(elements.size() - 8 + bits / 8);
}

inline void append_elements(json_view given, dtype type, std::string& elements) {
  using enum dtype;
  if (given.is(json_kind::array)) {
    for (const json_view item : given.items()) append_elements(item, type, elements);
  } else if (type == float32) {
    if (std::abs(given.real()) > std::numeric_limits<float>::max()) {
      given.fail("it does not fit float32");
    }
    append_fields<std::uint32_t>(elements,
                                 std::bit_cast<std::uint32_t>(static_cast<float>(given.real())));
  } else if (type == float64) {
    append_fields<std::uint64_t>(elements, std::bit_cast<std::uint64_t>(given.real()));
  } else if (type <= uint64 && bits_of(type) >= 8U) {
    append_integer(given, type, elements);
  } else if (given.real() == 0 && type != float8_e8m0fnu) {  // Which has no zero.
    elements.append(std::max(*bits_of(type) / 8, 1U), '\0');
  } else {
    given.fail("numbers of ", name_of(type), " other than zero must come from a file");
  }
}

/// The elements of a tensor from a list of all of them, nested or flat, or from one number for all.
/// `typed_bytes` counts those of the whole file.
inline byte_source typed_elements(json_view given, const port& tensor, byte_count& typed_bytes) {
  const auto bytes = bytes_of(tensor);
  if (!bytes) given.fail("numbers need a dtype and a shape beside them");
  typed_bytes += *bytes;
  if (typed_bytes > 256_MiB) given.fail("past 256 MiB in all, tensors must come from files");
  std::string elements;
  append_elements(given, tensor.dtype, elements);
  if (!given.is(json_kind::array)) {
    while (elements.size() < bytes) elements += elements;
    elements.resize(*bytes);
  } else if (elements.size() != bytes) {
    given.fail(format_type(tensor), " has ", *element_count(*tensor.shape), " elements, but ",
               elements.size() * 8 / *bits_of(tensor.dtype), " are listed");
  }
  return byte_source::own("the list", std::move(elements));
}

}  // namespace fxgraph::detail
