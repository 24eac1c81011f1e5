#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <fxgraph/analysis/total_weight.hpp>
#include <fxgraph/core/bytes.hpp>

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

inline std::string format_size(std::optional<byte_count> bytes) {
  return bytes ? format_bytes(*bytes) : "unknown";
}

/// A total that leaves something out ends in " + ?".
inline std::string format_total(byte_total total) {
  return format_bytes(total.bytes) + (total.unknown > 0 ? " + ?" : "");
}

/// "1,234,567"
inline std::string format_count(std::uint64_t count) {
  std::string digits = std::to_string(count);
  for (auto at = digits.size(); at > 3;) digits.insert(at -= 3, ",");
  return digits;
}

/// "1 shard", "2 shards"
inline std::string counted(std::uint64_t count, std::string_view noun) {
  return detail::concat(format_count(count), " ", noun, count == 1 ? "" : "s");
}

/// "12.5%"
inline std::string format_share(byte_count part, byte_count whole) {
  if (whole == 0) return "";
  const auto tenths =
      static_cast<byte_count>(2000.0 * static_cast<double>(part) / static_cast<double>(whole) + 1) /
      2;
  return detail::concat(tenths / 10, ".", tenths % 10, "%");
}

enum class align : bool { left, right };

struct column {
  std::string title{};
  fxgraph::align align = fxgraph::align::left;
};

/// Rows of text under titles. A row may be short, but not longer than `columns`.
struct table {
  std::vector<column> columns{};
  std::vector<std::vector<std::string>> rows{};
};

/// The table in aligned columns, safe for a terminal.
inline std::string table_text(const table& cells) {
  std::vector<std::vector<std::string>> lines(1);
  for (const column& heading : cells.columns) lines[0].push_back(heading.title);
  lines.insert(lines.end(), cells.rows.begin(), cells.rows.end());

  const auto width_of = [](const std::string& text) {
    return static_cast<std::size_t>(
        std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; }));
  };
  std::vector<std::size_t> widths(cells.columns.size());
  for (auto& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) {
      line[i] = printable(line[i]);
      widths[i] = std::max(widths[i], width_of(line[i]));
    }
  }

  std::string text;
  for (const auto& line : lines) {
    std::string row;
    for (std::size_t i = 0; i < line.size(); ++i) {
      const std::string gap(widths[i] - width_of(line[i]), ' ');
      row += (cells.columns[i].align == align::right ? gap + line[i] : line[i] + gap) + "  ";
    }
    text.append(row, 0, row.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

}  // namespace fxgraph
