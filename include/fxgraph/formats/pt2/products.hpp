#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include <fxgraph/core/graph.hpp>
#include <fxgraph/formats/pt2/operators.hpp>

namespace fxgraph::pt2 {

/// The dot products of a call to one of aten's operators; none if they have no such description.
inline std::vector<dot_products> products_of(const graph& owner, const node& call) {
  if (!call.op.starts_with("aten.") || call.family == op_family::other) return {};
  std::string_view name = std::string_view(call.op).substr(5);
  name = name.substr(0, name.find('.'));

  if (call.family == op_family::matmul) {
    if (name.starts_with("addbmm")) return {};  // It also sums over its batch.
    // With two matrices, each group takes only a part of the axis that is summed.
    const auto is_stack = [&](value_id id) {
      return owner.values[id].shape && owner.values[id].shape->size() == 3;
    };
    if (name == "_grouped_mm" && std::ranges::none_of(call.inputs, is_stack)) return {};
    return {{.along = is_listed(name, "addm* baddbmm*") ? 1U : 0U}};
  }
  if (call.family == op_family::convolution) {
    const bool transposed = name.starts_with("conv_transpose") ||
                            std::ranges::any_of(call.attributes, [](const attribute& argument) {
                              return argument.name == "transposed" && argument.text == "true";
                            });
    if (transposed) return {{.along = 1, .first = 1, .per_input = 0}};
    return {{.along = 1, .first = 1}};
  }
  // The others of the family take their keys in other layouts.
  if (is_listed(name, "*scaled_dot_product*")) {
    return {{.along = 1, .first = -2, .last = -2, .per_input = 0},
            {.along = 1, .first = -2, .last = -2}};
  }
  return {};
}

}  // namespace fxgraph::pt2
