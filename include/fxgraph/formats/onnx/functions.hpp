#pragma once

#include <cstddef>
#include <map>
#include <set>

#include <fxgraph/formats/onnx/operators.hpp>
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
  explicit expansion_check(const model_proto& model) : model_(&model) {}

  void visit(const graph_proto& body, int depth, bool in_function) {
    if (depth > max_nesting) {
      throw input_error("its functions call themselves, or nest over ", max_nesting, " deep");
    }
    if (in_function)
      spend(body.inputs.size() + body.initializers.size() + body.inner_values.size());
    const auto visit_graphs = [&](const std::vector<attribute_proto>& attributes, bool repeated) {
      if (repeated) spend(attributes.size());
      for (const attribute_proto& given : attributes) {
        for (const graph_proto& inner : given.graphs) visit(inner, depth + 1, repeated);
      }
    };
    for (const node_proto& caller : body.nodes) {
      if (in_function) spend(1 + caller.outputs.size() + caller.inputs.size() / 4);
      visit_graphs(caller.attributes, in_function);
      const auto found = model_->functions.find(caller.id());
      if (found == model_->functions.end()) continue;
      visit_graphs(found->second.defaults, true);
      visit(found->second.body, depth + 1, true);
    }
  }

  void spend(std::size_t count) {
    if ((spent_ += count) <= max_expansion) return;
    throw input_error("its function calls expand to over ", max_expansion, " nodes and values");
  }

  const model_proto* model_;
  std::size_t spent_ = 0;
};

}  // namespace fxgraph::onnx
