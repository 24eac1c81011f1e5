#pragma once

#include <array>
#include <optional>
#include <string_view>

#include <fxgraph/formats/torch_save/tensor.hpp>

// The tensors that a checkpoint may hold beside plain ones. Each function throws `input_error`.

namespace fxgraph::torch_save {

/// A tensor of the meta device, which has a shape and no storage.
inline std::optional<tensor> as_meta_tensor(const pickle::document& objects,
                                            const pickle::object& candidate) {
  const auto* found = arguments_to(objects, candidate, "_rebuild_meta_tensor_no_storage", 3);
  if (found == nullptr) return std::nullopt;
  return tensor{
      .layout = tensor_layout{dtype_named(objects[(*found)[0]].text).value_or(dtype::unknown),
                              counts_in(objects, (*found)[1]), counts_in(objects, (*found)[2])},
      .device = "meta",
      .identity = candidate.arguments};
}

/// The integers of a quantised tensor. Its fifth argument holds its scales and zero points.
inline std::optional<tensor> as_quantised_tensor(const pickle::document& objects,
                                                 const pickle::object& candidate) {
  return as_view(objects, arguments_to(objects, candidate, "_rebuild_qtensor", 5));
}

/// An early tensor, which is made empty and then given its storage and layout as its state.
inline std::optional<tensor> as_restored_tensor(const pickle::document& objects,
                                                const pickle::object& candidate) {
  const pickle::object& type = objects[candidate.callee];
  const auto& state = objects[candidate.state].items;
  const bool is_tensor =
      (type.module == "torch" || type.module == "torch.cuda") && type.text.ends_with("Tensor");
  return as_view(objects, is_tensor && state.size() == 4 ? &state : nullptr);
}

/// The tensor inside an early parameter, which is pickled as a call of its class.
inline std::optional<pickle::object_id> data_of_parameter(const pickle::document& objects,
                                                          const pickle::object& candidate) {
  const pickle::object& type = objects[candidate.callee];
  if (type.module != "torch.nn.parameter" || type.text != "Parameter") return std::nullopt;
  const auto& state = objects[candidate.state].items;  // data, gradient, hooks and two flags
  const auto& parts = state.size() == 5 ? state : objects[candidate.arguments].items;
  return parts.empty() ? std::nullopt : std::optional(parts[0]);
}

/// The dtype of NumPy's "f4" and its like.
inline dtype dtype_of_numpy(std::string_view code) {
  if (code == "b1") return dtype::boolean;
  constexpr std::array<std::string_view, 4> kinds{"int", "uint", "float", "complex"};
  for (const std::string_view kind : kinds) {
    for (const unsigned bytes : {1U, 2U, 4U, 8U, 16U}) {
      if (code != detail::concat(kind.substr(0, 1), bytes)) continue;
      return dtype_named(detail::concat(kind, bytes * 8)).value_or(dtype::unknown);
    }
  }
  return dtype::unknown;
}

/// A NumPy array, whose elements are in the pickle itself. Those stand in place of a storage's key.
inline std::optional<tensor> as_numpy_array(const pickle::document& objects,
                                            const pickle::object& candidate) {
  const pickle::object& callee = objects[candidate.callee];
  const auto& state = objects[candidate.state].items;      // version, shape, dtype, order, data
  const auto& given = objects[candidate.arguments].items;  // From protocol 5: data, dtype, shape
  const bool has_state = callee.text == "_reconstruct" && state.size() == 5;
  if (!callee.module.starts_with("numpy.")) return std::nullopt;
  if (!has_state && (callee.text != "_frombuffer" || given.size() < 3)) return std::nullopt;
  const auto text_in = [&](pickle::object_id id) {  // Protocol 2 wraps bytes in a call too.
    const auto& arguments = objects[objects[id].arguments].items;
    return objects[arguments.empty() ? id : arguments[0]].text;
  };
  return tensor{.layout = tensor_layout{dtype_of_numpy(text_in(has_state ? state[2] : given[1])),
                                        counts_in(objects, has_state ? state[1] : given[2])},
                .storage_key = text_in(has_state ? state[4] : given[0]),
                .device = "numpy"};
}

}  // namespace fxgraph::torch_save
