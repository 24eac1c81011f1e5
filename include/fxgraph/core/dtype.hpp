#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace fxgraph {

/// The type of a tensor's elements, named as torch names it.
enum class dtype : std::uint8_t {
  // clang-format off
  unknown, boolean, string,
  int2, int4, int8, int16, int32, int64,
  uint2, uint4, uint8, uint16, uint32, uint64,
  float4_e2m1fn, float6_e2m3fn, float6_e3m2fn,
  float8_e4m3fn, float8_e4m3fnuz, float8_e5m2, float8_e5m2fnuz, float8_e8m0fnu,
  float16, bfloat16, float32, float64,
  complex32, complex64, complex128,
  qint8, qint32, quint8, quint4x2, quint2x4, float4_e2m1fn_x2,
  // clang-format on
};

namespace detail {

struct dtype_row {
  std::string_view name;
  unsigned bits;  // 0 where the width is not fixed
};

inline constexpr std::array<dtype_row, 36> dtype_rows{{
    // clang-format off
    {"unknown", 0}, {"bool", 8}, {"string", 0},
    {"int2", 2}, {"int4", 4}, {"int8", 8}, {"int16", 16}, {"int32", 32}, {"int64", 64},
    {"uint2", 2}, {"uint4", 4}, {"uint8", 8}, {"uint16", 16}, {"uint32", 32}, {"uint64", 64},
    {"float4_e2m1fn", 4}, {"float6_e2m3fn", 6}, {"float6_e3m2fn", 6},
    {"float8_e4m3fn", 8}, {"float8_e4m3fnuz", 8}, {"float8_e5m2", 8}, {"float8_e5m2fnuz", 8},
    {"float8_e8m0fnu", 8},
    {"float16", 16}, {"bfloat16", 16}, {"float32", 32}, {"float64", 64},
    {"complex32", 32}, {"complex64", 64}, {"complex128", 128},
    {"qint8", 8}, {"qint32", 32}, {"quint8", 8}, {"quint4x2", 4}, {"quint2x4", 2},
    {"float4_e2m1fn_x2", 8},
    // clang-format on
}};
static_assert(dtype_rows.size() == static_cast<std::size_t>(dtype::float4_e2m1fn_x2) + 1);

}  // namespace detail

/// The name of a dtype, such as "float32" or "bool".
constexpr std::string_view name_of(dtype type) {
  return detail::dtype_rows[static_cast<std::size_t>(type)].name;
}

/// The bits that one element takes; none for `unknown` and `string`.
constexpr std::optional<unsigned> bits_of(dtype type) {
  const unsigned bits = detail::dtype_rows[static_cast<std::size_t>(type)].bits;
  return bits == 0 ? std::nullopt : std::optional(bits);
}

/// The dtype that `name_of` calls `name`, if there is one.
constexpr std::optional<dtype> dtype_named(std::string_view name) {
  for (std::size_t i = 0; i < detail::dtype_rows.size(); ++i) {
    if (detail::dtype_rows[i].name == name) return static_cast<dtype>(i);
  }
  return std::nullopt;
}

}  // namespace fxgraph
