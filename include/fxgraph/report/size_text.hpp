#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <range/v3/view/drop.hpp>
#include <range/v3/view/take.hpp>

#include <fxgraph/report/size_groups.hpp>
#include <fxgraph/report/table_styles.hpp>

namespace fxgraph {
namespace detail {

inline table section_table(const size_report& report) {
  table sections{.columns = {{"Section"}, {"Size", align::right}, {"Share", align::right}},
                 .bars_after = 2};
  for (const auto& [label, bytes] : report.sections) {
    if (bytes == 0) continue;
    sections.rows.push_back({label, format_bytes(bytes), format_share(bytes, report.model_size)});
    sections.bars.push_back(bytes);
  }
  sections.rows.push_back({"total", format_bytes(report.model_size)});
  return sections;
}

/// "a, b, c and 2 more names"
std::string first_few(const auto& items, std::string_view noun, auto describe) {
  constexpr std::size_t most = 3;
  std::string text;
  for (const auto& item : items | ranges::views::take(most)) {
    text.append(text.empty() ? "" : ", ").append(describe(item));
  }
  return items.size() <= most
             ? text
             : concat(text, " and ", counted(items.size() - most, concat("more ", noun)));
}

inline std::string tensor_notes(const tensor_size& row, bool names_methods) {
  std::vector<std::string> notes;
  if (row.bytes != row.stored_bytes) notes.push_back(format_size(row.bytes) + " of elements");
  if (!row.aliases.empty()) {
    notes.push_back(
        first_few(row.aliases, "name", [](const std::string& name) { return "also " + name; }));
  }
  if (!row.delegate.empty() && !row.is_anonymous) notes.push_back("of " + row.delegate);
  if (names_methods && !row.methods.empty()) {
    notes.push_back("in " + first_few(row.methods, "method", std::identity()));
  }
  return joined(notes);
}

/// A table of the first `most` items, and one row that counts the rest.
table first_rows(table cells, const auto& items, std::size_t most, std::string_view noun,
                 auto row_of) {
  for (const auto& item : items | ranges::views::take(most)) cells.rows.push_back(row_of(item));
  if (items.size() > most) {
    cells.rows.push_back({concat("(", counted(items.size() - most, concat("more ", noun)), ")")});
  }
  return cells;
}

using table_row = std::vector<std::string>;

/// The `most` largest tensors, and one row for all the rest.
inline table tensor_table(const size_report& report, std::size_t most) {
  table tensors{{{"Tensor"},
                 {"Type"},
                 {"Shape"},
                 {"Stored", align::right},
                 {"Share", align::right},
                 {"Notes"}}};
  tensors.bars_after = 4;
  const auto share = [&](byte_count bytes) {
    return format_share(bytes, report.tensor_bytes.bytes);
  };
  const bool names_methods = std::ranges::any_of(report.methods, [&](const method_size& row) {
    return row.name != report.methods.front().name;
  });
  for (const tensor_size& row : report.tensors | ranges::views::take(most)) {
    tensors.rows.push_back(
        {row.name, std::string(name_of(row.dtype)), row.shape ? format_shape(*row.shape) : "?",
         format_size(row.stored_bytes), row.stored_bytes ? share(*row.stored_bytes) : "",
         tensor_notes(row, names_methods)});
    tensors.bars.push_back(row.stored_bytes.value_or(0));
  }
  if (report.tensors.size() <= most) return tensors;
  byte_total rest;
  for (const tensor_size& row : report.tensors | ranges::views::drop(most)) {
    rest.add(row.stored_bytes);
  }
  tensors.rows.push_back({"(" + counted(report.tensors.size() - most, "more tensor") + ")", "", "",
                          format_total(rest), share(rest.bytes)});
  return tensors;
}

inline void add_group_rows(table& cells, const std::vector<size_group>& groups, byte_count whole,
                           std::size_t most, const std::string& indent) {
  const auto add_row = [&](const size_group& group) {
    cells.rows.push_back(
        {indent + (group.name.empty() ? "(no module)" : group.name), format_count(group.tensors),
         group.elements.unknown > 0 ? "?" : format_count(group.elements.bytes),
         format_total(group.stored_bytes), format_share(group.stored_bytes.bytes, whole)});
    cells.bars.push_back(group.stored_bytes.bytes);
  };
  for (const size_group& group : groups | ranges::views::take(most)) {
    add_row(group);
    add_group_rows(cells, group.groups, whole, most, indent + "  ");
  }
  if (groups.size() <= most) return;
  size_group rest{"(" + counted(groups.size() - most, "more group") + ")"};
  for (const size_group& group : groups | ranges::views::drop(most)) {
    rest.tensors += group.tensors;
    rest.elements += group.elements;
    rest.stored_bytes += group.stored_bytes;
  }
  add_row(rest);
}

/// The `most` largest groups at each level, and one row for all the rest.
inline table size_group_table(const size_report& report, const std::vector<size_group>& groups,
                              std::size_t most) {
  table cells{{{"Group"},
               {"Tensors", align::right},
               {"Elements", align::right},
               {"Stored", align::right},
               {"Share", align::right}}};
  cells.bars_after = 4;
  add_group_rows(cells, groups, report.tensor_bytes.bytes, most, "");
  return cells;
}

inline table object_table(const size_report& report, std::size_t most) {
  return first_rows({{{"Other object"}, {"Type"}}}, report.objects, most, "object",
                    [](const stored_object& row) { return table_row{row.name, row.type}; });
}

/// Empty unless some method has planned memory or a backend.
inline table method_table(const size_report& report, std::size_t most) {
  const auto is_deployed = [](const method_size& row) {
    return row.planned_bytes || !row.backends.empty();
  };
  if (std::ranges::none_of(report.methods, is_deployed)) return {};
  const auto port = [](const value& given) {
    if (given.shape) return concat(name_of(given.dtype), " ", format_shape(*given.shape));
    return given.literal.empty() ? "scalar" : given.literal.substr(0, 40);
  };
  return first_rows({{{"Method"},
                      {"Inputs"},
                      {"Outputs"},
                      {"Backends"},
                      {"Weights", align::right},
                      {"Planned memory", align::right}}},
                    report.methods, most, "method", [&](const method_size& row) {
                      return table_row{row.name,
                                       first_few(row.inputs, "input", port),
                                       first_few(row.outputs, "output", port),
                                       joined(row.backends),
                                       format_total(row.weight_bytes),
                                       row.planned_bytes ? format_bytes(*row.planned_bytes) : ""};
                    });
}

inline table delegate_table(const size_report& report, std::size_t most) {
  return first_rows(
      {{{"Delegate"}, {"Backend"}, {"Blob", align::right}, {"Its tensors", align::right}}},
      report.delegates, most, "delegate", [](const delegate_size& row) {
        return table_row{row.name, row.backend_id, format_bytes(row.bytes),
                         row.weight_bytes == byte_total{} ? "" : format_total(row.weight_bytes)};
      });
}

inline table missing_key_table(const size_report& report, std::size_t most) {
  return first_rows({{{"Missing key (the total is partial; add the file that holds it)"}}},
                    report.missing_keys, most, "key",
                    [](const std::string& key) { return table_row{key}; });
}

}  // namespace detail

/// A `size_report` as `fxgraph size` prints it: sections, then `groups` or else tensors.
inline std::string size_text(const size_report& report, const std::vector<size_group>& groups = {},
                             std::size_t most = 20, table_style style = table_style::text,
                             const table_look& look = {}) {
  byte_total elements;
  for (const tensor_size& row : report.tensors) elements.add(row.elements);
  std::string text = render(detail::section_table(report), style, look);
  text += detail::concat("\n", counted(report.tensors.size(), "tensor"), ", ",
                         elements.unknown > 0 ? "" : counted(elements.bytes, "element") + ", ",
                         format_total(report.tensor_bytes), "\n");
  const auto add_table = [&](const table& cells) {
    if (!cells.rows.empty()) text += "\n" + render(cells, style, look);
  };
  add_table(detail::method_table(report, most));
  add_table(detail::delegate_table(report, most));
  add_table(groups.empty() ? detail::tensor_table(report, most)
                           : detail::size_group_table(report, groups, most));
  add_table(detail::object_table(report, most));
  add_table(detail::missing_key_table(report, most));
  return text;
}

}  // namespace fxgraph
