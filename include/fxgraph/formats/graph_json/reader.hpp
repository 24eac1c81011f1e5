#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <fxgraph/config/json_document.hpp>
#include <fxgraph/core/builder.hpp>
#include <fxgraph/core/names.hpp>
#include <fxgraph/formats/model.hpp>

namespace fxgraph {
namespace detail {

class graph_json_reader {
 public:
  explicit graph_json_reader(const read_options& options) : dims_(&options.dims) {}

  graph read(json_view root) {
    if (!root.is(json_kind::object) || !root.find("fxgraph")) {
      throw input_error("this JSON is not a graph: it has no field \"fxgraph\"");
    }
    if (root["fxgraph"].integer() != 1) root["fxgraph"].fail("only version 1 is known");
    const auto values = root["values"].items();
    const auto nodes = root["nodes"].items();
    values_.reserve(static_cast<std::size_t>(std::ranges::distance(values)));
    builder_.draft().values.reserve(static_cast<std::size_t>(std::ranges::distance(values)));
    builder_.draft().nodes.reserve(static_cast<std::size_t>(std::ranges::distance(nodes)));
    for (const json_view fields : values) read_value(fields);
    for (const json_view fields : nodes) read_node(fields);
    if (has_order_rules_) read_order_rules(nodes);
    for (const json_view name : root["outputs"].items())
      builder_.output(id_of(values_, name, "value"));
    return builder_.build();
  }

 private:
  using id_table = std::unordered_map<std::string_view, std::uint32_t>;

  static std::uint32_t id_of(const id_table& ids, json_view name, const char* kind) {
    if (const auto found = ids.find(name.string()); found != ids.end()) return found->second;
    std::vector<std::string_view> known;  // Sorted, so that the suggestion does not vary.
    for (const auto& entry : ids) known.push_back(entry.first);
    std::ranges::sort(known);
    name_suggester nearest(name.string().substr(0, 200));
    for (const auto candidate : known) nearest.consider(candidate);
    name.fail("no ", kind, " is called '", name.string(), "'", nearest.hint());
  }

  static std::string optional_text(json_view fields, std::string_view name) {
    const auto field = fields.find(name);
    return std::string(field ? field->string() : "");
  }

  /// A number for each distinct label, be it text or a number. An empty label is none.
  static std::optional<std::size_t> number_of(std::unordered_map<std::string, std::size_t>& numbers,
                                              std::optional<json_view> label) {
    if (!label) return std::nullopt;
    const auto text = label->is(json_kind::string) ? std::string(label->string()) : label->text();
    if (text.empty()) return std::nullopt;
    return numbers.try_emplace(text, numbers.size()).first->second;
  }

  static value_kind read_kind(json_view kind) {
    const std::string name = lower_case(kind.string());
    if (name == "input") return value_kind::input;
    if (name == "weight") return value_kind::weight;
    if (name.empty() || name == "activation") return value_kind::activation;
    kind.fail(R"(expected "input" or "weight", found )", kind.text());
  }

  static dtype read_dtype(json_view type) {
    if (const auto known = dtype_named(lower_case(type.string()))) return *known;
    type.fail("'", type.string(),
              "' is not a dtype; write it as torch does, such as float32, bfloat16, int8 or bool");
  }

  dim read_dim(json_view size) const {
    if (size.is(json_kind::string)) {
      const std::string_view name = size.string();
      if (name.find_first_not_of("0123456789") == std::string_view::npos) return {size.bytes()};
      const auto given = dims_->find(name);
      return {std::string(name),
              given == dims_->end() ? std::nullopt : std::optional(given->second)};
    }
    return size.is(json_kind::null) ? dim() : dim(size.integer());
  }

  void read_value(json_view fields) {
    const std::string_view name = fields["name"].string();
    value read{.name = std::string(name), .module = optional_text(fields, "module")};
    if (const auto bytes = fields.find("bytes")) read.bytes = bytes->bytes();
    if (const auto kind = fields.find("kind")) read.kind = read_kind(*kind);
    if (const auto type = fields.find("dtype")) read.dtype = read_dtype(*type);
    if (const auto crosses = fields.find("may_cross")) read.may_cross = crosses->boolean();
    if (const auto sizes = fields.find("shape")) {
      read.shape.emplace();
      for (const json_view size : sizes->items()) read.shape->push_back(read_dim(size));
    }
    if (const auto id = number_of(storages_, fields.find("storage"))) read.storage = {*id};
    if (!values_.emplace(name, builder_.add_value(std::move(read))).second) {
      fields.fail("two values are called '", name, "'");
    }
  }

  void read_node(json_view fields) {
    node read{.name = std::string(fields["name"].string()),
              .op = optional_text(fields, "op"),
              .module = optional_text(fields, "module")};
    for (const json_view name : fields["inputs"].items()) {
      read.inputs.push_back(id_of(values_, name, "value"));
    }
    for (const json_view name : fields["outputs"].items()) {
      read.outputs.push_back(id_of(values_, name, "value"));
    }
    if (const auto pure = fields.find("pure")) read.pure = pure->boolean();
    read.group = number_of(groups_, fields.find("group"));
    has_order_rules_ = has_order_rules_ || fields.find("after");
    builder_.add_node(std::move(read));
  }

  void read_order_rules(json_view::range nodes) {
    id_table ids;
    for (const json_view fields : nodes) {
      if (ids.emplace(fields["name"].string(), static_cast<node_id>(ids.size())).second) continue;
      fields.fail("two nodes are called '", fields["name"].string(),
                  "', so \"after\" is ambiguous");
    }
    auto node = builder_.draft().nodes.begin();
    for (const json_view fields : nodes) {
      for (const json_view name : fields.items_of("after")) {
        node->after.push_back(id_of(ids, name, "node"));
      }
      ++node;
    }
  }

  const decltype(read_options::dims)* dims_;
  graph_builder builder_;
  id_table values_;
  std::unordered_map<std::string, std::size_t> storages_;
  std::unordered_map<std::string, std::size_t> groups_;
  bool has_order_rules_ = false;
};

}  // namespace detail

/// Reads fxgraph's own JSON form of a graph. Throws `input_error` with the place. Linear.
inline graph read_graph_json(std::string_view text, const read_options& options = {}) {
  return detail::graph_json_reader(options).read(json_document(text, json_keys::any_case).root());
}

}  // namespace fxgraph
