#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <fxgraph/config/json.hpp>
#include <fxgraph/formats/model.hpp>
#include <fxgraph/formats/pt2/schema.hpp>
#include <fxgraph/formats/torch_save/archive.hpp>

namespace fxgraph::pt2 {

/// Where a parameter, buffer or constant is stored.
struct payload {
  bool is_constant = false;  ///< torch keeps constants in a folder apart from weights.
  storage_info storage{};
  std::optional<torch_save::tensor_layout> layout{};  ///< Absent for a pickled object.
  std::string file_name{};                            ///< Of its blob, in that folder.
  zip::blob blob{};
  std::string config{};    ///< Its entry for the folder's config file, as JSON.
  std::string obstacle{};  ///< Why a shard cannot hold it, if that is so.
};

/// Payloads by their dotted names.
using payload_table = std::map<std::string, payload, std::less<>>;

/// Finds the payloads of an archive, and adds their storages to a model.
class payload_reader {
 public:
  payload_reader(const zip::archive& files, model& loaded) : files_(&files), model_(&loaded) {}

  /// From torch 2.9: a config file beside one raw blob for each storage.
  void read_config(const zip::entry& config, bool is_constant, payload_table& table) {
    const byte_source text = files_->open(config).verified();
    const json_document document(text.bytes());
    const std::string folder(config.name.substr(0, config.name.rfind('/') + 1));
    for (const json_view fields : document.root()["config"].members()) {
      payload& found = table[std::string(fields.key())];
      found.is_constant = is_constant;
      found.file_name = fields["path_name"].string();
      found.config = fields.text();
      std::optional<torch_save::tensor_layout> layout;
      if (!fields["use_pickle"].boolean()) layout = layout_of(fields["tensor_meta"]);
      const zip::entry& file = files_->at(folder + found.file_name);
      within(fields.key(), [&] { attach(found, files_->open(file), layout); });
      stored_entries_.emplace(file.name, nullptr);
    }
  }

  /// Up to torch 2.8: a `torch.save` of one dict.
  void read_pickled(const zip::entry& file, bool is_constant, payload_table& table) {
    const zip::blob outer = files_->open(file);
    if (outer.size == 0) return;
    const auto saved = std::make_shared<const torch_save::archive>(outer.unpacked());
    stored_entries_.emplace(file.name, outer.method == zip::stored ? saved : nullptr);
    const pickle::document& objects = saved->objects();
    std::map<std::string_view, const zip::entry*> blobs;
    for (const zip::entry& inner : saved->files().entries()) {
      if (const auto key = saved->storage_key(inner)) blobs[*key] = &inner;
    }

    const auto& entries = objects.root().entries;
    for (std::size_t i = 0; i < entries.size(); i += 2) {
      const std::string name(objects[entries[i]].text);
      payload& found = table[name];
      found.is_constant = is_constant;
      const auto tensor = torch_save::as_tensor(objects, objects[entries[i + 1]]);
      if (!tensor || !code_of_dtype(tensor->layout.dtype)) {
        found.storage = {add_storage({})};
        found.obstacle = "is not a plain tensor; export the model again with torch 2.9 or later";
        continue;
      }
      const auto blob = blobs.find(tensor->storage_key);
      if (blob == blobs.end()) throw input_error("the storage of ", name, " is missing");
      found.file_name = detail::concat(is_constant ? "tensor_" : "weight_", tensor->storage_key);
      found.config = config_of(*tensor, found.file_name);
      within(name, [&] { attach(found, saved->files().open(*blob->second), tensor->layout); });
    }
  }

  /// Labels an entry if it holds payloads, and returns whether it does.
  bool map_bytes(const zip::entry& file, const zip::blob& data, byte_map& map) const {
    const auto found = stored_entries_.find(file.name);
    if (found == stored_entries_.end()) return false;
    if (const auto& saved = found->second) {
      saved->files().map_bytes(map, [&](const zip::entry& inner, const zip::blob& part) {
        map.add(saved->storage_key(inner) ? section::tensors : "tensor_index", part.packed.offset(),
                part.packed.size());
      });
    } else {
      map.add(section::tensors, data.packed.offset(), data.packed.size());
    }
    return true;
  }

 private:
  static torch_save::tensor_layout layout_of(json_view meta) {
    torch_save::tensor_layout layout{.dtype = dtype_of_code(meta["dtype"].integer()),
                                     .offset = alternative(meta["storage_offset"]).count()};
    for (const json_view size : meta["sizes"].items())
      layout.sizes.push_back(alternative(size).count());
    for (const json_view step : meta["strides"].items()) {
      layout.strides.push_back(alternative(step).count());
    }
    return layout;
  }

  static std::string config_of(const torch_save::tensor& tensor, const std::string& file_name) {
    const auto integers = [](const std::vector<std::uint64_t>& numbers) {
      json list = json::array();
      for (const auto number : numbers) list.push_back({{"as_int", number}});
      return list;
    };
    const auto colon = tensor.device.find(':');
    const json index = colon == std::string_view::npos
                           ? json()
                           : json::parse(tensor.device.substr(colon + 1), nullptr, false);

    const json meta{
        {"dtype", *code_of_dtype(tensor.layout.dtype)},
        {"sizes", integers(tensor.layout.sizes)},
        {"requires_grad", tensor.requires_grad},
        {"device",
         {{"type", tensor.device.substr(0, colon)}, {"index", index.is_number() ? index : json()}}},
        {"strides", integers(tensor.layout.strides)},
        {"storage_offset", {{"as_int", tensor.layout.offset}}},
        {"layout", strided_layout}};
    return json_text({{"path_name", file_name},
                      {"is_param", tensor.is_parameter},
                      {"use_pickle", false},
                      {"tensor_meta", meta}},
                     -1);
  }

  std::size_t add_storage(stored_data data) {
    model_->storages.push_back(std::move(data));
    return model_->storages.size() - 1;
  }

  void attach(payload& found, const zip::blob& blob,
              const std::optional<torch_save::tensor_layout>& layout) {
    found.blob = blob;
    found.layout = layout;
    if (found.file_name.find_first_of("/\\") != std::string::npos || found.file_name.size() > 255) {
      throw input_error("its blob's name '", found.file_name, "' is not a plain file name");
    }
    const byte_count needed = layout ? layout->extent() : 0;
    if (blob.size == 0 && needed > 0) {  // It can still be planned for, by its shape.
      found.storage = {add_storage({0})};
      found.obstacle = "has no data in the file, as happens with meta and fake tensors";
      return;
    }
    if (needed > blob.size) {
      throw input_error("it needs ", needed, " bytes, but its blob has only ", blob.size);
    }
    const auto [known, is_new] = storage_at_.try_emplace(blob.packed.bytes().data());
    const bool is_raw = layout && blob.method == zip::stored;
    if (is_new) {
      known->second =
          add_storage({blob.packed.size(), is_raw ? std::optional(blob.packed) : std::nullopt});
      held_.push_back(blob.packed);
    }
    found.storage = {known->second, blob.size, layout ? layout->offset_bytes() : 0};
  }

  const zip::archive* files_;
  model* model_;
  std::map<const char*, std::size_t> storage_at_;
  std::vector<byte_source> held_;  // So that no address in `storage_at_` is used again.
  std::map<std::string_view, std::shared_ptr<const torch_save::archive>> stored_entries_;
};

}  // namespace fxgraph::pt2
