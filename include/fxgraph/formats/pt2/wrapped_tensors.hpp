#pragma once

#include <cstddef>
#include <map>
#include <string_view>

#include <fxgraph/core/builder.hpp>
#include <fxgraph/formats/pt2/payload.hpp>
#include <fxgraph/formats/torch_save/archive.hpp>
#include <fxgraph/formats/torch_save/contents.hpp>

namespace fxgraph::pt2 {

/// Finds the data of the entries of a saved dict that are not plain tensors, such as a subclass
/// that holds several. `table` must have every entry. Throws `input_error`.
inline void find_wrapped_tensors(const torch_save::archive& saved, const pickle::document& objects,
                                 payload_table& table, model& loaded) {
  const torch_save::contents found = torch_save::content_finder::search(objects);
  std::map<std::string_view, std::size_t> counted;  // The storage that is charged for each key.
  for (const auto& [path, tensor] : found.tensors) {
    const auto plain = table.find(path);
    if (plain == table.end() || !plain->second.layout) continue;
    counted.emplace(tensor.storage_key, plain->second.storage.id);
  }

  for (const auto& [path, tensor] : found.tensors) {
    std::string_view name = std::string_view(path).substr(0, max_name_bytes + 1);
    while (!name.empty() && !table.contains(name)) name = parent_path(name);
    const auto owner = table.find(name);
    const bool is_stored = tensor.device != "meta" && tensor.device != "numpy";
    if (owner == table.end() || owner->second.layout || !is_stored) continue;
    payload& wrapper = owner->second;
    const zip::blob blob = saved.storage(tensor.storage_key);
    stored_data& data = loaded.storages[wrapper.storage.id];
    const auto [first, is_new] = counted.emplace(tensor.storage_key, wrapper.storage.id);
    data.disk_bytes = data.disk_bytes.value_or(0) + (is_new ? blob.packed.size() : 0);
    if (name == path) {
      if (is_new && blob.method == zip::stored) data.raw = blob.packed;
      wrapper.storage = {first->second, blob.size, tensor.layout.offset_bytes()};
      wrapper.layout = tensor.layout;
    } else if (is_new) {
      wrapper.inner_bytes = checked_sum(wrapper.inner_bytes.value_or(0), blob.size);
      wrapper.storage.bytes = wrapper.inner_bytes;
    }
  }
}

}  // namespace fxgraph::pt2
