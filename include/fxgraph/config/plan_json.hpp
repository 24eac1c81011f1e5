#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include <fxgraph/config/json.hpp>
#include <fxgraph/plan/plan.hpp>

namespace fxgraph {
namespace detail {

inline std::string tensor_key(tensor_id tensor) { return concat("t", tensor); }

inline json port_json(const port& end) {
  return {{"name", end.name}, {"tensor", tensor_key(end.tensor)}};
}

inline void add_type(json& fields, const port& end) {
  fields["dtype"] = dtype_json(end.dtype);
  fields["shape"] = shape_json(end.shape);
  if (!end.shape || std::ranges::all_of(*end.shape, &std::string::empty, &dim::symbol)) return;
  for (const dim& d : *end.shape) {
    fields["symbols"].push_back(d.symbol.empty() ? json() : json(d.symbol));
  }
}

inline json external_json(const external& given) {
  json fields{{"tensor", tensor_key(given.tensor.tensor)},
              {"kind", given.kind},
              {"name", given.tensor.name}};
  add_type(fields, given.tensor);
  if (!given.literal.empty()) fields["value"] = json::parse(given.literal);
  if (!given.path.empty()) fields["path"] = given.path;
  if (given.next != no_id) fields["next"] = tensor_key(given.next);
  if (given.fields.empty()) return fields;
  const json own = json::parse(given.fields);
  for (const auto& [key, value] : own.items()) fields.emplace(key, json(value));
  return fields;
}

inline json shard_json(const plan_shard& part) {
  return {{"model", part.model},
          {"weight_bytes", part.weight_bytes},
          {"budget", part.budget},
          {"oversized", part.oversized},
          {"peak_activation_bytes", part.peak_activations.bytes},
          {"peak_activation_partial", part.peak_activations.unknown > 0},
          {"nodes", part.nodes}};
}

inline json action_json(const action& step) {
  const auto typed_port = [](const port& end) {
    json fields = port_json(end);
    add_type(fields, end);
    return fields;
  };
  json fields{{"model", step.model},
              {"phase", step.phase},
              {"step", step.step},
              {"release", json_list(step.release, tensor_key)},
              {"inputs", json_list(step.inputs, port_json)},
              {"outputs", json_list(step.outputs, typed_port)}};
  if (!step.signature.empty()) fields["signature"] = step.signature;
  if (!step.max_abs_errors.empty()) fields["cpuMaxAbsErrors"] = step.max_abs_errors;
  return fields;
}

}  // namespace detail

/// The content of a `plan.json`.
inline json plan_json(const plan& steps) {
  json::object_t dims;  // Appended to, since looking each key up would take quadratic time.
  for (const dim& symbol : steps.dims) dims.emplace_back(symbol.symbol, json_or_null(symbol.size));
  return {{"fxgraph_plan", 1},
          {"budget", steps.budget},
          {"traffic_bytes", steps.traffic_bytes},
          {"traffic_partial", steps.unknown_crossings > 0},
          {"duplicated_bytes", steps.duplicated_bytes},
          {"optimal", name_of(steps.optimal)},
          {"least_shards", steps.least_shards},
          {"dims", dims},
          {"files", steps.files},
          {"externals", json_list(steps.externals, detail::external_json)},
          {"shards", json_list(steps.shards, detail::shard_json)},
          {"actions", json_list(steps.actions, detail::action_json)},
          {"outputs", json_list(steps.outputs, detail::port_json)}};
}

}  // namespace fxgraph
