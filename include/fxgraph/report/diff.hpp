#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <fxgraph/report/operators.hpp>
#include <fxgraph/report/size_groups.hpp>
#include <fxgraph/report/tensor_pairs.hpp>

namespace fxgraph {

/// A signed change in the bytes on disk.
struct size_change {
  std::string name{};
  std::int64_t bytes = 0;
  std::string before{};  ///< Such as "int8 [4, 8]" or "3 calls"; empty if it was not there.
  std::string after{};
  bool is_section = false;  ///< Bytes that belong to no tensor.
};

/// How a model changed. Each list sums to `growth()`, and has its largest changes first.
struct diff_report {
  byte_count old_size = 0;
  byte_count new_size = 0;
  bool is_partial = false;  ///< Some weights are in files that were not given.
  std::vector<size_change> tensors{};
  std::vector<size_change> modules{};
  std::vector<size_change> operators{};  ///< A tensor is charged to the first that reads it.

  std::int64_t growth() const { return static_cast<std::int64_t>(new_size - old_size); }
};

/// One version of a model, as `compare_sizes` needs it.
struct model_version {
  size_report sizes{};
  std::vector<operator_use> operators{};
};

namespace detail {

inline std::int64_t stored_in(const tensor_size* row) {
  return row == nullptr ? 0 : static_cast<std::int64_t>(row->stored_bytes.value_or(0));
}

inline std::string type_of(const tensor_size* row) {
  return row == nullptr
             ? ""
             : concat(name_of(row->dtype), " ", row->shape ? format_shape(*row->shape) : "?");
}

using change_table = std::map<std::string, size_change>;

/// The section of tensors is left with what no listed tensor is charged for.
inline void add_section_changes(const size_report& report, std::int64_t sign, change_table& rows) {
  for (const auto& [label, bytes] : report.sections) {
    rows[label].bytes += sign * static_cast<std::int64_t>(bytes);
  }
  for (const tensor_size& row : report.tensors) {
    rows[std::string(section::tensors)].bytes -= sign * stored_in(&row);
  }
}

inline void add_call_counts(const std::vector<operator_use>& uses, std::string size_change::* side,
                            change_table& rows) {
  std::map<std::string, std::size_t> counts;
  for (const operator_use& use : uses) counts[use.op] += use.count;
  for (const auto& [op, count] : counts) {
    rows[op].*side = concat(count, count == 1 ? " call" : " calls");
  }
}

inline std::vector<size_change> changed_rows(const change_table& rows) {
  std::vector<size_change> changed;
  for (const auto& [name, row] : rows) {
    if (row.bytes != 0 || row.before != row.after) changed.emplace_back(row).name = name;
  }
  return changed;
}

/// Sections come last, since they mostly follow from the rest.
inline void sort_changes(std::vector<size_change>& rows) {
  std::ranges::stable_sort(rows, std::greater(), [](const size_change& row) {
    return std::pair(!row.is_section, std::abs(row.bytes));
  });
}

}  // namespace detail

/// The changes in size between two versions of a model. A tensor that only moved, or has new
/// values, is no change. Modules are folded to `depth`. O(n log n) in the tensors.
inline diff_report compare_sizes(const model_version& before, const model_version& after,
                                 std::size_t depth = 0) {
  using namespace detail;
  diff_report report{before.sizes.model_size, after.sizes.model_size,
                     before.sizes.tensor_bytes.unknown + after.sizes.tensor_bytes.unknown > 0};
  change_table modules;
  change_table operators;
  for (const auto& [was, is] : pair_tensors(before.sizes, after.sizes)) {
    const tensor_size& latest = is != nullptr ? *is : *was;
    const size_change change{latest.name, stored_in(is) - stored_in(was), type_of(was),
                             type_of(is)};
    if (change.bytes == 0 && change.before == change.after) continue;
    report.tensors.push_back(change);
    modules[std::string(leading_path(latest.module, depth))].bytes += change.bytes;
    if (was != nullptr) operators[was->op].bytes -= stored_in(was);
    if (is != nullptr) operators[is->op].bytes += stored_in(is);
  }
  add_call_counts(before.operators, &size_change::before, operators);
  add_call_counts(after.operators, &size_change::after, operators);
  report.modules = changed_rows(modules);
  report.operators = changed_rows(operators);

  change_table sections;
  add_section_changes(before.sizes, -1, sections);
  add_section_changes(after.sizes, 1, sections);
  for (auto* rows : {&report.tensors, &report.modules, &report.operators}) {
    for (const size_change& row : changed_rows(sections)) rows->emplace_back(row).is_section = true;
    sort_changes(*rows);
  }
  return report;
}

}  // namespace fxgraph
