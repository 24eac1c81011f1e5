#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include <fxgraph/core/error.hpp>

namespace fxgraph {

/// A size in bytes.
using byte_count = std::uint64_t;

/// The limit on every size and every sum of sizes: 1 EiB. It keeps later arithmetic from
/// overflowing.
inline constexpr byte_count max_bytes = byte_count{1} << 60;

/// Suffixes for sizes, as in `256_MiB`.
inline namespace literals {
/// A size in units of 1,024 bytes.
constexpr byte_count operator""_KiB(unsigned long long count) { return count << 10; }
/// A size in units of 1,024 KiB.
constexpr byte_count operator""_MiB(unsigned long long count) { return count << 20; }
/// A size in units of 1,024 MiB.
constexpr byte_count operator""_GiB(unsigned long long count) { return count << 30; }
}  // namespace literals

namespace detail {
[[noreturn]] inline void refuse_size() { throw input_error("a size is negative or over 1 EiB"); }
}  // namespace detail

/// The sum of two sizes. Throws `input_error` past `max_bytes`.
constexpr byte_count checked_sum(byte_count a, byte_count b) {
  if (a > max_bytes || b > max_bytes - a) detail::refuse_size();
  return a + b;
}

/// The product of two sizes or counts. Throws `input_error` past `max_bytes`.
constexpr byte_count checked_product(byte_count a, byte_count b) {
  if (a != 0 && b > max_bytes / a) detail::refuse_size();
  return a * b;
}

/// A size as text, such as "512 B", "3 KiB" or "1.50 MiB". Only an exact size has no decimals; the
/// rest are rounded up, so a printed weight is always enough as a budget.
inline std::string format_bytes(byte_count bytes) {
  std::size_t power = 0;
  while (power < 4 && (bytes >> (10 * power)) >= 1024) ++power;
  const byte_count unit = byte_count{1} << (10 * power);
  const auto name = power == 0 ? " B" : std::string{' ', "KMGT"[power - 1], 'i', 'B'};
  if (bytes % unit == 0) return detail::concat(bytes / unit, name);
  const byte_count hundredths = bytes / unit * 100 + (bytes % unit * 100 + unit - 1) / unit;
  return detail::concat(hundredths / 100, ".", hundredths / 10 % 10, hundredths % 10, name);
}

/// The size that a text such as "268435456", "256MiB", "256 mb" or "1.5G" stands for. K, M, G and T
/// are powers of 1,024 however they are spelt, and part of a byte is dropped. Throws `input_error`
/// for anything else.
inline byte_count parse_bytes(std::string_view text) {
  const std::string lower = detail::lower_case(text);
  std::string_view rest = lower;
  const auto take = [&rest](std::string_view allowed) {
    const auto taken = rest.substr(0, rest.find_first_not_of(allowed));
    rest.remove_prefix(taken.size());
    return taken;
  };
  take(" \t");
  const auto whole = take("0123456789");
  const auto point = take(".");
  const auto fraction = take("0123456789");
  take(" \t");
  const auto prefix = take("kmgt");
  const auto suffix = take("ibytes");
  take(" \t\r\n");
  const bool known_suffix = suffix.empty() || suffix == "b" || suffix == "byte" ||
                            suffix == "bytes" ||
                            (!prefix.empty() && (suffix == "i" || suffix == "ib"));
  if (!rest.empty() || (whole.empty() && fraction.empty()) || point.size() > 1 ||
      prefix.size() > 1 || !known_suffix || (prefix.empty() && !point.empty())) {
    throw input_error("'", text, "' is not a size; write it like 268435456, 256MiB or 1.5G");
  }

  const auto power = prefix.empty() ? 0 : std::string_view("kmgt").find(prefix) + 1;
  const byte_count unit = byte_count{1} << (10 * power);
  const auto digit = [](char c) { return static_cast<byte_count>(c - '0'); };
  byte_count units = 0;
  for (const char c : whole) units = checked_sum(checked_product(units, 10), digit(c));
  byte_count part = 0;  // Horner's rule from the last digit gives the exact floor.
  for (auto i = fraction.size(); i-- > 0;) part = (part + digit(fraction[i]) * unit) / 10;
  return checked_sum(checked_product(units, unit), part);
}

}  // namespace fxgraph
