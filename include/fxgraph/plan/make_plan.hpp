#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <fxgraph/analysis/analyze.hpp>
#include <fxgraph/analysis/peak_activations.hpp>
#include <fxgraph/plan/plan.hpp>
#include <fxgraph/split/shard_graph.hpp>

namespace fxgraph {
namespace detail {

/// Releases each tensor after the last action that touches it, unless the plan returns it or
/// carries it into the next run.
inline void schedule_releases(plan& steps) {
  std::vector<bool> needed_later(steps.tensor_count);
  for (const port& output : steps.outputs) needed_later[output.tensor] = true;
  for (const external& given : steps.externals) {
    if (given.next != no_id) needed_later[given.next] = true;
  }
  for (auto index = steps.actions.size(); index-- > 0;) {
    action& step = steps.actions[index];
    step.release.clear();
    for (const auto* ports : {&step.inputs, &step.outputs}) {
      for (const port& touched : *ports) {
        if (!needed_later[touched.tensor]) step.release.push_back(touched.tensor);
        needed_later[touched.tensor] = true;
      }
    }
  }
}

}  // namespace detail

/// The plan that runs the shards of `parts` in turn. Shard 0 is the file `stem` + "-0" +
/// `extension`. Unnamed nodes and values are called "n7" and "v7", by id. O(E log V).
template <computation_graph G>
plan make_plan(const G& source, const partition& parts, std::string_view extension = "",
               std::string_view stem = "shard") {
  const graph_view graph(source);
  plan result{.traffic_bytes = parts.traffic_bytes,
              .unknown_crossings = parts.unknown_crossings,
              .duplicated_bytes = parts.duplicated_bytes,
              .optimal = parts.optimal,
              .least_shards = parts.least_shards};

  const auto name_of = [](const auto& view, const char* prefix) {
    return view.name().empty() ? detail::concat(prefix, view.id()) : std::string(view.name());
  };
  std::vector<tensor_id> tensor_of(graph.value_count(), no_id);

  const auto port_of = [&](value_id id) {
    const auto value = graph.value(id);
    if (tensor_of[id] == no_id) tensor_of[id] = result.tensor_count++;
    return port{name_of(value, "v"), tensor_of[id], value.dtype(), value.shape()};
  };
  // What is read before any shard gave it must come from outside.
  const auto read = [&](value_id id, bool is_input) {
    if (tensor_of[id] == no_id) {
      const std::string literal = graph.value(id).literal();
      result.externals.push_back(
          {port_of(id), is_input || literal.empty() ? "input" : "literal", literal});
    }
    return port_of(id);
  };

  for (const value_id id : graph.inputs()) read(id, true);
  for (const shard& part : parts) {
    const std::string model = detail::concat(stem, "-", result.shards.size(), extension);
    result.budget = std::max(result.budget, part.budget);
    result.files.push_back(model);
    result.shards.push_back({model, part.weight_bytes, part.budget, part.oversized,
                             analyze(shard_graph(source, part), peak_activations{})});
    for (const node_id id : part.nodes) {
      result.shards.back().nodes.push_back(name_of(graph.node(id), "n"));
    }
    action& step = result.actions.emplace_back(action{.model = model});
    for (const value_id id : part.inputs) step.inputs.push_back(read(id, false));
    for (const value_id id : part.outputs) step.outputs.push_back(port_of(id));
  }
  for (const value_id id : graph.outputs()) result.outputs.push_back(read(id, false));
  detail::schedule_releases(result);
  return result;
}

}  // namespace fxgraph
