#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/formats/needs_cxx23.hpp>
#include <fxgraph/report/phrases.hpp>
#include <fxgraph/report/table_layout.hpp>

namespace fxgraph {

/// The side of a column that its cells keep to. Numbers go right.
enum class align : bool { left, right };

/// The title and alignment of one column of a `table`.
struct column {
  std::string title{};
  fxgraph::align align = fxgraph::align::left;
};

/// Rows of text under titles. A row may be short, but not longer than `columns`.
struct table {
  std::vector<column> columns{};
  std::vector<std::vector<std::string>> rows{};
  std::vector<std::uint64_t> bars{};  ///< The sizes of the first rows, which a terminal draws.
  std::size_t bars_after = 0;         ///< The column that they follow.
};

namespace detail {

inline constexpr std::size_t column_gap = 2;

/// The first column of text holds the names, so it gives way last. Numbers never do. Bars are the
/// last of `widths`, and may end with none.
inline void fit_columns(const table& cells, std::vector<std::size_t>& widths, std::size_t most) {
  std::size_t total = widths.back() > 0 ? widths.back() + column_gap : 0;
  std::vector<std::size_t> texts;
  for (std::size_t i = 0; i < cells.columns.size(); ++i) {
    total += widths[i] + (i > 0 ? column_gap : 0);
    if (cells.columns[i].align == align::left && widths[i] > 1) texts.push_back(i);
  }
  std::size_t excess = total - std::min(total, most);
  const std::size_t bars = cells.columns.size();
  const std::vector<std::size_t> others(texts.begin() + (texts.empty() ? 0 : 1), texts.end());
  narrow_columns(widths, {bars}, 6, excess);
  narrow_columns(widths, others, 24, excess);
  if (excess > 0 && widths[bars] > 0) {
    excess -= std::min(excess, std::exchange(widths[bars], 0) + column_gap);
  }
  narrow_columns(widths, others, 16, excess);
  narrow_columns(widths, texts, 32, excess);
  for (std::size_t i = others.size(); i-- > 0;) narrow_columns(widths, {others[i]}, 3, excess);
  narrow_columns(widths, texts, 8, excess);
}

}  // namespace detail

/// A table in aligned columns, safe for a terminal. Text that is too wide for `look` loses its
/// middle to an ellipsis.
inline std::string table_text(const table& cells, const table_look& look = {}) {
  std::vector<std::vector<std::string>> lines(1);
  for (const column& heading : cells.columns) lines[0].push_back(heading.title);
  lines.append_range(cells.rows);

  std::vector<std::size_t> widths(cells.columns.size());
  for (auto& line : lines) {
    for (std::size_t i = 0; i < line.size(); ++i) {
      line[i] = printable(line[i]);
      widths[i] = std::max(widths[i], detail::display_width(line[i]));
    }
  }
  const std::uint64_t largest = cells.bars.empty() ? 0 : std::ranges::max(cells.bars);
  widths.push_back(look.has_bars && largest > 0 && cells.bars.size() > 1 ? 20 : 0);
  if (look.width > 0) detail::fit_columns(cells, widths, look.width);

  const auto painted = [&](const char* code, const std::string& content) {
    return look.has_colour && !content.empty() ? code + content + "\x1b[0m" : content;
  };
  const auto gap = [](const std::string& content, std::size_t width) {
    return std::string(width - detail::display_width(content), ' ');
  };
  std::string text;
  for (std::size_t at = 0; at < lines.size(); ++at) {
    std::string row;
    for (std::size_t i = 0; i < lines[at].size(); ++i) {
      const auto cell = detail::shortened(lines[at][i], widths[i], look.has_unicode ? "…" : "...");
      const std::string fill = gap(cell, widths[i]);
      row += cells.columns[i].align == align::right ? fill + cell : cell + fill;
      row.append(detail::column_gap, ' ');
      if (i != cells.bars_after || widths.back() == 0) continue;
      const std::uint64_t size = at > 0 && at <= cells.bars.size() ? cells.bars[at - 1] : 0;
      const std::string bar = detail::size_bar(size, largest, widths.back(), look.has_unicode);
      row += painted("\x1b[36m", bar) + gap(bar, widths.back() + detail::column_gap);
    }
    row.erase(row.find_last_not_of(' ') + 1);
    text += (at == 0 ? painted("\x1b[1m", row) : row) + '\n';
  }
  return text;
}

}  // namespace fxgraph
