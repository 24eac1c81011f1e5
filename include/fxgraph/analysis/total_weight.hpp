#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include <fxgraph/core/bytes.hpp>

namespace fxgraph {

/// A sum of sizes that keeps count of those it does not know. It is an accumulator too.
struct byte_total {
  byte_count bytes = 0;
  std::size_t unknown = 0;  ///< Above zero, `bytes` is only a lower bound.

  void add(std::optional<byte_count> size) { *this += {size.value_or(0), size ? 0U : 1U}; }
  byte_total& operator+=(const byte_total& other) {
    bytes = checked_sum(bytes, other.bytes);
    unknown += other.unknown;
    return *this;
  }
  byte_total result() const { return *this; }
  void fields(auto&& field) const { field("bytes", bytes), field("unknown", unknown); }
  bool operator==(const byte_total&) const = default;
};

/// An analyzer of the bytes of all weights and buffers, each storage once.
struct total_weight {
  static constexpr std::string_view key = "total_weight";
  static constexpr std::string_view summary = "The bytes of all weights and buffers";
  byte_total total{};

  void on_weight(const auto& weight) { total.add(weight.stored_bytes()); }
  byte_total result() const { return total; }
};

}  // namespace fxgraph
