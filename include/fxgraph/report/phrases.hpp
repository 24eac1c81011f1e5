#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <fxgraph/analysis/total_weight.hpp>
#include <fxgraph/core/bytes.hpp>

// Names and numbers as the reports write them.

namespace fxgraph {

/// `text` with its control characters spelt out, so that a name from a file cannot steer a
/// terminal.
inline std::string printable(std::string_view text) {
  std::string safe;
  for (std::size_t i = 0; i < text.size(); ++i) {
    auto code = static_cast<unsigned char>(text[i]);
    const bool is_wide_control =  // U+0080 to U+009F
        code == 0xC2 && i + 1 < text.size() && (text[i + 1] & 0xE0) == 0x80;
    if (is_wide_control) code = static_cast<unsigned char>(text[++i]);
    if (is_wide_control || code < 0x20 || code == 0x7F) {
      constexpr std::string_view digits = "0123456789abcdef";
      safe += {'\\', 'x', digits[code / 16U], digits[code % 16U]};
    } else {
      safe += text[i];
    }
  }
  return safe;
}

/// A size as `format_bytes` writes it, or "unknown".
inline std::string format_size(std::optional<byte_count> bytes) {
  return bytes ? format_bytes(*bytes) : "unknown";
}

/// A total as text, which ends in " + ?" if it leaves something out.
inline std::string format_total(byte_total total) {
  return format_bytes(total.bytes) + (total.unknown > 0 ? " + ?" : "");
}

/// A number with its thousands marked, such as "1,234,567".
inline std::string format_count(std::uint64_t count) {
  std::string digits = std::to_string(count);
  for (auto at = digits.size(); at > 3;) digits.insert(at -= 3, ",");
  return digits;
}

/// A number with its noun, such as "1 shard" or "2 shards".
inline std::string counted(std::uint64_t count, std::string_view noun) {
  return detail::concat(format_count(count), " ", noun, count == 1 ? "" : "s");
}

/// A share as a percentage, such as "12.5%". It is empty if `whole` is zero.
inline std::string format_share(byte_count part, byte_count whole) {
  if (whole == 0) return "";
  const auto tenths =
      static_cast<byte_count>(2000.0 * static_cast<double>(part) / static_cast<double>(whole) + 1) /
      2;
  return detail::concat(tenths / 10, ".", tenths % 10, "%");
}

}  // namespace fxgraph
