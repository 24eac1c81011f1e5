#pragma once

#include <optional>
#include <string>
#include <vector>

#include <fxgraph/report/size_groups.hpp>
#include <fxgraph/report/table_styles.hpp>

namespace fxgraph {
namespace detail {

inline std::string exact(std::optional<byte_count> count) {
  return count ? std::to_string(*count) : "";
}

inline void add_leaf_groups(table& cells, const std::vector<size_group>& groups,
                            const std::string& outer) {
  for (const size_group& group : groups) {
    add_leaf_groups(cells, group.groups, outer + group.name + "/");
    if (!group.groups.empty()) continue;
    cells.rows.push_back({"group", outer + group.name, "", "", "",
                          group.stored_bytes.unknown > 0 ? "" : exact(group.stored_bytes.bytes)});
  }
}

}  // namespace detail

/// A `size_report` as one CSV table in whole bytes. It lists the innermost `groups` or else the
/// tensors, the delegates, and the other sections. An unknown size is left empty.
inline std::string size_csv(const size_report& report, const std::vector<size_group>& groups = {}) {
  table cells{
      {{"kind"}, {"name"}, {"module"}, {"dtype"}, {"shape"}, {"stored_bytes", align::right}}};
  detail::add_leaf_groups(cells, groups, "");
  for (const tensor_size& row : report.tensors) {
    if (!groups.empty()) break;
    cells.rows.push_back({"tensor", row.name, row.module, std::string(name_of(row.dtype)),
                          row.shape ? format_shape(*row.shape) : "",
                          detail::exact(row.stored_bytes)});
  }
  for (const delegate_size& blob : report.delegates) {
    cells.rows.push_back({"delegate", blob.name, "", "", "",
                          detail::exact(blob.encoded_bytes.value_or(blob.bytes))});
  }
  for (const auto& [label, bytes] : report.sections) {
    if (label == section::tensors || label == section::delegates) continue;
    cells.rows.push_back({"section", label, "", "", "", detail::exact(bytes)});
  }
  return table_csv(cells);
}

}  // namespace fxgraph
