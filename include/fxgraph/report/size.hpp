#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include <fxgraph/analysis/total_weight.hpp>
#include <fxgraph/formats/model.hpp>

namespace fxgraph {

/// One stored tensor, under all its names.
struct tensor_size {
  std::string name{};
  std::vector<std::string> aliases{};
  std::string module{};
  std::optional<std::string> module_stack{};  ///< Of the first node that reads it.
  fxgraph::dtype dtype = fxgraph::dtype::unknown;
  std::optional<fxgraph::shape> shape{};
  std::optional<std::uint64_t> elements{};
  std::optional<byte_count> bytes{};  ///< What its elements take.
  /// What its storage takes on disk. Different views of one storage charge it to the largest.
  std::optional<byte_count> stored_bytes{};
};

/// Where the bytes of some files are. The lists are sorted largest first.
struct size_report {
  byte_count model_size = 0;
  std::vector<std::pair<std::string, byte_count>> sections{};  ///< They sum to `model_size`.
  byte_total tensor_bytes{};                                   ///< Each stored byte once.
  byte_count delegate_bytes = 0;
  byte_count metadata_bytes = 0;  ///< All sections but tensors and delegates.
  std::vector<tensor_size> tensors{};
  std::vector<delegate_blob> delegates{};
  std::vector<stored_object> objects{};
};

namespace detail {

/// Lists the weights of all of a model's graphs. Names for the same elements become one tensor.
class tensor_lister {
 public:
  tensor_lister(const model& loaded, std::vector<tensor_size>& tensors)
      : model_(&loaded), tensors_(&tensors) {}

  void list() {
    for (const method& entry : model_->methods) add_graph(entry.graph);
    for (const auto& [storage, row] : largest_on_) {
      (*tensors_)[row].stored_bytes = model_->storages[storage].disk_bytes;
    }
  }

 private:
  void add_graph(const graph& source) {
    std::vector<const node*> first_reader(source.values.size());
    for (const node& reader : source.nodes) {
      for (const value_id id : reader.inputs) {
        if (first_reader[id] == nullptr) first_reader[id] = &reader;
      }
      for (const graph& body : reader.bodies) add_graph(body);
    }
    for (value_id id = 0; id < source.values.size(); ++id) {
      const value& weight = source.values[id];
      if (weight.kind == value_kind::weight && weight.storage) add(weight, first_reader[id]);
    }
  }

  void add(const value& weight, const node* reader) {
    const storage_info& storage = *weight.storage;
    const auto [found, is_new] = row_of_.try_emplace(
        {storage.id, storage.offset, weight.bytes, weight.dtype}, tensors_->size());
    tensor_size& row = is_new ? add_row(weight) : (*tensors_)[found->second];
    if (weight.name != row.name && std::ranges::count(row.aliases, weight.name) == 0) {
      row.aliases.push_back(weight.name);
    }
    if (reader == nullptr || row.module_stack) return;
    const auto note = std::ranges::find(reader->metadata, "nn_module_stack", &attribute::name);
    if (note != reader->metadata.end()) row.module_stack = note->text;
  }

  tensor_size& add_row(const value& weight) {
    std::size_t& largest =
        largest_on_.try_emplace(weight.storage->id, tensors_->size()).first->second;
    tensors_->push_back({.name = weight.name,
                         .module = weight.module,
                         .dtype = weight.dtype,
                         .shape = weight.shape,
                         .elements = weight.shape ? element_count(*weight.shape) : std::nullopt,
                         .bytes = weight.bytes,
                         .stored_bytes = 0});
    if (weight.bytes > (*tensors_)[largest].bytes) largest = tensors_->size() - 1;
    return tensors_->back();
  }

  const model* model_;
  std::vector<tensor_size>* tensors_;
  std::map<std::tuple<std::size_t, byte_count, std::optional<byte_count>, dtype>, std::size_t>
      row_of_;
  std::map<std::size_t, std::size_t> largest_on_;
};

}  // namespace detail

/// Measures some models as one. O(n log n) in their tensors; no weight is read.
inline size_report measure_size(std::span<const model> models) {
  size_report report;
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
    for (const stored_data& storage : loaded.storages) report.tensor_bytes.add(storage.disk_bytes);
    report.delegates.insert(report.delegates.end(), loaded.delegates.begin(),
                            loaded.delegates.end());
    report.objects.insert(report.objects.end(), loaded.objects.begin(), loaded.objects.end());
    detail::tensor_lister(loaded, report.tensors).list();
  }
  for (const auto& [label, bytes] : sections) {
    report.sections.emplace_back(label, bytes);
    if (label != section::tensors && label != section::delegates) report.metadata_bytes += bytes;
  }
  for (const delegate_blob& blob : report.delegates) report.delegate_bytes += blob.bytes;

  std::ranges::stable_sort(report.sections, std::greater(),
                           [](const auto& row) { return row.second; });
  std::ranges::stable_sort(report.delegates, std::greater(), &delegate_blob::bytes);
  std::ranges::stable_sort(report.tensors, std::greater(), [](const tensor_size& row) {
    return std::pair(row.bytes, row.stored_bytes);
  });
  return report;
}

}  // namespace fxgraph
