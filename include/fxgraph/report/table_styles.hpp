#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <fxgraph/core/names.hpp>
#include <fxgraph/report/table.hpp>

namespace fxgraph {

/// The forms in which `render` can write a table.
enum class table_style : std::uint8_t { text, markdown, csv };

/// The style that is called "text", "markdown" or "csv". Throws `input_error` for any other name.
inline table_style table_style_named(std::string_view name) {
  const std::string lower = detail::lower_case(name);
  if (lower == "text") return table_style::text;
  if (lower == "markdown" || lower == "md") return table_style::markdown;
  if (lower == "csv") return table_style::csv;
  throw input_error("'", name, "' is not one of: text, markdown, csv");
}

namespace detail {

/// `text` as Markdown that shows it as it is, with no markup, link, mention or end of a cell.
inline std::string markdown_escaped(std::string_view text) {
  const std::string plain = printable(text);
  const auto is_alphanumeric = [&](std::size_t at) {
    const char c = at < plain.size() ? plain[at] : ' ';
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
  };
  const std::size_t indent = plain.find_first_not_of(' ');
  std::string safe;
  for (std::size_t i = 0; i < plain.size(); ++i) {
    const std::string_view rest = std::string_view(plain).substr(i);
    const bool is_inside_word = rest[0] == '_' && is_alphanumeric(i - 1) && is_alphanumeric(i + 1);
    const bool starts_link =
        rest.starts_with("://") || std::string_view(plain).substr(0, i + 1).ends_with("www.");
    const bool is_markup = std::string_view("\\`*_[]<>|~&$#@!").contains(rest[0]);
    if (starts_link || (is_markup && !is_inside_word)) safe += '\\';
    safe += i < indent ? "&nbsp;" : rest.substr(0, 1);
  }
  return safe;
}

/// One field of RFC 4180. Text that a spreadsheet would take for a formula gets an apostrophe.
inline std::string csv_escaped(std::string_view text, bool is_number = false) {
  std::string field = printable(text);
  const std::size_t first = field.find_first_not_of(' ');
  if (!is_number && first != std::string::npos && field.find_first_of("=+-@") == first) {
    field.insert(0, 1, '\'');
  }
  if (field.find_first_of(",\";") == std::string::npos) return field;
  std::string quoted = "\"";
  for (const char c : field) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

/// Calls `write(column, cell)` for every cell, titles first and short rows filled up.
std::vector<std::string> table_lines(const table& cells, auto write) {
  std::vector<std::string> lines(cells.rows.size() + 1);
  for (std::size_t i = 0; i < cells.columns.size(); ++i) {
    lines[0] += write(i, cells.columns[i].title);
    for (std::size_t row = 0; row < cells.rows.size(); ++row) {
      lines[row + 1] += write(i, i < cells.rows[row].size() ? cells.rows[row][i] : "");
    }
  }
  return lines;
}

}  // namespace detail

/// A table as Markdown, in which every cell shows as plain text.
inline std::string table_markdown(const table& cells) {
  std::vector<std::string> lines =
      detail::table_lines(cells, [](std::size_t, const std::string& cell) {
        return detail::concat("| ", detail::markdown_escaped(cell), " ");
      });
  std::string rule;
  for (const column& heading : cells.columns) {
    rule += heading.align == align::right ? "|--:" : "|---";
  }
  lines.insert(lines.begin() + 1, rule);
  std::string text;
  for (const std::string& line : lines) text += line + "|\n";
  return text;
}

/// A table as CSV, in which no cell can pass for a formula. A column that is aligned right must
/// hold numbers, which keep their sign.
inline std::string table_csv(const table& cells) {
  const auto field = [&](std::size_t i, const std::string& cell) {
    return detail::concat(i == 0 ? "" : ",",
                          detail::csv_escaped(cell, cells.columns[i].align == align::right));
  };
  std::string text;
  for (const std::string& line : detail::table_lines(cells, field)) text += line + "\n";
  return text;
}

/// A table in the given style. Only text has a `look`.
inline std::string render(const table& cells, table_style style, const table_look& look = {}) {
  if (style == table_style::csv) return table_csv(cells);
  return style == table_style::markdown ? table_markdown(cells) : table_text(cells, look);
}

}  // namespace fxgraph
