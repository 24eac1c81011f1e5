#pragma once

#include <algorithm>
#include <cstddef>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include <fxgraph/config/json.hpp>
#include <fxgraph/report/table.hpp>

// Shows any analyzer's result, going only by the shape of its JSON.

namespace fxgraph {
namespace detail {

inline bool is_cell(const json& item) { return item.is_primitive() || item.empty(); }

/// A whole number whose name ends in "bytes" is shown as a size.
inline std::string cell_text(std::string_view name, const json& item) {
  if (item.is_string()) return item.get<std::string>();
  if (item.is_number_unsigned()) {
    const auto number = item.get<std::uint64_t>();
    return name.ends_with("bytes") ? format_bytes(number) : format_count(number);
  }
  if (item.is_number_float()) return (std::ostringstream() << item.get<double>()).str();
  if (item.is_null()) return "unknown";
  return item.is_primitive() ? item.dump() : "none";
}

/// Whether all the items have the same fields, each of which fits a cell.
inline bool is_tabular(const json& items) {
  const auto names = [](const json& row) {
    std::vector<std::string> list;
    for (const auto& field : row.items()) list.push_back(field.key());
    return list;
  };
  return std::ranges::all_of(items, [&](const json& row) {
    return row.is_object() && !row.empty() && std::ranges::all_of(row, is_cell) &&
           names(row) == names(items.front());
  });
}

inline std::string row_name(const std::string& key) { return key.empty() ? "(none)" : key; }

inline table table_of_rows(const json& items) {
  table rows;
  if (items.is_object()) rows.columns.emplace_back();
  for (const auto& field : items.front().items()) {
    rows.columns.push_back({field.key(), field.value().is_number() ? align::right : align::left});
  }
  for (const auto& item : items.items()) {
    auto& row = rows.rows.emplace_back();
    if (items.is_object()) row.push_back(row_name(item.key()));
    for (const auto& field : item.value().items()) {
      row.push_back(cell_text(field.key(), field.value()));
    }
  }
  return rows;
}

inline std::string indented(std::string_view lines) {
  std::string text;
  for (const char c : lines) text.append(text.empty() || text.back() == '\n' ? "  " : "") += c;
  return text;
}

/// The room that is left for lines that will be indented.
inline table_look indented(table_look look) {
  if (look.width > 2) look.width -= 2;
  return look;
}

}  // namespace detail

/// Any analyzer's result as text. Plain members go in two columns, like rows make a table, and all
/// else is indented under its name.
inline std::string result_text(const json& result, const table_look& look = {}) {
  if (detail::is_cell(result)) return printable(detail::cell_text("", result)) + "\n";
  if (detail::is_tabular(result)) return table_text(detail::table_of_rows(result), look);
  table cells{{{}, {"", align::right}}};
  std::string nested;
  for (const auto& item : result.items()) {
    if (result.is_array()) {
      nested += result_text(item.value(), look);
    } else if (detail::is_cell(item.value())) {
      cells.rows.push_back(
          {detail::row_name(item.key()), detail::cell_text(item.key(), item.value())});
    } else {
      nested += printable(detail::row_name(item.key())) + "\n" +
                detail::indented(result_text(item.value(), detail::indented(look)));
    }
  }
  return table_text(cells, look).substr(1) + nested;  // Without the empty line of titles.
}

}  // namespace fxgraph
