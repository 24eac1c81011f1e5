#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <fxgraph/config/json_document.hpp>
#include <fxgraph/core/dtype.hpp>
#include <fxgraph/formats/notes.hpp>

// The small conventions of torch's serialised programs, which differ a little between versions.

namespace fxgraph::pt2 {

/// The schema's ScalarType.
inline constexpr std::array<std::pair<std::int64_t, dtype>, 24> dtype_codes{{
    // clang-format off
    {1, dtype::uint8}, {2, dtype::int8}, {3, dtype::int16}, {4, dtype::int32}, {5, dtype::int64},
    {6, dtype::float16}, {7, dtype::float32}, {8, dtype::float64}, {9, dtype::complex32},
    {10, dtype::complex64}, {11, dtype::complex128}, {12, dtype::boolean}, {13, dtype::bfloat16},
    {28, dtype::uint16}, {29, dtype::float8_e4m3fn}, {30, dtype::float8_e5m2},
    {31, dtype::float8_e4m3fnuz}, {32, dtype::float8_e5m2fnuz}, {33, dtype::float8_e8m0fnu},
    {34, dtype::uint32}, {35, dtype::uint64},
    // ExecuTorch's fork of the schema has codes of its own, which torch leaves unused.
    {14, dtype::uint16}, {15, dtype::float8_e5m2}, {16, dtype::float8_e4m3fn},
    // clang-format on
}};

/// The dtype of a ScalarType; `unknown` if it has none.
inline dtype dtype_of_code(std::int64_t code) {
  const auto* found =
      std::ranges::find(dtype_codes, code, [](const auto& row) { return row.first; });
  return found == dtype_codes.end() ? dtype::unknown : found->second;
}

/// The ScalarType that torch has for a dtype, if any.
inline std::optional<std::int64_t> code_of_dtype(dtype type) {
  const auto* found =
      std::ranges::find(dtype_codes, type, [](const auto& row) { return row.second; });
  return found == dtype_codes.end() ? std::nullopt : std::optional(found->first);
}

/// A union is an object with one field that is not null. Returns that field; its key is the choice.
inline json_view alternative(json_view choice) {
  for (const json_view field : choice.members()) {
    if (!field.is(json_kind::null)) return field;
  }
  choice.fail("expected one alternative of a union");
}

/// The value that a SymExpr had when the model was exported, if that is recorded.
inline std::optional<json_view> hint_of(json_view expression) {
  const auto hint = expression.find("hint");
  return hint && hint->is(json_kind::object) ? alternative(*hint) : hint;
}

/// A SymInt as it was when the model was exported, if that is recorded.
inline std::optional<std::uint64_t> exported_size(json_view size) {
  const json_view chosen = alternative(size);
  if (chosen.key() != "as_expr") return chosen.count();
  const auto hint = hint_of(chosen);
  return hint ? std::optional(hint->count()) : std::nullopt;
}

/// The Layout of a dense tensor, and the two values of ArgumentKind.
inline constexpr int strided_layout = 7;
inline constexpr int by_position = 1;
inline constexpr int by_keyword = 2;

/// Whether a tensor's strides are certainly those that a plain copy of it would have.
inline bool is_contiguous(json_view meta) {
  const auto strides = meta["strides"].items();
  auto stride = strides.begin();
  std::optional<std::uint64_t> outer;  // The last stride that matters.
  for (const json_view size : meta["sizes"].items()) {
    if (stride == strides.end()) return false;
    const auto count = exported_size(size);
    const auto step = exported_size(*stride++);
    if (!count || !step) return false;
    if (*count == 1) continue;
    if (outer && *outer != *count * *step) return false;
    outer = step;
  }
  return outer.value_or(1) == 1;
}

/// Calls `visit` with the name of each value that an argument refers to, as a `json_view`. Nested
/// graphs have names of their own, and are not entered.
template <class Visit>
void for_each_name(json_view argument, const Visit& visit) {
  if (argument.is(json_kind::array)) {
    for (const json_view item : argument.items()) for_each_name(item, visit);
  } else if (argument.is(json_kind::object)) {
    for (const json_view field : argument.members()) {
      if (field.is(json_kind::string)) {
        if (field.key() == "name" || field.key() == "as_name") visit(field);
      } else if (field.key() == "as_string_to_argument" && field.is(json_kind::object)) {
        for (const json_view entry : field.members()) for_each_name(entry, visit);
      } else if (field.key() != "as_graph") {
        for_each_name(field, visit);
      }
    }
  }
}

/// Whether an argument is a list of unions, in which values and literals may mix: [batch, 2].
inline bool is_union_list(json_view chosen) {
  return chosen.key() == "as_optional_tensors" ||
         (chosen.key().starts_with("as_sym_") && chosen.is(json_kind::array));
}

/// The JSON text of one item of such a list. A value goes by its name.
inline std::string item_text(json_view item) {
  const json_view chosen = alternative(item);
  if (chosen.key() == "as_none") return "null";
  return chosen.is(json_kind::object) ? chosen["name"].text() : chosen.text();
}

/// Whether an argument holds literals beside the `named` values that it refers to.
inline bool has_literals(json_view argument, std::size_t named) {
  const json_view chosen = alternative(argument);
  return named == 0 ||
         (is_union_list(chosen) && std::cmp_greater(std::ranges::distance(chosen.items()), named));
}

/// The JSON text of an argument that is a literal, or holds some.
inline std::string literal_text(json_view argument) {
  const json_view chosen = alternative(argument);
  const auto quoted = [](std::string_view name) { return detail::concat("\"", name, "\""); };
  const auto enumerator = [&](std::initializer_list<std::string_view> names) {
    const std::uint64_t index = chosen.count() - 1;
    return index < names.size() ? quoted(names.begin()[index]) : chosen.text();
  };
  if (chosen.key() == "as_none") return "null";
  if (chosen.key() == "as_scalar_type") return quoted(name_of(dtype_of_code(chosen.integer())));
  if (chosen.key() == "as_memory_format") {
    return enumerator(
        {"contiguous_format", "channels_last", "channels_last_3d", "preserve_format"});
  }
  if (chosen.key() == "as_layout") {
    return enumerator({"sparse_coo", "sparse_csr", "sparse_csc", "sparse_bsr", "sparse_bsc",
                       "mkldnn", "strided"});
  }
  if (!is_union_list(chosen)) return chosen.text();
  std::string items;
  for (const json_view item : chosen.items())
    items += (items.empty() ? "" : ", ") + item_text(item);
  return "[" + items + "]";
}

/// The path of the innermost module in an `nn_module_stack`: items "key,path,type" joined by ';'.
inline std::string_view innermost_module(std::string_view stack) {
  return parse_frame(stack.substr(stack.rfind(';') + 1)).path;
}

}  // namespace fxgraph::pt2
