#pragma once

#include <optional>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include <fxgraph/core/shape.hpp>

namespace fxgraph {

/// The JSON that fxgraph writes. Fields keep their order.
using json = nlohmann::ordered_json;

/// A document as indented text with a final newline. Bytes that are not UTF-8 become U+FFFD, and
/// all else outside ASCII is escaped, so that no name can send a terminal a control code.
inline std::string json_text(const json& document, int indent = 1) {
  return document.dump(indent, ' ', true, json::error_handler_t::replace) + "\n";
}

/// An optional value as JSON, where unknown is null.
template <class T>
json json_or_null(const std::optional<T>& known) {
  return known ? json(*known) : json();
}

/// The JSON list of `convert(item)` for each item.
template <class Item>
json json_list(const std::vector<Item>& items, auto convert) {
  json list = json::array();
  for (const Item& item : items) list.push_back(convert(item));
  return list;
}

/// A dtype's name as JSON, or null if it is unknown.
inline json dtype_json(dtype type) { return type == dtype::unknown ? json() : json(name_of(type)); }

/// A shape as a JSON list of sizes, in which a symbolic dimension has the size that was assumed.
inline json shape_json(const std::optional<shape>& dims) {
  if (!dims) return {};
  json sizes = json::array();
  for (const dim& d : *dims) sizes.push_back(json_or_null(d.size));
  return sizes;
}

}  // namespace fxgraph
