#pragma once

#include <charconv>
#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <fxgraph/config/json_document.hpp>
#include <fxgraph/plan/check_plan.hpp>

namespace fxgraph {
namespace detail {

class plan_reader {
 public:
  plan read(json_view root) {
    if (!root.is(json_kind::object) || !root.find("fxgraph_plan")) {
      throw input_error("this JSON is not a plan: it has no field \"fxgraph_plan\"");
    }
    if (root["fxgraph_plan"].integer() != 1) root["fxgraph_plan"].fail("only version 1 is known");
    plan steps{.budget = size_of(root, "budget"),
               .traffic_bytes = size_of(root, "traffic_bytes"),
               .unknown_crossings = is_set(root, "traffic_partial") ? 1U : 0U,
               .duplicated_bytes = size_of(root, "duplicated_bytes"),
               .least_shards = size_of(root, "least_shards")};
    if (const auto proved = root.find("optimal")) steps.optimal = read_optimality(*proved);
    for (const json_view symbol : root.members_of("dims")) {
      steps.dims.emplace_back(std::string(symbol.key()), read_dim(symbol).size);
    }
    for (const json_view file : root.items_of("files")) steps.files.emplace_back(file.string());
    for (const json_view item : root["externals"].items()) {
      steps.externals.push_back(read_external(item));
    }
    for (const json_view item : root["shards"].items()) steps.shards.push_back(read_shard(item));
    for (const json_view item : root["actions"].items()) steps.actions.push_back(read_action(item));
    for (const json_view item : root["outputs"].items()) steps.outputs.push_back(read_use(item));
    steps.tensor_count = tensor_count_;
    return steps;
  }

 private:
  static std::string text_of(json_view fields, std::string_view name, const char* absent = "") {
    const auto field = fields.find(name);
    return std::string(field ? field->string() : absent);
  }

  static bool is_set(json_view fields, std::string_view name) {
    const auto field = fields.find(name);
    return field && field->boolean();
  }

  static byte_count size_of(json_view fields, std::string_view name) {
    const auto field = fields.find(name);
    return field ? field->bytes() : 0;
  }

  /// Without the comments that the source may have. The parser has bounded the depth.
  static std::string plain_text(json_view value) {
    const bool is_list = value.is(json_kind::array);
    if (!is_list && !value.is(json_kind::object)) return value.text();
    std::string text;
    for (const json_view part : is_list ? value.items() : value.members()) {
      text += concat(text.empty() ? "" : ",", is_list ? plain_text(part) : member_text(part));
    }
    return concat(is_list ? "[" : "{", text, is_list ? "]" : "}");
  }

  static std::string member_text(json_view member) {
    return concat(nlohmann::json(member.key()).dump(), ":", plain_text(member));
  }

  static optimality read_optimality(json_view name) {
    using enum optimality;
    for (const optimality proved : {unproven, this_order, all_orders}) {
      if (name_of(proved) == name.string()) return proved;
    }
    name.fail(R"(expected "all orders", "this order" or "unproven", found )", name.text());
  }

  static dim read_dim(json_view size) { return size.is(json_kind::null) ? dim() : size.count(); }

  static shape read_shape(json_view fields) {
    shape dims;
    for (const json_view size : fields["shape"].items()) dims.push_back(read_dim(size));
    std::size_t axis = 0;
    for (const json_view symbol : fields.items_of("symbols")) {
      if (axis == dims.size()) symbol.fail("there are more symbols than dimensions");
      if (!symbol.is(json_kind::null)) dims[axis].symbol = symbol.string();
      ++axis;
    }
    return dims;
  }

  tensor_id read_tensor(json_view key) {
    const std::string_view text = key.string();
    tensor_id id = no_id;
    if (!text.empty()) std::from_chars(text.data() + 1, text.data() + text.size(), id);
    if (id >= max_count || text != concat("t", id)) {
      key.fail(R"(expected a tensor such as "t3", found )", key.text().substr(0, 40));
    }
    if (id >= tensor_count_) tensor_count_ = id + 1;
    return id;
  }

  /// A port that makes a tensor states its type.
  port read_source(json_view fields) {
    port made{.name = text_of(fields, "name"), .tensor = read_tensor(fields["tensor"])};
    if (const auto type = fields.find("dtype")) {
      const auto known = dtype_named(type->string());
      if (!known) type->fail("'", type->string(), "' is not a dtype");
      made.dtype = *known;
    }
    if (fields.find("shape")) made.shape = read_shape(fields);
    sources_.emplace(made.tensor, made);
    return made;
  }

  /// A port that reads a tensor takes the type from where it was made.
  port read_use(json_view fields) {
    const tensor_id tensor = read_tensor(fields["tensor"]);
    const auto source = sources_.find(tensor);
    port used = source == sources_.end() ? port{.tensor = tensor} : source->second;
    used.name = text_of(fields, "name");
    return used;
  }

  external read_external(json_view fields) {
    external given{.tensor = read_source(fields), .kind = std::string(fields["kind"].string())};
    if (is_stored(given)) given.path = fields["path"].string();
    if (given.kind == "state") given.next = read_tensor(fields["next"]);
    std::string own;
    for (const json_view member : fields.members()) {
      const std::string_view key = member.key();
      const bool is_read = key == "tensor" || key == "kind" || key == "name" || key == "dtype" ||
                           key == "shape" || key == "symbols" ||
                           (key == "path" && is_stored(given)) ||
                           (key == "next" && given.kind == "state");
      if (key == "value" && (given.kind == "input" || given.kind == "literal")) {
        given.literal = plain_text(member);
      } else if (!is_read) {
        own += concat(own.empty() ? "" : ",", member_text(member));
      }
    }
    if (!own.empty()) given.fields = concat("{", own, "}");
    return given;
  }

  static plan_shard read_shard(json_view fields) {
    plan_shard part{.model = std::string(fields["model"].string()),
                    .weight_bytes = size_of(fields, "weight_bytes"),
                    .budget = size_of(fields, "budget"),
                    .oversized = is_set(fields, "oversized")};
    if (!fields.find("weight_bytes")) fields.fail("expected a field 'weight_bytes'");
    part.peak_activations.bytes = size_of(fields, "peak_activation_bytes");
    const bool is_partial =
        !fields.find("peak_activation_bytes") || is_set(fields, "peak_activation_partial");
    part.peak_activations.unknown = is_partial ? 1 : 0;
    for (const json_view name : fields.items_of("nodes")) part.nodes.emplace_back(name.string());
    return part;
  }

  action read_action(json_view fields) {
    action step{.model = std::string(fields["model"].string()),
                .phase = text_of(fields, "phase", "main"),
                .step = size_of(fields, "step"),
                .signature = text_of(fields, "signature")};
    for (const json_view item : fields["inputs"].items()) step.inputs.push_back(read_use(item));
    for (const json_view item : fields["outputs"].items()) {
      step.outputs.push_back(read_source(item));
    }
    for (const json_view key : fields.items_of("release")) step.release.push_back(read_tensor(key));
    for (const json_view largest : fields.items_of("cpuMaxAbsErrors")) {
      step.max_abs_errors.push_back(largest.real());
    }
    return step;
  }

  std::unordered_map<tensor_id, port> sources_;
  tensor_id tensor_count_ = 0;
};

}  // namespace detail

/// The plan in the text of a `plan.json`, checked by `check_plan`. A count of unknown sizes, which
/// the file holds only as a flag, comes back as 1. Throws `input_error` with the place. Linear.
inline plan read_plan_json(std::string_view text) {
  plan steps = detail::plan_reader().read(json_document(text).root());
  check_plan(steps);
  return steps;
}

}  // namespace fxgraph
