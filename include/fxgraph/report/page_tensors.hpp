#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <fxgraph/report/size.hpp>

// Ties the weights of graphs to the tensors of a size report. That goes by name, so it must come
// before `recover_names`.

namespace fxgraph {
namespace detail {

/// Where each weight of one method is in a report's tensors.
class tensor_places {
 public:
  tensor_places(const method& source, const size_report& sizes) {
    for (std::size_t place = 0; place < sizes.tensors.size(); ++place) {
      const tensor_size& row = sizes.tensors[place];
      if (!row.methods.empty() && !std::ranges::contains(row.methods, source.name)) continue;
      places_.emplace(row.name, place);
      for (const std::string& alias : row.aliases) places_.emplace(alias, place);
    }
  }

  std::optional<std::size_t> find(const value& weight) const {
    const auto found =
        weight.kind == value_kind::weight ? places_.find(weight.name) : places_.end();
    return found == places_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  std::unordered_map<std::string_view, std::size_t> places_;
};

/// Pairs the weights that end a delegate call's inputs with the last inputs of its body. There are
/// no pairs unless all agree, since some bodies are a delegate's source and take other inputs.
inline std::vector<std::pair<value_id, value_id>> passed_weights(const graph& outer,
                                                                 const node& call) {
  const graph& body = call.bodies.front();
  std::vector<std::pair<value_id, value_id>> pairs;
  auto inner = body.inputs.rbegin();
  for (auto given = call.inputs.rbegin(); given != call.inputs.rend(); ++given, ++inner) {
    const value& weight = outer.values[*given];
    if (weight.kind != value_kind::weight) break;
    if (inner == body.inputs.rend() || body.values[*inner].shape != weight.shape) return {};
    pairs.emplace_back(*given, *inner);
  }
  return pairs;
}

inline void look_into_delegate(const graph& outer, const node& call, const tensor_places& places,
                               std::vector<std::string>& operators) {
  const std::vector<const node*> first_reader = first_readers(call.bodies.front());
  for (const auto& [given, inner] : passed_weights(outer, call)) {
    const auto place = places.find(outer.values[given]);
    if (!place || first_reader[inner] == nullptr || operators[*place] != call.op) continue;
    operators[*place] = first_reader[inner]->op;
  }
}

}  // namespace detail

/// For each tensor of `sizes`, the first operator that reads it: the one inside a delegate, where
/// that can be seen. O(n) for each method that calls one.
inline std::vector<std::string> reading_operators(const model& loaded, const size_report& sizes) {
  std::vector<std::string> operators;
  operators.reserve(sizes.tensors.size());
  for (const tensor_size& row : sizes.tensors) operators.push_back(row.op);
  for (const method& source : loaded.methods) {
    std::optional<detail::tensor_places> places;
    for (const node& call : source.graph.nodes) {
      if (loaded.delegate_of(call) == nullptr || call.bodies.empty()) continue;
      if (!places) places.emplace(source, sizes);
      detail::look_into_delegate(source.graph, call, *places, operators);
    }
  }
  return operators;
}

}  // namespace fxgraph
