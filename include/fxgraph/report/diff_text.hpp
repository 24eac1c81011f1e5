#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include <fxgraph/config/json.hpp>
#include <fxgraph/report/diff.hpp>
#include <fxgraph/report/table_styles.hpp>

namespace fxgraph {

/// A signed size as text, such as "+3 KiB", "-512 B" or "0 B".
inline std::string format_change(std::int64_t bytes) {
  const char* sign = bytes > 0 ? "+" : "-";
  return detail::concat(bytes == 0 ? "" : sign,
                        format_bytes(static_cast<byte_count>(std::abs(bytes))));
}

namespace detail {

struct diff_list {
  const char* noun;
  const char* title;
  std::vector<size_change> diff_report::* rows;
};

inline constexpr std::array<diff_list, 3> diff_lists{
    {{"tensor", "Tensor", &diff_report::tensors},
     {"module", "Module", &diff_report::modules},
     {"operator", "Operator", &diff_report::operators}}};

inline table change_cells(const diff_report& report, const diff_list& list, std::size_t most) {
  table cells{.columns = {{list.title}, {"Change", align::right}}, .bars_after = 1};
  const bool has_sides = list.rows != &diff_report::modules;
  if (has_sides) cells.columns.insert(cells.columns.end(), {{"Old"}, {"New"}});
  std::size_t folded = 0;
  std::int64_t folded_bytes = 0;
  for (const size_change& row : report.*list.rows) {
    if (row.is_section) continue;
    if (cells.rows.size() < most) {
      cells.rows.push_back(
          {row.name.empty() ? concat("(no ", list.noun, ")") : row.name, format_change(row.bytes)});
      cells.bars.push_back(static_cast<byte_count>(std::abs(row.bytes)));
      if (has_sides) cells.rows.back().insert(cells.rows.back().end(), {row.before, row.after});
    } else {
      ++folded;
      folded_bytes += row.bytes;
    }
  }
  if (folded > 0) {
    cells.rows.push_back({concat("(", counted(folded, concat("more ", list.noun)), ")"),
                          format_change(folded_bytes)});
  }
  for (const size_change& row : report.*list.rows) {
    if (row.is_section) {
      cells.rows.push_back({concat("(", row.name, ")"), format_change(row.bytes)});
    }
  }
  return cells;
}

inline json change_json(const size_change& row) {
  const auto side = [](const std::string& text) { return text.empty() ? json() : json(text); };
  return {{"name", row.name},
          {"change", row.bytes},
          {"old", side(row.before)},
          {"new", side(row.after)},
          {"section", row.is_section}};
}

inline std::string diff_csv(const diff_report& report) {
  table cells{{{"by"}, {"kind"}, {"name"}, {"change", align::right}, {"old"}, {"new"}}};
  for (const diff_list& list : diff_lists) {
    for (const size_change& row : report.*list.rows) {
      cells.rows.push_back({list.noun, row.is_section ? "section" : list.noun, row.name,
                            std::to_string(row.bytes), row.before, row.after});
    }
  }
  return table_csv(cells);
}

}  // namespace detail

/// A `diff_report` as `fxgraph diff` prints it, with the `most` largest changes of each list. CSV
/// is one table of them all, in whole bytes.
inline std::string diff_text(const diff_report& report, table_style style = table_style::text,
                             std::size_t most = 20, const table_look& look = {}) {
  if (style == table_style::csv) return detail::diff_csv(report);
  std::string text =
      detail::concat(format_bytes(report.old_size), " to ", format_bytes(report.new_size), ": ",
                     format_change(report.growth()),
                     report.is_partial ? " (partial: some weights are in other files)\n" : "\n");
  for (const detail::diff_list& list : detail::diff_lists) {
    const table cells = detail::change_cells(report, list, most);
    if (!cells.rows.empty()) text += "\n" + render(cells, style, look);
  }
  return text;
}

/// A `diff_report` as `fxgraph diff --json` prints it.
inline json diff_json(const diff_report& report) {
  json fields{{"old_size", report.old_size},
              {"new_size", report.new_size},
              {"change", report.growth()},
              {"partial", report.is_partial}};
  for (const detail::diff_list& list : detail::diff_lists) {
    fields[detail::concat(list.noun, "s")] = json_list(report.*list.rows, detail::change_json);
  }
  return fields;
}

}  // namespace fxgraph
