#pragma once

#include <optional>

#include <fxgraph/formats/torch_save/tensor.hpp>

// The tensors that a checkpoint may hold beside plain ones. Each function throws `input_error`.

namespace fxgraph::torch_save {

/// A storage, as a flat tensor of all its elements.
inline std::optional<tensor> as_storage(const pickle::document& objects,
                                        const pickle::object& candidate) {
  const auto& id = objects[candidate.arguments].items;  // "storage", class, key, device, count
  if (candidate.kind != pickle::kind::persistent || id.size() < 5) return std::nullopt;
  const std::string_view kind = objects[id[1]].text;
  const dtype type = kind == "UntypedStorage" ? dtype::uint8 : dtype_of_storage(kind);
  return tensor{.layout = {type, {count_in(objects[id[4]])}, {1}},
                .storage_key = objects[id[2]].text};
}

/// A tensor of the meta device, which has a shape and no storage.
inline std::optional<tensor> as_meta_tensor(const pickle::document& objects,
                                            const pickle::object& candidate) {
  const auto* found = arguments_to(objects, candidate, "_rebuild_meta_tensor_no_storage", 3);
  if (found == nullptr) return std::nullopt;
  return tensor{.layout = {dtype_named(objects[(*found)[0]].text).value_or(dtype::unknown),
                           counts_in(objects, (*found)[1]), counts_in(objects, (*found)[2])},
                .device = "meta"};
}

/// The integers of a quantised tensor. Its fifth argument holds its scales and zero points.
inline std::optional<tensor> as_quantised_tensor(const pickle::document& objects,
                                                 const pickle::object& candidate) {
  const auto* found = arguments_to(objects, candidate, "_rebuild_qtensor", 5);
  auto read = found ? as_storage(objects, objects[(*found)[0]]) : std::nullopt;
  if (!read) return std::nullopt;
  read->layout = {read->layout.dtype, counts_in(objects, (*found)[2]),
                  counts_in(objects, (*found)[3]), count_in(objects[(*found)[1]])};
  return read;
}

}  // namespace fxgraph::torch_save
