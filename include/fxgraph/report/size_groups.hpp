#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <fxgraph/core/names.hpp>
#include <fxgraph/report/size.hpp>

namespace fxgraph {

/// What `group_tensors` can group by.
enum class grouping : std::uint8_t { module, dtype };

/// The tensors that share a module or a dtype.
struct size_group {
  std::string name{};
  std::size_t tensors = 0;
  byte_total elements{};
  byte_total stored_bytes{};
  std::vector<size_group> groups{};  ///< By the next grouping.
};

namespace detail {

inline std::vector<size_group> group_rows(const std::vector<const tensor_size*>& rows,
                                          std::span<const grouping> by, std::size_t depth) {
  if (by.empty()) return {};
  std::map<std::string_view, std::vector<const tensor_size*>> members;
  for (const tensor_size* row : rows) {
    members[by[0] == grouping::dtype ? name_of(row->dtype) : leading_path(row->module, depth)]
        .push_back(row);
  }
  std::vector<size_group> groups;
  for (const auto& [name, list] : members) {
    size_group& group = groups.emplace_back(size_group{std::string(name), list.size()});
    for (const tensor_size* row : list) {
      group.elements.add(row->elements);
      group.stored_bytes.add(row->stored_bytes);
    }
    group.groups = group_rows(list, by.subspan(1), depth);
  }
  std::ranges::stable_sort(groups, std::greater(),
                           [](const size_group& group) { return group.stored_bytes.bytes; });
  return groups;
}

}  // namespace detail

/// Groups tensors by each of `by` in turn, largest first. Modules are folded to `depth`.
inline std::vector<size_group> group_tensors(const size_report& report,
                                             std::span<const grouping> by, std::size_t depth = 0) {
  std::vector<const tensor_size*> rows;
  rows.reserve(report.tensors.size());
  for (const tensor_size& row : report.tensors) rows.push_back(&row);
  return detail::group_rows(rows, by, depth);
}

}  // namespace fxgraph
