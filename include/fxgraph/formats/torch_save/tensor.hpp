#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/core/shape.hpp>
#include <fxgraph/formats/torch_save/pickle.hpp>

namespace fxgraph::torch_save {

/// A stored tensor with more dimensions is refused.
inline constexpr std::size_t max_rank = 64;

/// How a tensor's elements lie in its storage. Strides and the offset count elements.
struct tensor_layout {
  fxgraph::dtype dtype = fxgraph::dtype::unknown;
  std::vector<std::uint64_t> sizes{};
  std::vector<std::uint64_t> strides{};
  std::uint64_t offset = 0;

  shape dims() const { return {sizes.begin(), sizes.end()}; }
  byte_count offset_bytes() const { return tensor_bytes(dtype, {dim(offset)}).value_or(0); }

  /// The least size of a storage that holds it; zero if the dtype is unknown.
  byte_count extent() const {
    if (sizes.size() != strides.size()) throw input_error("its sizes and strides differ in number");
    if (std::ranges::contains(sizes, 0U)) return 0;
    std::uint64_t elements = checked_sum(offset, 1);
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      elements = checked_sum(elements, checked_product(sizes[i] - 1, strides[i]));
    }
    return tensor_bytes(dtype, {dim(elements)}).value_or(0);
  }
};

/// A plain, dense tensor in a pickle. It views the pickle's bytes.
struct tensor {
  tensor_layout layout{};
  std::string_view storage_key{};  ///< Its bytes are the entry "data/KEY".
  std::string_view device{};
  bool is_parameter = false;
  bool requires_grad = false;
  pickle::object_id identity = 0;  ///< Of a meta tensor, which has no storage to show a tie.
};

/// The dtype of "FloatStorage" and its like.
inline dtype dtype_of_storage(std::string_view name) {
  using enum dtype;
  static constexpr std::array<std::pair<std::string_view, dtype>, 17> classes{{
      // clang-format off
      {"Float", float32}, {"Double", float64}, {"Half", float16}, {"BFloat16", bfloat16},
      {"Long", int64}, {"Int", int32}, {"Short", int16}, {"Char", int8}, {"Byte", uint8},
      {"Bool", boolean}, {"ComplexFloat", complex64}, {"ComplexDouble", complex128},
      {"QInt8", qint8}, {"QInt32", qint32}, {"QUInt8", quint8}, {"QUInt4x2", quint4x2},
      {"QUInt2x4", quint2x4},
      // clang-format on
  }};
  for (const auto& [prefix, type] : classes) {
    if (name.starts_with(prefix) && name.substr(prefix.size()) == "Storage") return type;
  }
  return unknown;
}

/// An integer that is not negative. Throws `input_error` for anything else.
inline std::uint64_t count_in(const pickle::object& number) {
  if (number.kind == pickle::kind::integer && number.number >= 0) {
    return static_cast<std::uint64_t>(number.number);
  }
  throw input_error("a tensor's size, stride or offset is not a count");
}

/// Sizes or strides, as a tuple or a `torch.Size`. Throws `input_error`.
inline std::vector<std::uint64_t> counts_in(const pickle::document& objects,
                                            pickle::object_id list) {
  const pickle::object& callee = objects[objects[list].callee];
  const auto& arguments = objects[objects[list].arguments].items;
  if (callee.module == "torch" && callee.text == "Size" && !arguments.empty()) list = arguments[0];
  if (objects[list].kind != pickle::kind::sequence) {
    throw input_error("a tensor's sizes or strides are not a tuple");
  }
  if (objects[list].items.size() > max_rank) throw input_error("a tensor has over 64 dimensions");
  std::vector<std::uint64_t> counts;
  for (const auto id : objects[list].items) counts.push_back(count_in(objects[id]));
  return counts;
}

/// The arguments, if `call` is to this function of torch's and has at least `least` of them.
inline const std::vector<pickle::object_id>* arguments_to(const pickle::document& objects,
                                                          const pickle::object& call,
                                                          std::string_view function,
                                                          std::size_t least) {
  const pickle::object& callee = objects[call.callee];
  const auto& arguments = objects[call.arguments].items;
  const bool matches = call.kind == pickle::kind::call && callee.module == "torch._utils" &&
                       callee.text == function && arguments.size() >= least;
  return matches ? &arguments : nullptr;
}

/// A storage's key or device. A pickle can repeat a text at no cost, so a long one throws
/// `input_error`.
inline std::string_view label_in(const pickle::object& text) {
  if (text.text.size() > 200) throw input_error("a storage's key or device is over 200 bytes long");
  return text.text;
}

/// A storage, as a flat tensor of all its elements. Throws `input_error`.
inline std::optional<tensor> as_storage(const pickle::document& objects,
                                        const pickle::object& candidate) {
  const auto& id = objects[candidate.arguments].items;  // "storage", class, key, device, count
  if (candidate.kind != pickle::kind::persistent || id.size() < 5) return std::nullopt;
  if (objects[id[0]].text != "storage") return std::nullopt;
  const std::string_view kind = objects[id[1]].text;
  const dtype type = kind == "UntypedStorage" ? dtype::uint8 : dtype_of_storage(kind);
  tensor_layout layout{type, {count_in(objects[id[4]])}, {1}};
  if (id.size() > 5 && objects[id[5]].items.size() == 3) {
    const auto& part = objects[id[5]].items;  // Early storages could be views: key, offset, count
    layout = {type, {count_in(objects[part[2]])}, {1}, count_in(objects[part[1]])};
  }
  return tensor{.layout = std::move(layout),
                .storage_key = label_in(objects[id[2]]),
                .device = label_in(objects[id[3]])};
}

/// The tensor that four or more arguments describe: a storage, an offset, sizes and strides.
inline std::optional<tensor> as_view(const pickle::document& objects,
                                     const std::vector<pickle::object_id>* arguments) {
  auto view = arguments ? as_storage(objects, objects[(*arguments)[0]]) : std::nullopt;
  if (!view) return std::nullopt;
  view->layout = {view->layout.dtype, counts_in(objects, (*arguments)[2]),
                  counts_in(objects, (*arguments)[3]),
                  checked_sum(view->layout.offset, count_in(objects[(*arguments)[1]]))};
  return view;
}

/// The tensor that a call rebuilds, if it is a plain one and nothing more. Throws `input_error`.
inline std::optional<tensor> as_bare_tensor(const pickle::document& objects,
                                            const pickle::object& candidate) {
  const auto* typed = arguments_to(objects, candidate, "_rebuild_tensor_v3", 7);
  const auto* found = typed ? typed : arguments_to(objects, candidate, "_rebuild_tensor_v2", 5);
  if (found == nullptr) {  // As before torch 0.4.
    return as_view(objects, arguments_to(objects, candidate, "_rebuild_tensor", 4));
  }
  auto read = as_view(objects, found);
  if (!read) return std::nullopt;
  if (typed) read->layout.dtype = dtype_named(objects[(*typed)[6]].text).value_or(dtype::unknown);
  read->requires_grad = objects[(*found)[4]].number != 0;
  return read;
}

/// Whether it is a tensor with attributes: (function, class, arguments, attributes).
inline bool has_attributes(const pickle::document& objects, const pickle::object& call) {
  const pickle::object& callee = objects[call.callee];
  const auto& arguments = objects[call.arguments].items;
  return (callee.module == "torch._tensor" || callee.module == "torch.tensor") &&
         (callee.text == "_rebuild_from_type_v2" || callee.text == "_rebuild_from_type") &&
         arguments.size() == 4 && objects[arguments[0]].module == "torch._utils";
}

/// The call that rebuilds the tensor itself.
inline pickle::object without_attributes(const pickle::document& objects,
                                         const pickle::object& call) {
  const auto& arguments = objects[call.arguments].items;
  return {.kind = pickle::kind::call, .callee = arguments[0], .arguments = arguments[2]};
}

/// The tensor or parameter that an object stands for, if it is a plain one. Throws `input_error`.
inline std::optional<tensor> as_tensor(const pickle::document& objects,
                                       const pickle::object& candidate) {
  for (const char* function : {"_rebuild_parameter", "_rebuild_parameter_with_state"}) {
    const auto* arguments = arguments_to(objects, candidate, function, 2);
    if (arguments == nullptr) continue;
    auto found = as_bare_tensor(objects, objects[(*arguments)[0]]);
    if (!found) return std::nullopt;
    found->is_parameter = true;
    found->requires_grad = objects[(*arguments)[1]].number != 0;
    return found;
  }
  return as_bare_tensor(objects, has_attributes(objects, candidate)
                                     ? without_attributes(objects, candidate)
                                     : candidate);
}

}  // namespace fxgraph::torch_save
