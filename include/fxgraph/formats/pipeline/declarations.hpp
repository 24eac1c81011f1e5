#pragma once

#include <algorithm>
#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>

#include <fxgraph/config/json.hpp>
#include <fxgraph/core/names.hpp>
#include <fxgraph/formats/model.hpp>
#include <fxgraph/formats/pipeline/typed_values.hpp>
#include <fxgraph/split/options.hpp>

// The parts of a pipeline file that declare a model or a tensor.

namespace fxgraph::detail {

/// Returns `work()`. What it throws gets the path to `entry` in front.
decltype(auto) at(json_view entry, auto work) {
  try {
    return work();
  } catch (const constraint_error& cause) {
    throw constraint_error(entry.path(), ": ", cause.what());
  } catch (const error& cause) {
    entry.fail(cause.what());
  }
}

inline bool is_one_of(json_view field, std::initializer_list<std::string_view> names) {
  return std::ranges::contains(names, lower_case(field.key()));
}

/// A mistyped field would otherwise change the plan in silence.
inline void allow_fields(json_view entry, std::initializer_list<std::string_view> names) {
  for (const json_view field : entry.members()) {
    if (is_one_of(field, names)) continue;
    entry.fail("'", field.key(), "' is not a field here; there are: ", joined(names));
  }
}

/// The fields of an input that fxgraph only carries, as JSON text.
inline std::string own_fields(json_view entry) {
  json fields = json::object();
  for (const json_view field : entry.members()) {
    if (is_one_of(field, {"dtype", "shape", "kind", "example"})) continue;
    if (is_one_of(field, {"tensor", "name", "path", "next", "value", "symbols"})) {
      field.fail("a plan uses this field itself");
    }
    fields[std::string(field.key())] = json::parse(field.text(), nullptr, true, true);
  }
  return fields.empty() ? "" : fields.dump();
}

inline port declared_type(json_view entry) {
  port tensor;
  if (const auto type = entry.find("dtype")) {
    const auto known = dtype_named(lower_case(type->string()));
    if (!known) type->fail("'", type->string(), "' is not a dtype such as float32, int64 or bool");
    tensor.dtype = *known;
  }
  if (const auto sizes = entry.find("shape")) {
    tensor.shape.emplace();
    for (const json_view size : sizes->items()) tensor.shape->emplace_back(size.count());
  }
  at(entry, [&] { return bytes_of(tensor); });  // It may overflow.
  return tensor;
}

/// The name of a file of raw elements, or the numbers themselves.
inline byte_source declared_elements(json_view given, const port& tensor,
                                     const std::filesystem::path& folder, byte_count& typed_bytes) {
  if (!given.is(json_kind::string)) return typed_elements(given, tensor, typed_bytes);
  return at(given, [&] { return byte_source::open(folder / given.string()); });
}

struct model_entry {
  std::filesystem::path file{};
  std::string method{};
  read_options reading{};
  split_options splitting{};
};

inline model_entry declared_model(json_view entry, const std::filesystem::path& folder) {
  if (entry.is(json_kind::string)) return {folder / entry.string()};
  allow_fields(entry, {"file", "method", "dims", "budget", "shards", "keep", "cut_after"});
  model_entry wanted{folder / entry["file"].string()};
  if (const auto name = entry.find("method")) wanted.method = name->string();
  for (const json_view size : entry.members_of("dims")) {
    wanted.reading.dims[std::string(size.key())] = size.count();
  }
  split_options& options = wanted.splitting;
  if (const auto budget = entry.find("budget")) options.budgets = {budget->bytes()};
  if (const auto shards = entry.find("shards")) options.shards = shards->count();
  for (const json_view path : entry.items_of("keep")) options.keep.emplace_back(path.string());
  for (const json_view name : entry.items_of("cut_after")) {
    options.cut_after.emplace_back(name.string());
  }
  return wanted;
}

}  // namespace fxgraph::detail
