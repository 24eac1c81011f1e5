#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/formats/executorch/container.hpp>
#include <fxgraph/formats/model.hpp>

namespace fxgraph::executorch {

/// Adds a file's storages to a model. Equal data is written once, so one range has many owners.
class data_store {
 public:
  explicit data_store(model& loaded) : storages_(&loaded.storages) {}

  /// The storage that begins where `data` does. It is as long as the longest that was asked for.
  std::size_t at(const byte_source& data) {
    if (data.size() == 0) return add({0, data});
    const auto [known, is_new] = by_offset_.try_emplace(data.offset(), storages_->size());
    if (is_new) add({});
    stored_data& storage = (*storages_)[known->second];
    if (storage.disk_bytes < data.size()) {
      storage.disk_bytes = data.size();
      storage.raw = data;
    }
    return known->second;
  }

  /// Records that the file holds `data` under `key`.
  std::size_t offer(std::string_view key, const byte_source& data) {
    const std::size_t id = at(data);
    if (!by_key_.emplace(key, id).second) throw input_error("the key '", key, "' is given twice");
    (*storages_)[id].keys.emplace_back(key);
    return id;
  }

  /// The storage for a key. Its size is unknown unless this file has offered it.
  std::size_t ask(std::string_view key) {
    const auto [known, is_new] = by_key_.try_emplace(std::string(key), storages_->size());
    if (is_new) add({.keys = {known->first}});
    return known->second;
  }

  /// Makes up a name for a storage, unless it has one already. Returns the one that holds.
  const std::string& name(std::size_t id, const std::string& made_up) {
    (*storages_)[id].is_anonymous = true;
    return names_.try_emplace(id, made_up).first->second;
  }

  /// Claims every storage that the file holds.
  void label(byte_ledger& ledger) const {
    for (const stored_data& storage : *storages_) {
      if (storage.raw) ledger.claim(section::tensors, *storage.raw);
    }
  }

 private:
  std::size_t add(stored_data storage) {
    storages_->push_back(std::move(storage));
    return storages_->size() - 1;
  }

  std::vector<stored_data>* storages_;
  std::map<std::uint64_t, std::size_t> by_offset_;
  std::map<std::string, std::size_t> by_key_;
  std::map<std::size_t, std::string> names_;
};

}  // namespace fxgraph::executorch
