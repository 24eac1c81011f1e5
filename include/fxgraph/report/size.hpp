#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <fxgraph/analysis/total_weight.hpp>
#include <fxgraph/report/size_tensors.hpp>

namespace fxgraph {

/// A delegate in a `size_report`, with the weight that it reads.
struct delegate_size : delegate_blob {
  byte_total weight_bytes{};  ///< Of the tensors that it is the first to read.
};

/// What a method takes and gives, and what it needs to run.
struct method_size {
  std::string name{};
  std::vector<value> inputs{};
  std::vector<value> outputs{};
  std::set<std::string> backends{};
  std::optional<byte_count> planned_bytes{};
  byte_total weight_bytes{};  ///< A weight that methods share counts in each.
};

/// Where the bytes of some files are. The lists of bytes are sorted largest first.
struct size_report {
  byte_count model_size = 0;
  std::vector<std::pair<std::string, byte_count>> sections{};  ///< They sum to `model_size`.
  byte_total tensor_bytes{};                                   ///< Each stored byte once.
  byte_count delegate_bytes = 0;
  byte_count metadata_bytes = 0;  ///< All sections but tensors and delegates.
  std::vector<tensor_size> tensors{};
  std::vector<delegate_size> delegates{};
  std::vector<stored_object> objects{};
  std::vector<method_size> methods{};
  std::vector<std::string> missing_keys{};  ///< Of the data that none of the files holds.
};

namespace detail {

inline void sort_largest_first(std::vector<tensor_size>& tensors) {
  std::ranges::stable_sort(tensors, std::greater(), [](const tensor_size& row) {
    return std::pair(row.bytes, row.stored_bytes);
  });
}

inline void add_sections(std::span<const model> models, size_report& report) {
  std::map<std::string, byte_count, std::less<>> sections;
  for (const auto label :
       {section::tensors, section::delegates, section::graph, section::padding}) {
    sections.emplace(label, 0);
  }
  for (const model& loaded : models) {
    for (const model_file& file : loaded.files) {
      report.model_size += file.source.size();
      for (const labelled_range& range : file.map.ranges()) sections[range.label] += range.size;
    }
  }
  for (const auto& [label, bytes] : sections) {
    report.sections.emplace_back(label, bytes);
    if (label != section::tensors && label != section::delegates) report.metadata_bytes += bytes;
  }
  std::ranges::stable_sort(report.sections, std::greater(),
                           [](const auto& row) { return row.second; });
}

inline void add_method(const method& source, const tensor_lister::usage& used,
                       size_report& report) {
  if (source.graph.outputs.empty() && !source.planned_bytes) return;  // It only holds weights.
  method_size& row = report.methods.emplace_back(method_size{source.name});
  for (const value_id id : source.graph.inputs) row.inputs.push_back(source.graph.values[id]);
  for (const value_id id : source.graph.outputs) row.outputs.push_back(source.graph.values[id]);
  for (const delegate_blob* blob : used.delegates) row.backends.insert(blob->backend_id);
  for (const stored_data* storage : used.storages) row.weight_bytes.add(storage->disk_bytes);
  row.planned_bytes = source.planned_bytes;
}

}  // namespace detail

/// Where the bytes of some models are, taken as one. What one asks for by key, another may hold.
/// O(n log n) in their tensors; no weight is read. Throws `input_error` if the data under a key is
/// too short.
inline size_report measure_size(std::span<const model> models) {
  size_report report;
  detail::add_sections(models, report);
  const detail::storage_links links(models);
  detail::tensor_lister lister(links);
  for (const model& loaded : models) {
    for (const stored_data& storage : loaded.storages) {
      if (&links.resolve(storage) != &storage) continue;
      report.tensor_bytes.add(storage.disk_bytes);
      if (storage.disk_bytes) continue;
      report.missing_keys.append_range(storage.keys);
    }
    report.objects.append_range(loaded.objects);
    for (const method& entry : loaded.methods) {
      detail::add_method(entry, lister.add_method(loaded, entry), report);
    }
    lister.add_loose_weights(loaded);
  }
  for (const model& loaded : models) {
    for (const delegate_blob& blob : loaded.delegates) {
      report.delegates.push_back({blob, lister.weight_of(blob)});
      report.delegate_bytes += blob.encoded_bytes.value_or(blob.bytes);
    }
  }
  report.tensors = lister.finish();
  detail::sort_largest_first(report.tensors);
  std::ranges::stable_sort(report.delegates, std::greater(), &delegate_blob::bytes);
  return report;
}

/// The sizes of one graph apart from its file: tensors by their elements, and no sections.
inline size_report measure_method(const model& loaded, const method& source) {
  const detail::storage_links links({&loaded, 1});
  detail::tensor_lister lister(links);
  size_report report;
  for (const delegate_blob* blob : lister.add_method(loaded, source).delegates) {
    report.delegates.push_back({*blob, lister.weight_of(*blob)});
    report.delegate_bytes += blob->bytes;
  }
  report.tensors = lister.finish();
  for (const tensor_size& row : report.tensors) report.tensor_bytes.add(row.bytes);
  detail::sort_largest_first(report.tensors);
  std::ranges::stable_sort(report.delegates, std::greater(), &delegate_blob::bytes);
  return report;
}

}  // namespace fxgraph
