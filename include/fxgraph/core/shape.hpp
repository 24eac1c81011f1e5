#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <fxgraph/core/bytes.hpp>
#include <fxgraph/core/dtype.hpp>

namespace fxgraph {

/// One dimension of a tensor: fixed, symbolic with an assumed size, or unknown.
struct dim {
  std::optional<std::uint64_t> size;
  std::string symbol;  ///< The name or formula of a dimension that varies at run time.

  dim() = default;
  /// A negative number means unknown, as it does in most formats.
  template <std::integral Number>
  dim(Number fixed) {
    if (std::cmp_greater_equal(fixed, 0)) size = static_cast<std::uint64_t>(fixed);
  }
  dim(std::string name, std::optional<std::uint64_t> assumed)
      : size(assumed), symbol(std::move(name)) {}

  bool operator==(const dim&) const = default;
};

/// The dimensions of a tensor. An empty shape is a scalar, and an unknown rank is a
/// `std::optional<shape>` without a value.
using shape = std::vector<dim>;

/// The product of the dimensions, if it is known. Throws `input_error` on overflow.
inline std::optional<std::uint64_t> element_count(const shape& dims) {
  bool known = true;
  for (const dim& d : dims) {
    if (d.size == 0U) return 0;
    known = known && d.size.has_value();
  }
  if (!known) return std::nullopt;
  std::uint64_t count = 1;
  for (const dim& d : dims) count = checked_product(count, d.size.value_or(1));
  return count;
}

/// The bytes of a packed tensor, rounded up once for the whole tensor, if they are known.
inline std::optional<byte_count> tensor_bytes(dtype type, const shape& dims) {
  const auto bits = bits_of(type);
  const auto count = element_count(dims);
  if (!bits || !count) return std::nullopt;
  return checked_sum(checked_product(*count / 8, *bits), (*count % 8 * *bits + 7) / 8);
}

/// A shape as text, such as "[batch, 3, ?]".
inline std::string format_shape(const shape& dims) {
  std::string text = "[";
  for (const dim& d : dims) {
    if (text.size() > 1) text += ", ";
    if (!d.symbol.empty()) {
      text += d.symbol;
    } else {
      text += d.size ? std::to_string(*d.size) : "?";
    }
  }
  return text + "]";
}

}  // namespace fxgraph
