#pragma once

#include <cstddef>
#include <string_view>

#include <fxgraph/core/bytes.hpp>

namespace fxgraph {

/// A sum of sizes that keeps count of those it does not know.
struct byte_total {
  byte_count bytes = 0;
  std::size_t unknown = 0;  ///< Above zero, `bytes` is only a lower bound.

  bool operator==(const byte_total&) const = default;
};

/// The stored bytes of all weights, each storage once.
struct total_weight {
  static constexpr std::string_view key = "total_weight";
  byte_total total{};

  void on_weight(const auto& weight) {
    if (const auto bytes = weight.stored_bytes()) {
      total.bytes = checked_sum(total.bytes, *bytes);
    } else {
      ++total.unknown;
    }
  }
  byte_total result() const { return total; }
};

}  // namespace fxgraph
