#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>

#include <fxgraph/config/json.hpp>
#include <fxgraph/formats/io/binary.hpp>

namespace fxgraph {

namespace detail {

inline double half_value(std::uint16_t bits) {
  const int exponent = bits >> 10 & 0x1F;
  const int fraction = bits & 0x3FF;
  if (exponent == 0x1F) return std::numeric_limits<double>::quiet_NaN();  // Or infinite.
  const double size =
      std::ldexp(exponent == 0 ? fraction : fraction + 0x400, std::max(exponent, 1) - 25);
  return bits >> 15 == 0 ? size : -size;
}

inline bool is_real(dtype type) { return type >= dtype::float16 && type <= dtype::complex128; }

/// The next number of a type that `is_real`. A complex one counts as two.
inline double read_real(dtype type, binary_reader& elements) {
  using enum dtype;
  if (type == float16 || type == complex32) return half_value(elements.read<std::uint16_t>());
  if (type == bfloat16) {
    return std::bit_cast<float>(std::uint32_t{elements.read<std::uint16_t>()} << 16);
  }
  if (type == float32 || type == complex64) {
    return std::bit_cast<float>(elements.read<std::uint32_t>());
  }
  return std::bit_cast<double>(elements.read<std::uint64_t>());
}

}  // namespace detail

/// The largest difference between two runs of raw elements of one length. Throws `constraint_error`
/// if a number is not finite or is further than `0.001 + 0.01 * |expected|` from what is expected.
/// Types narrower than float16, integers and booleans must be equal.
inline double largest_error(dtype type, std::string_view expected, std::string_view actual) {
  if (!detail::is_real(type)) {
    if (expected == actual) return 0;
    const auto place = std::ranges::mismatch(expected, actual).in1 - expected.begin();
    throw constraint_error("element ", place * 8 / bits_of(type).value_or(8),
                           " differs from the source's");
  }
  constexpr double relative = 0.01;
  constexpr double absolute = 0.001;
  binary_reader wanted(expected, "the expected tensor");
  binary_reader given(actual, "the actual tensor");
  double largest = 0;
  for (std::size_t i = 0; !wanted.rest().empty(); ++i) {
    const double want = detail::read_real(type, wanted);
    const double got = detail::read_real(type, given);
    if (!std::isfinite(want) || !std::isfinite(got)) {
      throw constraint_error("element ", i, " is not finite",
                             std::isfinite(want) ? "" : " in the source");
    }
    if (std::abs(got - want) > absolute + relative * std::abs(want)) {
      throw constraint_error("element ", i, " is ", json(got).dump(), ", but the source gives ",
                             json(want).dump());
    }
    largest = std::max(largest, std::abs(got - want));
  }
  return largest;
}

}  // namespace fxgraph
