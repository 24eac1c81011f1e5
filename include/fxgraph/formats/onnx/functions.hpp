#pragma once

#include <algorithm>
#include <cstddef>
#include <set>
#include <string_view>
#include <vector>

#include <fxgraph/formats/onnx/describe.hpp>
#include <fxgraph/formats/onnx/parser.hpp>

namespace fxgraph::onnx {

/// The most nodes and values that a model's function calls may expand to.
inline constexpr std::size_t max_expansion = 1'000'000;

/// The local function that a node calls, or null. A known operator of the same name comes first.
inline const function_proto* find_function(const model_proto& model, const node_proto& caller) {
  const auto found = model.functions.find(caller.id());
  return found == model.functions.end() || find_operator(caller) ? nullptr : &found->second;
}

/// Adds the functions that a node needs: for itself, its bodies and each other.
inline void collect_functions(const model_proto& model, const node_proto& caller,
                              std::set<const function_proto*>& needed) {
  const auto visit = [&](const graph_proto& body) {
    for (const node_proto& inner : body.nodes) collect_functions(model, inner, needed);
  };
  for (const attribute_proto& given : caller.attributes) std::ranges::for_each(given.graphs, visit);
  const auto found = model.functions.find(caller.id());
  if (found == model.functions.end() || !needed.insert(&found->second).second) return;
  visit(found->second.body);
  for (const attribute_proto& given : found->second.defaults)
    std::ranges::for_each(given.graphs, visit);
}

/// Every call is inferred afresh, since its types depend on its arguments. So this refuses, before
/// that work begins, functions that call themselves or multiply out of bounds.
class expansion_check {
 public:
  static void apply(const model_proto& model) {
    expansion_check(model).visit(model.graph, 0, false);
  }

 private:
  static constexpr std::size_t item_bytes = 512;

  explicit expansion_check(const model_proto& model) : model_(&model) {}

  void visit(const graph_proto& body, int depth, bool in_function) {
    if (depth > max_nesting) {
      throw input_error("its functions call themselves, or nest over ", max_nesting, " deep");
    }
    if (in_function) spend_on(body);
    const auto visit_graphs = [&](const std::vector<attribute_proto>& attributes, bool repeated) {
      for (const attribute_proto& given : attributes) {
        if (repeated) spend(1 + given.tensors.size(), given.name.size() + text_of(given).size());
        for (const graph_proto& inner : given.graphs) visit(inner, depth + 1, repeated);
      }
    };
    for (const node_proto& caller : body.nodes) {
      visit_graphs(caller.attributes, in_function);
      const auto found = model_->functions.find(caller.id());
      if (found == model_->functions.end()) continue;
      visit_graphs(found->second.defaults, true);
      visit(found->second.body, depth + 1, true);
    }
  }

  void spend_on(const graph_proto& body) {
    spend(1 + body.captures.size(), 0);
    for (const auto* list : {&body.inputs, &body.outputs, &body.inner_values}) {
      for (const value_proto& declared : *list) spend(1, declared.name.size());
    }
    for (const initializer& stored : body.initializers)
      spend(1, model_->tensors[stored.tensor].name.size());
    for (const node_proto& step : body.nodes) {
      spend(1 + step.inputs.size() / 4,
            step.name.size() + step.op.size() + step.domain.size() + step.overload.size());
      step.for_each_read([&](std::string_view name) { spend(0, name.size()); });
      for (const std::string_view name : step.outputs) spend(1, name.size());
      for (const auto& [key, text] : step.metadata) spend(0, 64 + key.size() + text.size());
    }
  }

  /// Long text counts too, since each call gets a copy of it.
  void spend(std::size_t items, std::size_t text_bytes) {
    spent_ += items * item_bytes + text_bytes;
    if (spent_ <= max_expansion * item_bytes) return;
    throw input_error("its function calls expand to over ", max_expansion, " nodes and values");
  }

  const model_proto* model_;
  std::size_t spent_ = 0;
};

}  // namespace fxgraph::onnx
