#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include <fxgraph/core/builder.hpp>
#include <fxgraph/formats/pt2/payloads.hpp>
#include <fxgraph/formats/torch_save/contents.hpp>

// Where an ETRecord departs from what the reader of .pt2 programs expects.

namespace fxgraph::executorch {

/// The strict JSON of a graph. The last stage of an export turns the write to a buffer into a node,
/// and leaves in the signature an output that the graph no longer has. Such outputs are dropped.
inline byte_source without_stale_outputs(const byte_source& source) {
  const std::string_view bytes = source.bytes();
  if (bytes.find("\"memory.alloc\"") == std::string_view::npos) return source;
  std::string text = pt2::quote_non_finite(bytes).value_or(std::string(bytes));
  const json_document document(text);
  const json_view fields = document.root()["graph_module"];
  std::set<std::string_view> defined;
  for (const json_view meta : fields["graph"].members_of("tensor_values"))
    defined.insert(meta.key());
  const json_view specs = fields["signature"]["output_specs"];
  std::string kept;
  for (const json_view spec : specs.items()) {
    const json_view chosen = pt2::alternative(spec);
    if (chosen.key().ends_with("_mutation") && !defined.contains(chosen["arg"]["name"].string()))
      continue;
    kept.append(kept.empty() ? "" : ",").append(spec.source());
  }
  const auto start = static_cast<std::size_t>(specs.source().data() - text.data());
  text.replace(start + 1, specs.source().size() - 2, kept);
  return byte_source::own(source.name(), std::move(text));
}

/// Finds the data of the entries of `saved` that are pickled as objects: a tensor with attributes,
/// as `nn.Buffer` makes, or a subclass that holds several.
inline void find_wrapped_tensors(const zip::blob& saved, pt2::payload_table& table, model& loaded) {
  const auto is_wrapped = [&](const auto& entry) {
    return !loaded.storages[entry.second.storage.id].disk_bytes;
  };
  if (saved.size == 0 || std::ranges::none_of(table, is_wrapped)) return;
  const torch_save::archive pickled(saved.unpacked());
  std::map<std::string_view, zip::blob> blobs;
  for (const zip::entry& file : pickled.files().entries()) {
    if (const auto key = pickled.storage_key(file)) blobs.emplace(*key, pickled.files().open(file));
  }
  const torch_save::contents found = torch_save::content_finder::search(pickled.objects());
  std::map<std::string_view, std::size_t> counted;
  for (const auto& [path, tensor] : found.tensors) {
    const auto plain = table.find(path);
    if (plain != table.end() && plain->second.layout)
      counted.emplace(tensor.storage_key, plain->second.storage.id);
  }

  for (const auto& [path, tensor] : found.tensors) {
    std::string_view name = path;
    while (!name.empty() && !table.contains(name)) name = parent_path(name);
    const auto owner = table.find(name);
    const auto blob = blobs.find(tensor.storage_key);
    if (owner == table.end() || owner->second.layout || blob == blobs.end()) continue;
    storage_info& storage = owner->second.storage;
    stored_data& data = loaded.storages[storage.id];
    const auto [first, is_new] = counted.emplace(tensor.storage_key, storage.id);
    data.disk_bytes = data.disk_bytes.value_or(0) + (is_new ? blob->second.packed.size() : 0);
    if (name != path) {
      if (is_new) storage.bytes = storage.bytes.value_or(0) + blob->second.size;
      continue;
    }
    if (is_new && blob->second.method == zip::stored) data.raw = blob->second.packed;
    storage = {first->second, blob->second.size, tensor.layout.offset_bytes()};
    owner->second.layout = tensor.layout;
  }
}

/// A graph of 2023 reads stored tensors by name, and says nothing of their types.
inline void attach_tensors(const pt2::payload_table& table, graph& target) {
  for (value& weight : target.values) {
    if (weight.kind != value_kind::weight || weight.storage) continue;
    const auto found = table.find(weight.name);
    if (found == table.end()) throw input_error("the archive does not hold '", weight.name, "'");
    weight.storage = found->second.storage;
    if (const auto& layout = found->second.layout) {
      weight.dtype = layout->dtype;
      weight.shape.emplace(layout->sizes.begin(), layout->sizes.end());
      weight.bytes = tensor_bytes(weight.dtype, *weight.shape);
    }
  }
  for (node& call : target.nodes) {
    for (graph& body : call.bodies) attach_tensors(table, body);
  }
}

}  // namespace fxgraph::executorch
