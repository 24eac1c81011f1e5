#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include <fxgraph/formats/onnx/call.hpp>

// What If, Loop and Scan pass to their bodies, and make of the results.

namespace fxgraph::onnx::rules {

/// How many of a Scan's inputs and outputs are states. Opset 8 had a batch axis, and is left alone.
inline std::size_t scan_states(const call& c) {
  const std::int64_t states = std::ssize(c.inputs) - c.integer("num_scan_inputs", 0) % INT32_MAX;
  require(c.op == "Scan" && c.model->opset > 8 && states >= 0);
  return static_cast<std::size_t>(states);
}

/// The axis that the list `name` gives to scanned value `index`; 0 by default.
inline std::ptrdiff_t scan_axis(const call& c, std::string_view name, std::size_t index,
                                std::size_t rank) {
  const auto axes = c.list(name);
  const std::int64_t axis = axes ? pick(*axes, static_cast<std::int64_t>(index)) : 0;
  return static_cast<std::ptrdiff_t>(axis_of(axis, rank));
}

/// Appends what holds of a body's inputs on every turn.
inline void body_inputs(const call& c, std::vector<facts>& inputs) {
  if (c.op == "Loop") {
    inputs = {{dtype::int64}, {dtype::boolean}};
    for (std::size_t i = 2; i < c.inputs.size(); ++i) {  // A carried value may change its shape.
      inputs.push_back({.type = c.in(i).type, .is_tensor = c.in(i).is_tensor});
    }
    return;
  }
  const std::size_t states = scan_states(c);
  for (std::size_t i = 0; i < c.inputs.size(); ++i) {
    auto dims = c.in(i).dims;
    if (i >= states && dims) {
      dims->erase(dims->begin() + scan_axis(c, "scan_input_axes", i - states, dims->size()));
    }
    inputs.push_back({c.in(i).type, dims});
  }
}

/// The results of all turns, joined along a new axis.
inline facts stacked(const call& c, const facts& each, std::size_t index, const term& turns) {
  facts all{each.type, each.dims};
  if (!all.dims) return all;
  const auto axis = scan_axis(c, "scan_output_axes", index, all.dims->size() + 1);
  all.dims->insert(all.dims->begin() + axis, turns);
  return all;
}

/// The results of the branch that is taken, or else what both have in common.
inline void after_branches(call& c, const std::vector<facts>& if_true,
                           const std::vector<facts>& if_false) {
  require(if_true.size() == c.outputs.size() && if_false.size() == c.outputs.size());
  const terms& condition = c.in(0).elements;  // Empty unless it is known.
  if (!condition.empty() && condition.front().number) {
    c.outputs = condition.front().is(0) ? if_false : if_true;
  } else {
    std::ranges::transform(if_true, if_false, c.outputs.begin(), either);
  }
}

/// A loop's body gives its condition first.
inline void after_loop(call& c, const std::vector<facts>& results) {
  require(results.size() == c.outputs.size() + 1 && c.inputs.size() >= 2);
  const std::size_t carried = c.inputs.size() - 2;
  for (std::size_t i = 0; i < c.outputs.size(); ++i) {
    c.out(i) =
        i < carried ? either(c.in(i + 2), results[i + 1]) : stacked(c, results[i + 1], 0, {});
  }
}

/// The last states, then the results of all turns.
inline void after_scan(call& c, const std::vector<facts>& results) {
  require(results.size() == c.outputs.size());
  const std::size_t states = scan_states(c);
  const auto& scanned = c.in(states).dims;
  const term turns =
      scanned ? pick(*scanned, scan_axis(c, "scan_input_axes", 0, scanned->size())) : term();
  for (std::size_t i = 0; i < c.outputs.size(); ++i) {
    c.out(i) = i < states ? either(c.in(i), results[i]) : stacked(c, results[i], i - states, turns);
  }
}

}  // namespace fxgraph::onnx::rules
