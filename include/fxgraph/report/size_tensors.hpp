#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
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
  std::vector<std::string> methods{};
  std::string op{};                  ///< Of the first node that reads it.
  std::string delegate{};            ///< If that node calls one.
  std::string key{};                 ///< By which files refer to its data.
  bool is_anonymous = false;         ///< Its name is made up.
  std::optional<byte_source> raw{};  ///< Its bytes, if they are in a file as plain elements.
};

namespace detail {

/// By value: the first node that reads it, or null.
inline std::vector<const node*> first_readers(const graph& source) {
  std::vector<const node*> readers(source.values.size());
  for (const node& reader : source.nodes) {
    for (const value_id id : reader.inputs) {
      if (readers[id] == nullptr) readers[id] = &reader;
    }
  }
  return readers;
}

/// Ties the storages that some models lack to those that others hold under the same key.
class storage_links {
 public:
  explicit storage_links(std::span<const model> models) {
    for (const bool is_held : {true, false}) {
      for (const model& loaded : models) {
        for (const stored_data& storage : loaded.storages) {
          if (storage.disk_bytes.has_value() != is_held) continue;
          for (const std::string& key : storage.keys) {
            const stored_data* first = by_key_.try_emplace(key, &storage).first->second;
            if (!is_held && first->disk_bytes) lent_.insert(first);
          }
        }
      }
    }
  }

  /// The one storage that stands for all who share this data.
  const stored_data& resolve(const stored_data& storage) const {
    return storage.disk_bytes || storage.keys.empty() ? storage : *by_key_.at(storage.keys.front());
  }

  bool is_lent(const stored_data& storage) const { return lent_.contains(&storage); }

 private:
  std::map<std::string_view, const stored_data*> by_key_;
  std::set<const stored_data*> lent_;
};

/// Lists the weights of graphs. Names for the same elements become one tensor.
class tensor_lister {
 public:
  /// What one method draws on.
  struct usage {
    std::set<const stored_data*> storages{};
    std::set<const delegate_blob*> delegates{};
  };

  explicit tensor_lister(const storage_links& links) : links_(&links) {}

  usage add_method(const model& loaded, const method& source) {
    usage used;
    add_graph(loaded, source, source.graph, used);
    return used;
  }

  void add_loose_weights(const model& loaded) {
    for (const value& weight : loaded.loose_weights) add(loaded, weight, nullptr);
  }

  byte_total weight_of(const delegate_blob& blob) const {
    const auto found = delegated_.find(&blob);
    return found == delegated_.end() ? byte_total{} : found->second;
  }

  std::vector<tensor_size> finish() {
    for (const auto& [storage, row] : largest_on_) rows_[row].stored_bytes = storage->disk_bytes;
    return std::move(rows_);
  }

 private:
  void add_graph(const model& loaded, const method& owner, const graph& source, usage& used) {
    const std::vector<const node*> first_reader = first_readers(source);
    for (const node& reader : source.nodes) {
      if (const delegate_blob* blob = loaded.delegate_of(reader)) used.delegates.insert(blob);
      for (const graph& body : reader.bodies) add_graph(loaded, owner, body, used);
    }
    for (value_id id = 0; id < source.values.size(); ++id) {
      const value& weight = source.values[id];
      if (weight.kind != value_kind::weight || !weight.storage) continue;
      tensor_size* row = add(loaded, weight, first_reader[id]);
      if (row == nullptr || (source.nodes.empty() && source.outputs.empty())) continue;
      used.storages.insert(&links_->resolve(loaded.storages[weight.storage->id]));
      if (row->methods.empty() || row->methods.back() != owner.name) {
        row->methods.push_back(owner.name);
      }
    }
  }

  /// Null for the entry of a data file, if a program that knows more about it uses it.
  tensor_size* add(const model& loaded, const value& weight, const node* reader) {
    const stored_data& own = loaded.storages[weight.storage->id];
    if (reader == nullptr && links_->is_lent(own)) return nullptr;
    const stored_data& storage = links_->resolve(own);
    if (&storage != &own && storage.disk_bytes && storage.disk_bytes < weight.bytes) {
      throw input_error("'", own.keys.front(), "' needs ", *weight.bytes,
                        " bytes, but its data has ", *storage.disk_bytes,
                        "; the files are not from the same export");
    }
    const auto [found, is_new] = row_of_.try_emplace(
        {&storage, weight.storage->offset, weight.bytes, weight.dtype}, rows_.size());
    tensor_size& row = is_new ? add_row(weight, own, storage) : rows_[found->second];
    if (!own.is_anonymous && weight.name != row.name &&
        aliases_.emplace(found->second, weight.name).second) {
      row.aliases.push_back(weight.name);
    }
    if (reader != nullptr) describe_reader(loaded, *reader, row);
    return &row;
  }

  void describe_reader(const model& loaded, const node& reader, tensor_size& row) {
    const attribute* stack = find_note(reader, note::module_stack);
    if (stack != nullptr && !row.module_stack) row.module_stack = stack->text;
    if (!row.op.empty()) return;
    row.op = reader.op;
    if (const delegate_blob* blob = loaded.delegate_of(reader)) {
      row.delegate = blob->name;
      delegated_[blob].add(row.bytes);
    }
  }

  tensor_size& add_row(const value& weight, const stored_data& own, const stored_data& storage) {
    std::size_t& largest = largest_on_.try_emplace(&storage, rows_.size()).first->second;
    rows_.push_back({.name = weight.name,
                     .module = weight.module,
                     .dtype = weight.dtype,
                     .shape = weight.shape,
                     .elements = weight.shape ? element_count(*weight.shape) : std::nullopt,
                     .bytes = weight.bytes,
                     .stored_bytes = 0,
                     .key = own.keys.empty() ? "" : own.keys.front(),
                     .is_anonymous = own.is_anonymous});
    const byte_count start = weight.storage->offset;
    if (storage.raw && weight.bytes && checked_sum(start, *weight.bytes) <= storage.raw->size()) {
      rows_.back().raw = storage.raw->slice(start, *weight.bytes, weight.name);
    }
    if (weight.bytes > rows_[largest].bytes) largest = rows_.size() - 1;
    return rows_.back();
  }

  const storage_links* links_;
  std::vector<tensor_size> rows_;
  std::map<std::tuple<const stored_data*, byte_count, std::optional<byte_count>, dtype>,
           std::size_t>
      row_of_;
  std::set<std::pair<std::size_t, std::string_view>> aliases_;
  std::map<const stored_data*, std::size_t> largest_on_;
  std::map<const delegate_blob*, byte_total> delegated_;
};

}  // namespace detail
}  // namespace fxgraph
