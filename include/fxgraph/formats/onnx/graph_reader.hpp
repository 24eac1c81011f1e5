#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include <fxgraph/formats/onnx/control_flow.hpp>
#include <fxgraph/formats/onnx/describe.hpp>
#include <fxgraph/formats/onnx/functions.hpp>
#include <fxgraph/formats/onnx/packed_weights.hpp>
#include <fxgraph/formats/onnx/products.hpp>
#include <fxgraph/formats/onnx/reading.hpp>

namespace fxgraph::onnx {

/// Where the file has what a shard must copy. A Constant node is a weight, not a node.
struct origins {
  std::vector<const node_proto*> nodes{};                ///< By node.
  std::map<value_id, std::string_view> weight_fields{};  ///< None for a weight inside a node.
};

/// Reads one graph, infers its values, and does the same for its bodies and function calls.
class graph_reader {
 public:
  graph_reader(reading& shared, const graph_proto& source)
      : shared_(&shared), model_(&shared.model), source_(&source), scope_(source.nodes.size()) {
    for (const auto* list : {&source.inner_values, &source.outputs}) {
      for (const value_proto& given : *list) declared_[given.name] = &given;
    }
  }

  /// Reads the model's own graph. Tensors that nothing uses become unused weights.
  std::pair<graph, origins> read_main() {
    add_initializers();
    std::unordered_set<std::string_view> inputs;
    for (const value_proto& input : source_->inputs) {
      if (!inputs.insert(input.name).second)
        throw input_error("two inputs are called '", input.name, "'");
      if (scope_.contains(input.name)) continue;  // An initializer gives it.
      define(input.name, shared_->dimensions.of_input(input), value_kind::input);
    }
    read_nodes();
    for (tensor_index index = 0; index < model_->tensors.size(); ++index) {
      weight_for(index, model_->tensors[index].name);
    }
    unpack_weights();
    return {finish(), std::move(origins_)};
  }

 private:
  using calls = std::array<call, 2>;  // By pass.
  using results = std::array<std::vector<facts>, 2>;

  value_id add(std::string_view name, knowledge known, value_kind kind) {
    value made = shared_->dimensions.describe(name, known);
    made.kind = kind;
    shared_->charge(made);
    known_.push_back(std::move(known));
    try {
      return builder_.add_value(std::move(made));
    } catch (const input_error& cause) {
      throw input_error("value '", name, "': ", cause.what());
    }
  }

  value_id define(std::string_view name, knowledge known, value_kind kind) {
    return scope_[name] = add(name, std::move(known), kind);
  }

  value_id weight_for(tensor_index index, std::string_view name) {
    const auto [found, is_new] = weights_.try_emplace(index);
    if (!is_new) return found->second;
    const tensor_proto& stored = model_->tensors[index];
    const auto label = name.empty() ? detail::concat("tensor_", index) : std::string(name);
    facts known = stored.known;
    known.tensor = index;
    found->second = add(label, {known, known}, value_kind::weight);
    value& weight = builder_.draft().values.back();
    weight.storage = stored.storage;
    weight.bytes = stored.bytes ? stored.bytes : stored.storage.bytes;
    return found->second;
  }

  void define_weight(tensor_index index, std::string_view name, std::string_view field) {
    origins_.weight_fields[scope_[name] = weight_for(index, name)] = field;
  }

  void add_initializers() {
    for (const auto& [index, field] : source_->initializers) {
      define_weight(index, model_->tensors[index].name, field);
    }
  }

  /// `no_id` for an argument that is left out, here or by the caller of a function.
  value_id resolve(std::string_view name) const {
    if (name.empty()) return no_id;
    const auto found = scope_.find(name);
    if (found == scope_.end()) throw input_error("'", name, "' is used, but nothing defines it");
    return found->second;
  }

  void read_nodes() {
    builder_.draft().nodes.reserve(source_->nodes.size());
    for (const node_proto& next : source_->nodes) {
      const bool is_stored = next.is_constant() && next.outputs.size() == 1 &&
                             next.attributes.size() == 1 && next.attributes[0].tensors.size() == 1;
      if (is_stored) {
        define_weight(next.attributes[0].tensors[0], next.outputs[0], next.field);
      } else {
        within(detail::concat("node '", next.label(), "'"), [&] { read_node(next); });
      }
    }
    for (const value_proto& output : source_->outputs) {
      const value_id id = resolve(output.name);
      builder_.output(id != no_id ? id : add(output.name, {}, value_kind::input));
    }
  }

  /// A weight that the model returns stays as its caller gets it.
  void unpack_weights() {
    graph& whole = builder_.draft();
    const std::set<value_id> returned(whole.outputs.begin(), whole.outputs.end());
    for (const auto& [index, held] : shared_->unpacked) {
      const value_id id = weights_.at(index);
      if (returned.contains(id)) continue;
      whole.values[id].dtype = held.type;
      whole.values[id].shape = shape_of(*held.dims);
    }
  }

  graph finish() {
    attribute_weights(builder_.draft());
    return builder_.build();
  }

  std::vector<bound_attribute> bind(const node_proto& source) const {
    std::vector<bound_attribute> bound;
    for (const attribute_proto& given : source.attributes) {
      if (given.reference.empty()) {
        bound.push_back({given.name, &given});
        continue;
      }
      const auto passed = std::ranges::find(passed_, given.reference, &bound_attribute::name);
      if (passed != passed_.end()) bound.push_back({given.name, passed->given});
    }
    return bound;
  }

  void read_node(const node_proto& source) {
    const operator_row* const row = find_operator(source);
    const function_proto* const function = find_function(*model_, source);
    const std::vector<bound_attribute> attributes = bind(source);
    node made{.name = std::string(source.label()),
              .op = detail::concat(source.domain, source.domain.empty() ? "" : ".", source.op),
              .pure = (row || function) && !source.outputs.empty(),
              .module = module_of(source)};
    source.for_each_read([&](std::string_view name) {
      if (const value_id id = resolve(name); id != no_id) made.inputs.push_back(id);
    });
    calls uses{make_call(source, attributes, certain), make_call(source, attributes, assumed)};
    describe(source, row, uses[certain], made);

    if (row) for_each_pass([&](pass which) { infer(*row, uses[which]); });
    read_bodies(source, uses, made);
    if (function) read_call(*function, attributes, uses, made);
    if (made.family == op_family::random) made.pure = false;

    for (std::size_t i = 0; i < source.outputs.size(); ++i) {
      const std::string_view name = source.outputs[i];
      if (name.empty()) continue;
      knowledge known{std::move(uses[certain].outputs[i]), std::move(uses[assumed].outputs[i])};
      for (facts& each : known) each.settle();
      if (const auto given = declared_.find(name); given != declared_.end()) {
        shared_->dimensions.merge(known, *given->second, in_loop_);
      }
      made.outputs.push_back(define(name, std::move(known), value_kind::activation));
    }
    shared_->charge(made.module.size() * made.inputs.size());  // Its weights may take the module.
    origins_.nodes.push_back(&source);
    builder_.add_node(std::move(made));
  }

  call make_call(const node_proto& source, const std::vector<bound_attribute>& attributes,
                 pass which) const {
    call use{model_, source.op, &attributes, {}, std::vector<facts>(source.outputs.size())};
    for (const std::string_view name : source.inputs) {
      const value_id id = resolve(name);
      use.inputs.push_back(id == no_id ? nullptr : &known_[id][which]);
    }
    return use;
  }

  void describe(const node_proto& source, const operator_row* row, const call& use, node& made) {
    for (const auto& [key, text] : source.metadata) {
      made.metadata.push_back({std::string(key), std::string(text)});
    }
    for (const attribute_proto& given : source.attributes) add_attribute(given, made);
    if (row == nullptr) return;
    made.family = family_of(use, *row);
    made.products = products_of(use, source, made.family);
    if (const auto held = unpacked_weight(use)) shared_->unpacked.emplace(*held->tensor, *held);
  }

  void add_attribute(const attribute_proto& given, node& made) {
    attribute& added = made.attributes.emplace_back(attribute{std::string(given.name)});
    if (given.tensors.empty()) return void(added.text = text_of(given));
    const std::string name = detail::concat(made.name, ".", given.name);
    for (const tensor_index index : given.tensors) {
      added.values.push_back(weight_for(index, name));
      made.inputs.push_back(added.values.back());
    }
  }

  /// A rule that gives up in one pass may still succeed in the other.
  void for_each_pass(auto apply) const {
    for (const pass which : {certain, assumed}) {
      try {
        if (which <= shared_->dimensions.last_pass()) apply(which);
      } catch (const not_known&) {
      }
    }
  }

  void read_bodies(const node_proto& source, calls& uses, node& made) {
    std::map<std::string_view, results> given_by;
    const bool is_standard = made.family == op_family::control_flow;
    for (const attribute_proto& given : source.attributes) {
      for (const graph_proto& body : given.graphs) {
        results arguments;
        if (is_standard && given.name == "body" && !given_by.contains(given.name)) {
          for_each_pass([&](pass p) { rules::body_inputs(uses[p], arguments[p]); });
        }
        given_by[given.name] = read_body(body, std::move(arguments), source.op != "If", made);
      }
      // A graph that comes from a function's caller is not seen here.
      if (is_standard && !given.reference.empty()) made.pure = false;
    }
    if (!is_standard) return;
    for_each_pass([&](pass p) {
      if (source.op == "Loop") rules::after_loop(uses[p], given_by["body"][p]);
      if (source.op == "Scan") rules::after_scan(uses[p], given_by["body"][p]);
      if (source.op != "If") return;
      rules::after_branches(uses[p], given_by["then_branch"][p], given_by["else_branch"][p]);
    });
  }

  results read_body(const graph_proto& body, results arguments, bool repeats, node& owner) {
    graph_reader inner(*shared_, body);
    inner.passed_ = passed_;
    inner.in_loop_ = in_loop_ || repeats;
    inner.add_initializers();
    for (auto& list : arguments) list.resize(body.inputs.size());
    for (std::size_t i = 0; i < body.inputs.size(); ++i) {
      if (inner.scope_.contains(body.inputs[i].name)) continue;
      knowledge known{arguments[certain][i], arguments[assumed][i]};
      shared_->dimensions.merge(known, body.inputs[i], inner.in_loop_);
      inner.define(body.inputs[i].name, std::move(known), value_kind::input);
    }
    for (const std::string_view name : body.captures) {
      const value_id id = resolve(name);
      inner.scope_[name] = id == no_id ? id : inner.add(name, known_[id], value_kind::input);
    }
    return adopt(inner, owner);
  }

  void read_call(const function_proto& function, const std::vector<bound_attribute>& attributes,
                 calls& uses, node& caller) {
    caller.family = op_family::call;
    graph_reader inner(*shared_, function.body);
    inner.passed_ = attributes;
    inner.in_loop_ = in_loop_;
    for (const attribute_proto& fallback : function.defaults) {
      if (uses[certain].find(fallback.name) != nullptr) continue;
      inner.passed_.push_back({fallback.name, &fallback});
      add_attribute(fallback, caller);
    }
    for (std::size_t i = 0; i < function.body.inputs.size(); ++i) {
      const std::string_view name = function.body.inputs[i].name;
      inner.scope_[name] = no_id;
      if (!uses[certain].has(i)) continue;
      inner.define(name, {uses[certain].in(i), uses[assumed].in(i)}, value_kind::input);
    }
    results given = adopt(inner, caller);
    for (const pass which : {certain, assumed}) {
      given[which].resize(uses[which].outputs.size());
      uses[which].outputs = std::move(given[which]);
    }
  }

  /// Reads a body to its end. Its node takes on its weights and its effects.
  results adopt(graph_reader& inner, node& owner) {
    inner.read_nodes();
    const graph& body = owner.bodies.emplace_back(inner.finish());
    for (const auto& [index, id] : inner.weights_) {
      owner.inputs.push_back(weight_for(index, body.values[id].name));
    }
    for (const node& step : body.nodes) owner.pure = owner.pure && step.pure;
    results given;
    for (const value_id id : body.outputs) {
      for (const pass which : {certain, assumed}) given[which].push_back(inner.known_[id][which]);
    }
    return given;
  }

  reading* shared_;
  const model_proto* model_;
  const graph_proto* source_;
  std::vector<bound_attribute> passed_;  // By the caller of the function that this is in.
  bool in_loop_ = false;
  graph_builder builder_;
  origins origins_;
  std::deque<knowledge> known_;  // By value. Calls point into it while weights are added.
  std::unordered_map<std::string_view, value_id> scope_;
  std::unordered_map<std::string_view, const value_proto*> declared_;
  std::map<tensor_index, value_id> weights_;
};

}  // namespace fxgraph::onnx
