#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/config/json.hpp>
#include <fxgraph/formats/model.hpp>
#include <fxgraph/formats/pt2/schema.hpp>
#include <fxgraph/formats/pt2/wrapped_tensors.hpp>

namespace fxgraph::pt2 {

/// Finds the payloads of an archive, and adds their storages to a model. Every fault throws
/// `input_error`.
class payload_reader {
 public:
  /// All three must outlive it.
  payload_reader(const zip::archive& files, zip::inflater& inflater, model& loaded)
      : files_(&files), inflater_(&inflater), model_(&loaded) {}

  /// From torch 2.9: a config file beside one blob for each storage, subclass or object.
  void read_config(const zip::entry& config, bool is_constant, payload_table& table) {
    const byte_source text = inflater_->verify(files_->open(config));
    const json_document document(text.bytes());
    const std::string folder(config.name.substr(0, config.name.rfind('/') + 1));
    for (const json_view fields : document.root()["config"].members()) {
      payload& found = table[std::string(fields.key())] = {.is_constant = is_constant};
      found.file_name = fields["path_name"].string();
      found.config = fields.text();
      if (!fields["use_pickle"].boolean()) found.layout = layout_of(fields["tensor_meta"]);
      const zip::entry& file = files_->at(folder + found.file_name);
      within(fields.key(), [&] {
        store(found, files_->open(file));
        if (!found.layout && fields.find("tensor_meta")) measure_subclass(file, found);
      });
      holders_.try_emplace(file.name);
    }
  }

  /// Up to torch 2.8, and in an ETRecord: a `torch.save` of one dict.
  void read_pickled(const zip::entry& file, bool is_constant, payload_table& table) {
    const zip::blob outer = files_->open(file);
    if (outer.size == 0) return;
    torch_save::archive saved(inflater_->unpack(outer));
    const torch_save::loaded_pickle pickled = saved.read_pickle(*inflater_);
    const pickle::document& objects = pickled.objects;

    std::set<std::string_view> names;
    bool has_objects = false;
    const auto& entries = objects.root().entries;
    for (std::size_t i = 0; i < entries.size(); i += 2) {
      const std::string_view name = objects[entries[i]].text;
      if (name.size() > max_name_bytes) throw input_error("a weight's name is over 4 KiB long");
      if (!names.insert(name).second) throw input_error("two weights are called '", name, "'");
      payload& found = table[std::string(name)] = {.is_constant = is_constant};
      within(name, [&] { read_entry(saved, objects, objects[entries[i + 1]], found); });
      has_objects |= !found.layout;
    }
    if (has_objects) find_wrapped_tensors(saved, objects, table, *model_);
    holder& known = holders_[file.name];
    if (outer.method == zip::stored) known.inside = std::move(saved);
  }

  /// Labels an entry if it holds payloads, and returns whether it does.
  bool map_bytes(const zip::entry& file, const zip::blob& data, byte_map& map) const {
    const auto found = holders_.find(file.name);
    if (found == holders_.end()) return false;
    if (const auto& saved = found->second.inside) {
      saved->files().map_bytes(map, [&](const zip::entry& inner, const zip::blob& part) {
        map.add(saved->is_storage(inner) ? section::tensors : "tensor_index", part.packed.offset(),
                part.packed.size());
      });
    } else {
      map.add(section::tensors, data.packed.offset(), data.packed.size());
    }
    return true;
  }

 private:
  /// An entry that holds payloads.
  struct holder {
    std::optional<torch_save::archive> inside{};  ///< If it is a `torch.save`, and not compressed.
    std::optional<byte_count> inner_bytes{};
  };

  /// A tensor subclass is a `torch.save` of its own, whose storages are what it weighs.
  void measure_subclass(const zip::entry& file, payload& found) {
    holder& known = holders_[file.name];
    if (!known.inner_bytes) {
      torch_save::archive saved(inflater_->unpack(found.blob));
      byte_count bytes = 0;
      byte_count packed_bytes = 0;
      for (const zip::entry& inner : saved.files().entries()) {
        if (!saved.is_storage(inner)) continue;
        bytes = checked_sum(bytes, inner.size);
        packed_bytes += inner.packed_size;
      }
      known.inner_bytes = bytes;
      if (found.blob.method == zip::stored) {
        model_->storages[found.storage.id].disk_bytes = packed_bytes;
        known.inside = std::move(saved);
      }
    }
    found.inner_bytes = known.inner_bytes;
  }

  void read_entry(const torch_save::archive& saved, const pickle::document& objects,
                  const pickle::object& entry, payload& found) {
    const auto tensor = torch_save::as_tensor(objects, entry);
    if (!tensor || !code_of_dtype(tensor->layout.dtype)) {
      found.storage = {add_storage({})};
      found.obstacle = "is not a plain tensor; export the model again with torch 2.9 or later";
      return;
    }
    found.file_name =
        detail::concat(found.is_constant ? "tensor_" : "weight_", tensor->storage_key);
    found.config = config_of(*tensor, found.file_name);
    found.layout = tensor->layout;
    store(found, saved.storage(tensor->storage_key));
  }

  static torch_save::tensor_layout layout_of(json_view meta) {
    torch_save::tensor_layout layout{.dtype = dtype_of_code(meta["dtype"].integer()),
                                     .offset = alternative(meta["storage_offset"]).count()};
    for (const json_view size : meta["sizes"].items())
      layout.sizes.push_back(alternative(size).count());
    for (const json_view step : meta["strides"].items()) {
      layout.strides.push_back(alternative(step).count());
    }
    if (layout.sizes.size() > torch_save::max_rank) meta.fail("it has over 64 dimensions");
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

  void store(payload& found, const zip::blob& blob) {
    const auto& layout = found.layout;
    found.blob = blob;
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
  zip::inflater* inflater_;
  model* model_;
  std::map<const char*, std::size_t> storage_at_;
  std::vector<byte_source> held_;  // So that no address in `storage_at_` is used again.
  std::map<std::string_view, holder> holders_;
};

}  // namespace fxgraph::pt2
