#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <fxgraph/core/shape.hpp>

namespace fxgraph::onnx {

/// `TensorProto.DataType`, by number.
inline constexpr std::array dtype_codes{
    // clang-format off
    dtype::unknown, dtype::float32, dtype::uint8, dtype::int8, dtype::uint16, dtype::int16,
    dtype::int32, dtype::int64, dtype::string, dtype::boolean, dtype::float16, dtype::float64,
    dtype::uint32, dtype::uint64, dtype::complex64, dtype::complex128, dtype::bfloat16,
    dtype::float8_e4m3fn, dtype::float8_e4m3fnuz, dtype::float8_e5m2, dtype::float8_e5m2fnuz,
    dtype::uint4, dtype::int4, dtype::float4_e2m1fn, dtype::float8_e8m0fnu, dtype::uint2,
    dtype::int2, dtype::float6_e2m3fn, dtype::float6_e3m2fn,
    // clang-format on
};

/// `unknown` for a number that is not listed.
constexpr dtype dtype_of_code(std::int64_t code) {
  const auto index = static_cast<std::uint64_t>(code);
  return index < dtype_codes.size() ? dtype_codes[index] : dtype::unknown;
}

/// A dimension, or an element of a small tensor: a number, a symbol of the model's inputs, or
/// unknown. Arithmetic gives unknown where it cannot be sure, and on overflow.
struct term {
  std::optional<std::int64_t> number{};
  std::string_view symbol{};

  term() = default;
  term(std::int64_t known) : number(known) {}
  explicit term(std::string_view name) : symbol(name) {}

  bool is(std::int64_t wanted) const { return number == wanted; }
  bool is_unknown() const { return !number && symbol.empty(); }
  /// Whether the two are sure to be equal.
  bool same_as(const term& other) const {
    return !is_unknown() && number == other.number && symbol == other.symbol;
  }

  friend term operator+(const term& a, const term& b) {
    if (a.is(0) || b.is(0)) return a.is(0) ? b : a;
    std::int64_t sum = 0;
    return !a.number || !b.number || __builtin_add_overflow(*a.number, *b.number, &sum) ? term()
                                                                                        : sum;
  }
  friend term operator*(const term& a, const term& b) {
    if (a.is(1) || b.is(1)) return a.is(1) ? b : a;
    std::int64_t product = 0;
    return !a.number || !b.number || __builtin_mul_overflow(*a.number, *b.number, &product)
               ? term()
               : product;
  }
  friend term operator-(const term& a, const term& b) { return a + b * -1; }
  /// Rounds toward zero.
  friend term operator/(const term& a, const term& b) {
    if (b.is(1) || b.is(-1)) return a * b;
    return !a.number || !b.number || b.is(0) ? term() : *a.number / *b.number;
  }
};

using terms = std::vector<term>;

/// 1 for no factors.
inline term product(const terms& factors) {
  term all = 1;
  for (const term& factor : factors) all = all * factor;
  return all;
}

/// The same dimensions, as the graph holds them.
inline shape shape_of(const terms& dims) {
  shape made;
  for (const term& size : dims) made.emplace_back(size.number.value_or(-1)).symbol = size.symbol;
  return made;
}

/// An element of a float32 tensor is kept as its bits, so rules that only move elements serve both.
inline term term_of_real(float real) { return std::bit_cast<std::int32_t>(real); }
inline float real_of_bits(std::int64_t bits) {
  return std::bit_cast<float>(static_cast<std::int32_t>(bits));
}

/// The highest rank that is followed, and the most elements that are.
inline constexpr std::int64_t max_terms = 64;

/// What is known of one value. Everything may be unknown, and nothing is guessed.
struct facts {
  dtype type = dtype::unknown;
  std::optional<terms> dims{};
  terms elements{};       ///< In row-major order, if it is small and any are known; else empty.
  bool is_tensor = true;  ///< If not, the rest is about a sequence's members, or unknown.
  std::optional<std::size_t> tensor{};  ///< Which of the file's tensors it is, if it is a weight.

  /// How many elements to follow: none unless it is small and of a type that sizes are made from.
  std::size_t foldable_count() const {
    const bool is_plain = type == dtype::int64 || type == dtype::int32 || type == dtype::boolean ||
                          type == dtype::float32;
    const std::int64_t count = is_plain && dims ? product(*dims).number.value_or(0) : 0;
    return count > 0 && count <= max_terms ? static_cast<std::size_t>(count) : 0;
  }

  /// The element at `index`, broadcasting as numpy does.
  term at(const std::vector<std::int64_t>& index) const {
    if (elements.empty() || index.size() < dims->size()) return {};
    std::int64_t flat = 0;
    for (std::size_t axis = 0; axis < dims->size(); ++axis) {
      const std::int64_t size = *(*dims)[axis].number;
      const std::int64_t place = size == 1 ? 0 : index[index.size() - dims->size() + axis];
      if (place < 0 || place >= size) return {};
      flat = flat * size + place;
    }
    return elements[static_cast<std::size_t>(flat)];
  }

  /// Forgets whatever is impossible or useless, so that no rule need check what another gave.
  void settle() {
    const auto is_negative = [](const term& size) { return size.number.value_or(0) < 0; };
    if (dims && (std::ssize(*dims) > max_terms || std::ranges::any_of(*dims, is_negative))) {
      dims.reset();
    }
    for (term& element : elements) {
      const std::int64_t number = element.number.value_or(0);
      if (type == dtype::int32 && number != static_cast<std::int32_t>(number)) element = {};
    }
    if (elements.size() != foldable_count() || std::ranges::all_of(elements, &term::is_unknown)) {
      elements.clear();
    }
  }
};

/// What holds whichever of the two a value is.
inline facts either(const facts& a, const facts& b) {
  facts both{.type = a.type == b.type ? a.type : dtype::unknown,
             .is_tensor = a.is_tensor && b.is_tensor};
  if (!a.dims || !b.dims || a.dims->size() != b.dims->size()) return both;
  terms& dims = both.dims.emplace(a.dims->size());
  for (std::size_t axis = 0; axis < dims.size(); ++axis) {
    if ((*a.dims)[axis].same_as((*b.dims)[axis])) dims[axis] = (*a.dims)[axis];
  }
  return both;
}

}  // namespace fxgraph::onnx
