#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <vector>

#include <fxgraph/formats/pt2/shard_symbols.hpp>
#include <fxgraph/formats/pt2/state.hpp>

namespace fxgraph::pt2 {

/// The items of a JSON list or object, gathered as text so that the source's can be copied.
class json_items {
 public:
  void add(std::string_view item) { text_.append(text_.empty() ? "" : ", ").append(item); }
  void add(std::string_view key, std::string_view item) {
    add(json(key).dump() + ": ");
    text_ += item;
  }
  std::string list() const { return "[" + text_ + "]"; }
  std::string object() const { return "{" + text_ + "}"; }

 private:
  std::string text_;
};

/// Composes the `model.json` of one shard. It takes its inputs by position and returns a tuple.
class shard_program {
 public:
  shard_program(const program& source, const graph& whole, const shard& part)
      : source_(&source), whole_(&whole), part_(part) {
    std::unordered_set<value_id> carried;
    std::unordered_set<node_id> write_backs;
    for (const carried_buffer& state : carried_buffers(source, whole, part)) {
      carried.insert(state.buffer);
      write_backs.insert(state.write_back);
      part_.inputs.push_back(state.buffer);
      part_.outputs.push_back(state.next);
    }
    std::erase_if(part_.weights, [&](value_id id) { return carried.contains(id); });
    std::erase_if(part_.nodes, [&](node_id id) { return write_backs.contains(id); });
  }

  /// The weights that the shard's own file holds.
  const std::vector<value_id>& stored_weights() const { return part_.weights; }

  /// The JSON. Call it once.
  std::string text() {
    const bool has_tokens = std::ranges::any_of(part_.nodes, [this](node_id id) {
      return whole_->nodes[id].op == "higher_order.with_effects";
    });
    if (has_tokens) add_tokens();
    add_weights();
    for (const value_id id : part_.inputs) {
      const std::string argument = argument_for(id);
      add_input(argument, wrap("user_input", wrap("arg", argument)));
      const auto& from = source_->origins[id];
      const bool is_received = whole_->values[id].kind == value_kind::activation;
      add_type(from, is_received);
      if (const size_carrier* carrier = carrier_of(id)) {
        nodes_.add(carrier->unpacking_node());
      } else if (is_received) {
        may_lose_strides_ |= !is_contiguous(*from.meta);
      }
    }
    for (const node_id id : part_.nodes) add_node(id);
    for (const value_id id : part_.outputs) {
      if (const size_carrier* carrier = carrier_of(id)) nodes_.add(carrier->packing_node());
      outputs_.add(argument_for(id));
      output_specs_.add(wrap("user_output", wrap("arg", argument_for(id))));
    }
    return program_text();
  }

 private:
  static std::string wrap(std::string_view key, std::string_view item) {
    return detail::concat("{\"", key, "\": ", item, "}");
  }

  const size_carrier* carrier_of(value_id id) const {
    const auto found = source_->carriers.find(id);
    return found == source_->carriers.end() ? nullptr : &found->second;
  }

  std::string argument_for(value_id id) const {
    if (const size_carrier* carrier = carrier_of(id)) return carrier->tensor().dump();
    const graph_reader::origin& from = source_->origins[id];
    const std::string name = json(from.name).dump();
    if (!from.table.starts_with("sym_")) return wrap("as_tensor", wrap("name", name));
    const auto type = from.table.substr(0, from.table.rfind('_'));
    return wrap(detail::concat("as_", type), wrap("as_name", name));
  }

  void add_input(std::string_view argument, std::string_view spec) {
    inputs_.add(argument);
    input_specs_.add(spec);
  }

  void add_type(const graph_reader::origin& from, bool is_received = false) {
    if (!from.meta) return;
    symbols_.note(*from.meta, is_received);
    types_.push_back(from);
  }

  /// Outputs that are not the user's come first: tokens, then mutations.
  void add_special_output(json_view spec) {
    outputs_.add(wrap("as_tensor", alternative(spec)["arg"].source()));
    output_specs_.add(spec.source());
  }

  void add_tokens() {
    const json_view types = source_->root()["graph_module"]["graph"]["tensor_values"];
    for (const auto& token : source_->token_inputs) {
      add_input(token.argument.source(), token.spec.source());
      const std::string_view name = alternative(token.spec)["arg"]["name"].string();
      add_type({name, types.find(name), "tensor_values"});
    }
    for (const json_view spec : source_->token_outputs) add_special_output(spec);
  }

  void add_weights() {
    std::vector<value_id> weights = part_.weights;
    std::ranges::sort(weights);  // The source's order: parameters, buffers, constants.
    for (const value_id id : weights) {
      const auto& weight = source_->weights.at(id);
      add_input(weight.argument.source(), weight.spec.source());
      add_type(source_->origins[id]);
    }
  }

  void add_node(node_id id) {
    const json_view fields = source_->nodes[id];
    if (source_->is_write_back(id)) return add_special_output(fields);
    const node& call = whole_->nodes[id];
    const bool needs_strides = call.op == "aten.view.default" ||
                               call.op == "aten._unsafe_view.default" ||
                               call.op == "aten.view_as.default";
    nodes_.add(may_lose_strides_ && needs_strides && !call.group ? as_reshape(fields)
                                                                 : fields.text());
    for (const value_id result : whole_->nodes[id].outputs) add_type(source_->origins[result]);
    if (call.family == op_family::size && !call.outputs.empty()) note_source(call);
  }

  /// A flag that is read from a tensor brings its own symbol.
  void note_source(const node& call) {
    const auto& flag = source_->origins[call.outputs[0]];
    const auto is_tensor = [this](value_id id) { return whole_->values[id].shape.has_value(); };
    if (flag.table == "sym_bool_values" && std::ranges::any_of(call.inputs, is_tensor))
      symbols_.note_given(*flag.meta);
  }

  /// A view fails if a runner has made its source contiguous; a reshape is a view when it can be.
  static std::string as_reshape(json_view view) {
    json call = json::parse(view.source(), nullptr, true, true);
    const bool takes_tensor = view["target"].string().ends_with("view_as.default");
    call["target"] =
        takes_tensor ? "torch.ops.aten.reshape_as.default" : "torch.ops.aten.reshape.default";
    for (json& argument : call["inputs"]) {
      if (argument["name"] == "size") argument["name"] = "shape";
    }
    return call.dump();
  }

  std::string graph_text() {
    std::map<std::string_view, json_items> tables{
        {"tensor_values", {}}, {"sym_int_values", {}}, {"sym_bool_values", {}}};
    for (const auto& from : types_) {
      tables[from.table].add(from.name,
                             symbols_.rewrite(*from.meta, from.table == "sym_bool_values"));
    }
    for (const auto* ports : {&part_.inputs, &part_.outputs}) {
      for (const value_id id : *ports) {
        const size_carrier* carrier = carrier_of(id);
        if (carrier == nullptr) continue;
        const std::string size = symbols_.rewrite(*source_->origins[id].meta, false);
        tables["tensor_values"].add(carrier->name, size_carrier::type(size));
      }
    }
    json_items fields;
    fields.add("inputs", inputs_.list());
    fields.add("outputs", outputs_.list());
    fields.add("nodes", nodes_.list());
    for (const auto& [name, table] : tables) fields.add(name, table.object());
    return fields.object();
  }

  /// How Python arguments and results map to flat lists, in torch's own notation.
  std::string call_graph_text() const {
    const auto container = [](const char* type, const char* context,
                              const json::array_t& children) {
      return json{{"type", type}, {"context", context}, {"children_spec", children}};
    };
    const json leaf{{"type", nullptr}, {"context", nullptr}, {"children_spec", json::array()}};
    const auto tuple_of = [&](std::size_t count) {
      return container("builtins.tuple", "null", json::array_t(count, leaf));
    };
    const json arguments =
        container("builtins.tuple", "null",
                  {tuple_of(part_.inputs.size()), container("builtins.dict", "[]", {})});
    const json signature{{"inputs", json::array()},
                         {"outputs", json::array()},
                         {"in_spec", json::array({1, arguments}).dump()},
                         {"out_spec", json::array({1, tuple_of(part_.outputs.size())}).dump()}};
    return json::array({json{{"fqn", ""}, {"signature", signature}}}).dump();
  }

  std::string program_text() {
    json_items signature;
    signature.add("input_specs", input_specs_.list());
    signature.add("output_specs", output_specs_.list());
    json_items module;
    module.add("graph", graph_text());
    module.add("signature", signature.object());
    module.add("module_call_graph", call_graph_text());

    const json_view root = source_->root();
    json_items fields;
    fields.add("graph_module", module.object());
    fields.add("range_constraints", symbols_.ranges(root));
    for (const char* name : {"opset_version", "schema_version", "verifiers", "torch_version"}) {
      if (const auto field = root.find(name)) fields.add(name, field->text());
    }
    return fields.object();
  }

  const program* source_;
  const graph* whole_;
  shard part_;
  json_items inputs_;
  json_items input_specs_;
  json_items outputs_;
  json_items output_specs_;
  json_items nodes_;
  std::vector<graph_reader::origin> types_;
  shard_symbols symbols_;
  bool may_lose_strides_ = false;
};

}  // namespace fxgraph::pt2
