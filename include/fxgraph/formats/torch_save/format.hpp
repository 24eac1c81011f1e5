#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <fxgraph/core/builder.hpp>
#include <fxgraph/formats/torch_save/archive.hpp>
#include <fxgraph/formats/torch_save/contents.hpp>

namespace fxgraph {
namespace torch_save {

/// The pickle of the number that opens a checkpoint from before torch 1.6.
inline constexpr std::string_view legacy_magic = "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";

/// Reads a checkpoint in either layout. Every fault throws `input_error`.
class reader {
 public:
  explicit reader(const byte_source& source) : model_{.files = {{source}}} {}

  /// The layout from torch 1.6 on, which TorchScript archives share.
  model read_zip() {
    const archive saved(file().source);
    const zip::entry* constants = saved.find_pickle("constants");
    const zip::entry* index = saved.find_pickle();
    saved.files().map_bytes(file().map, [&](const zip::entry& entry, const zip::blob& data) {
      if (saved.is_storage(entry) || (constants && saved.is_storage(entry, "constants"))) {
        blobs_.emplace(entry.name.substr(entry.name.find('/') + 1), stored_blob{data});
      } else if (&entry == index) {
        pickled_ = data.packed;
      } else {
        file().map.add(&entry == constants ? "tensor_index" : "extra_files", data.packed.offset(),
                       data.packed.size());
      }
    });
    zip::inflater inflater(file().source);
    add_contents(saved.read_pickle(inflater).objects, "data/", "");
    if (constants != nullptr) {  // A frozen module keeps all its weights here.
      const loaded_pickle frozen = saved.read_pickle(inflater, "constants");
      if (!frozen.objects.root().items.empty()) {
        add_contents(frozen.objects, "constants/", "constants.");
      }
    }
    return finish();
  }

  /// Three pickles of version marks, the objects, the storages' keys, and then each storage after
  /// the count of its elements.
  model read_legacy() {
    const byte_source source = file().source;
    std::uint64_t at = 0;
    const auto next_pickle = [&] {
      pickle::document read(source.bytes().substr(at));
      at += read.length();
      return read;
    };
    next_pickle();  // The magic number.
    if (next_pickle().root().number != 1001) throw input_error("its layout's version is not 1001");
    next_pickle();  // Facts about the machine that wrote it.
    const pickle::document objects = next_pickle();
    const pickle::document keys = next_pickle();
    pickled_ = source.slice(0, at, "the pickles");

    std::map<std::string_view, dtype> types;
    for (pickle::object_id id = 0; id < objects.size(); ++id) {
      if (const auto storage = as_storage(objects, objects[id])) {
        types.emplace(storage->storage_key, storage->layout.dtype);
      }
    }
    for (const pickle::object_id id : keys.root().items) {
      const std::string_view key = label_in(keys[id]);
      const std::string what = detail::concat("storage '", key, "'");
      const auto bits = bits_of(types[key]);
      if (!bits) throw input_error(what, " has no known dtype");
      const auto count = binary_reader(source.slice(at, 8, what).copy(), "").read<std::uint64_t>();
      const auto data = source.slice(at + 8, checked_product(count, std::max(*bits / 8, 1U)), what);
      file().map.add("tensor_index", at, 8);
      blobs_.emplace(key, stored_blob{zip::blob{data, data.size()}});
      at += 8 + data.size();
    }
    add_contents(objects, "", "");
    return finish();
  }

 private:
  struct stored_blob {
    zip::blob data;
    std::optional<std::size_t> storage{};  ///< Set once a tensor uses it.
  };

  model_file& file() { return model_.files.front(); }

  /// The pickle's storages are in `folder`, and its names get `prefix`.
  void add_contents(const pickle::document& objects, std::string_view folder,
                    const std::string& prefix) {
    const contents found = content_finder::search(objects);
    meta_storages_.clear();
    for (const auto& named : found.tensors) {
      within(prefix + named.first, [&] {
        builder_.add_value({.name = prefix + named.first,
                            .kind = value_kind::weight,
                            .dtype = named.second.layout.dtype,
                            .shape = named.second.layout.dims(),
                            .storage = storage_of(named.second, folder)});
      });
    }
    for (const auto& [name, type] : found.objects) model_.objects.push_back({prefix + name, type});
  }

  model finish() {
    for (const auto& [key, blob] : blobs_) {
      file().map.add(blob.storage ? section::tensors : section::unreferenced,
                     blob.data.packed.offset(), blob.data.packed.size());
    }
    map_pickle();
    file().map.tile(file().source.size(), section::unreferenced);
    model_.methods.push_back({.name = "main", .graph = builder_.build()});
    return std::move(model_);
  }

  /// The index, but for the arrays inside it.
  void map_pickle() {
    std::uint64_t at = pickled_.offset();
    for (const auto& [offset, storage] : arrays_) {
      const byte_count size = model_.storages[storage].disk_bytes.value_or(0);
      file().map.add("tensor_index", at, offset - at);
      file().map.add(section::tensors, offset, size);
      at = offset + size;
    }
    file().map.add("tensor_index", at, pickled_.offset() + pickled_.size() - at);
  }

  storage_info storage_of_array(std::string_view elements) {
    const std::string_view whole = pickled_.bytes();
    const std::less<> is_before;
    if (elements.empty() || is_before(elements.data(), whole.data()) ||
        !is_before(elements.data(), whole.data() + whole.size())) {
      model_.storages.push_back({0});  // In a compressed pickle it has no place of its own.
      return {model_.storages.size() - 1};
    }
    const auto offset =
        pickled_.offset() + static_cast<std::uint64_t>(elements.data() - whole.data());
    const auto [known, is_new] = arrays_.emplace(offset, model_.storages.size());
    if (is_new) model_.storages.push_back({elements.size()});
    return {known->second};
  }

  storage_info storage_of(const tensor& held, std::string_view folder) {
    if (held.device == "numpy") return storage_of_array(held.storage_key);
    if (held.device == "meta") {
      const auto [known, is_new] = meta_storages_.emplace(held.identity, model_.storages.size());
      if (is_new) model_.storages.push_back({0});
      return {known->second, 0};
    }
    const auto found = blobs_.find(detail::concat(folder, held.storage_key));
    if (found == blobs_.end()) throw input_error("its storage '", held.storage_key, "' is missing");
    auto& [data, storage] = found->second;
    if (held.layout.extent() > data.size) {
      throw input_error("it needs ", held.layout.extent(), " bytes, but its storage has only ",
                        data.size);
    }
    if (!storage) {
      storage = model_.storages.size();
      const bool is_raw = data.method == zip::stored;
      model_.storages.push_back(
          {data.packed.size(), is_raw ? std::optional(data.packed) : std::nullopt});
    }
    return {*storage, data.size, held.layout.offset_bytes()};
  }

  byte_source pickled_;
  std::map<std::uint64_t, std::size_t> arrays_;  // The storage at each offset.
  std::map<pickle::object_id, std::size_t> meta_storages_;
  graph_builder builder_;
  model model_;
  std::map<std::string, stored_blob, std::less<>> blobs_;
};

}  // namespace torch_save

/// What `torch.save` writes, as a zip or in the layout before it. Nothing in it is run.
struct torch_save_format {
  static constexpr std::string_view key = "torch-save";

  static bool recognises(const byte_source& source) {
    if (zip::archive::has_signature(source)) {
      return torch_save::folder_holding(zip::archive(source), "data.pkl").has_value();
    }
    // From protocol 4, a frame comes between the protocol and the number.
    const std::string_view start = source.bytes().substr(0, 23);
    return start.starts_with('\x80') && start.find(torch_save::legacy_magic) != start.npos;
  }

  static model read(const byte_source& source, const read_options&) {
    torch_save::reader reader(source);
    return zip::archive::has_signature(source) ? reader.read_zip() : reader.read_legacy();
  }
};

}  // namespace fxgraph
