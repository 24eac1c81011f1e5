#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <range/v3/view/drop.hpp>
#include <range/v3/view/take.hpp>

#include <fxgraph/report/size_groups.hpp>
#include <fxgraph/report/table.hpp>

namespace fxgraph {

inline table section_table(const size_report& report) {
  table sections{{{"Section"}, {"Size", align::right}, {"Share", align::right}}};
  for (const auto& [label, bytes] : report.sections) {
    if (bytes == 0) continue;
    sections.rows.push_back({label, format_bytes(bytes), format_share(bytes, report.model_size)});
  }
  sections.rows.push_back({"total", format_bytes(report.model_size)});
  return sections;
}

/// The `most` largest tensors, and one row for all the rest.
inline table tensor_table(const size_report& report, std::size_t most) {
  table tensors{{{"Tensor"},
                 {"Type"},
                 {"Shape"},
                 {"Stored", align::right},
                 {"Share", align::right},
                 {"Notes"}}};
  const auto share = [&](byte_count bytes) {
    return format_share(bytes, report.tensor_bytes.bytes);
  };
  for (const tensor_size& row : report.tensors | ranges::views::take(most)) {
    std::string notes =
        row.bytes == row.stored_bytes ? "" : format_size(row.bytes) + " of elements";
    for (const auto& alias : row.aliases | ranges::views::take(3)) {
      notes += (notes.empty() ? "also " : ", also ") + alias;
    }
    if (row.aliases.size() > 3) notes += " and " + counted(row.aliases.size() - 3, "more name");
    tensors.rows.push_back(
        {row.name, std::string(name_of(row.dtype)), row.shape ? format_shape(*row.shape) : "?",
         format_size(row.stored_bytes), row.stored_bytes ? share(*row.stored_bytes) : "", notes});
  }
  if (report.tensors.size() <= most) return tensors;
  byte_total rest;
  for (const tensor_size& row : report.tensors | ranges::views::drop(most))
    rest.add(row.stored_bytes);
  tensors.rows.push_back({"(" + counted(report.tensors.size() - most, "more tensor") + ")", "", "",
                          format_total(rest), share(rest.bytes)});
  return tensors;
}

namespace detail {

inline void add_group_rows(table& cells, const std::vector<size_group>& groups, byte_count whole,
                           std::size_t most, const std::string& indent) {
  const auto add_row = [&](const size_group& group) {
    cells.rows.push_back(
        {indent + (group.name.empty() ? "(no module)" : group.name), format_count(group.tensors),
         group.elements.unknown > 0 ? "?" : format_count(group.elements.bytes),
         format_total(group.stored_bytes), format_share(group.stored_bytes.bytes, whole)});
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

}  // namespace detail

/// The `most` largest groups at each level, and one row for all the rest.
inline table size_group_table(const size_report& report, const std::vector<size_group>& groups,
                              std::size_t most) {
  table cells{{{"Group"},
               {"Tensors", align::right},
               {"Elements", align::right},
               {"Stored", align::right},
               {"Share", align::right}}};
  detail::add_group_rows(cells, groups, report.tensor_bytes.bytes, most, "");
  return cells;
}

inline table object_table(const size_report& report, std::size_t most) {
  table objects{{{"Other object"}, {"Type"}}};
  for (const auto& [name, type] : report.objects | ranges::views::take(most)) {
    objects.rows.push_back({name, type});
  }
  if (report.objects.size() <= most) return objects;
  objects.rows.push_back({"(" + counted(report.objects.size() - most, "more object") + ")"});
  return objects;
}

/// The report as `fxgraph size` prints it: sections, then `groups` or else tensors.
inline std::string size_text(const size_report& report, const std::vector<size_group>& groups = {},
                             std::size_t most = 20) {
  byte_total elements;
  for (const tensor_size& row : report.tensors) elements.add(row.elements);
  std::string text = table_text(section_table(report));
  text += detail::concat("\n", counted(report.tensors.size(), "tensor"), ", ",
                         elements.unknown > 0 ? "" : counted(elements.bytes, "element") + ", ",
                         format_total(report.tensor_bytes), "\n");
  const auto add_table = [&](const table& cells) {
    if (!cells.rows.empty()) text += "\n" + table_text(cells);
  };
  add_table(groups.empty() ? tensor_table(report, most) : size_group_table(report, groups, most));
  add_table(object_table(report, most));
  return text;
}

}  // namespace fxgraph
