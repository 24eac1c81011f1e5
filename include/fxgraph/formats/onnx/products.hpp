#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include <fxgraph/formats/onnx/einsum.hpp>

// Where each operator multiplies and accumulates.

namespace fxgraph::onnx {

using product_list = std::vector<dot_products>;

/// Dot products along one axis of an input. A node's list leaves out the inputs that it lacks.
inline dot_products along_axis(const call& c, std::size_t input, int axis,
                               std::optional<std::uint32_t> per_input = {}) {
  require(c.has(input));
  const auto absent = std::ranges::count(part_of(c.inputs, 0, input), nullptr);
  return {static_cast<std::uint32_t>(input - static_cast<std::size_t>(absent)), axis, axis,
          per_input};
}

/// Each element of the queries meets every key, and each of the result sums over every value. A
/// cache adds its whole length, and a mask saves nothing.
inline product_list attention_products(const call& c, bool is_standard) {
  product_list all;
  const auto attend_to = [&](std::size_t keys, std::optional<std::uint32_t> queries) {
    if (c.has(keys)) all = joined(all, {along_axis(c, keys, -2, queries), along_axis(c, keys, -2)});
  };
  if (is_standard || c.op == "MultiHeadAttention") {
    require(c.has(2) && !c.has(8));  // Neither packed, nor with a cache that is partly filled.
    attend_to(1, 0);
    attend_to(is_standard ? 4 : 6, 0);
  } else if (c.op == "GroupQueryAttention") {  // From here on, queries are as wide as the result.
    require(c.integer("sliding_window_cache", 0) == 0);
    attend_to(c.has(1) ? 1 : 0, {});
    attend_to(3, {});
  } else {
    const integers widths = c.list("qkv_hidden_sizes").value_or(integers(3));
    require(pick(widths, 0) == pick(widths, 2) && c.integer("past_present_share_buffer", 0) == 0);
    all = {along_axis(c, 1, -1, 0)};  // It projects its input first.
    attend_to(0, {});
    attend_to(c.op == "QAttention" ? 8 : 4, {});
  }
  return all;
}

/// Each gate takes a product with the input and one with the state.
inline product_list recurrent_products(const call& c) {
  const std::size_t gates = c.op.ends_with("LSTM") ? 4 : c.op == "GRU" ? 3 : 1;
  const int axis = c.op == "DynamicQuantizeLSTM" ? -2 : -1;  // Its weights are transposed.
  return joined(std::vector(gates, along_axis(c, 1, axis)),
                std::vector(gates, along_axis(c, 2, axis)));
}

/// The dot products of a node of the given family; none where its work has no such description.
inline product_list products_of(const call& c, const node_proto& source, op_family family) try {
  if (source.outputs.empty() || source.outputs.front().empty()) return {};
  switch (family) {
    case op_family::matmul:
      if (c.op == "Einsum") return einsum_products(c);
      require(c.integer("transBatchA", 0) == 0);
      require(c.op != "MatMulNBits" || !c.in(1).dims || !product(c.dims(1)).is(0));  // Left out.
      return {along_axis(c, 0, c.integer("transA", 0) != 0 ? -2 : -1)};
    case op_family::convolution:
      if (c.op == "ConvTranspose") return {{.along = 1, .first = 1, .per_input = 0}};
      return {{.along = c.op == "QLinearConv" ? 3U : 1U, .first = 1}};
    case op_family::recurrent: return recurrent_products(c);
    case op_family::attention: return attention_products(c, source.domain.empty());
    default: return {};
  }
} catch (const not_known&) {
  return {};
}

}  // namespace fxgraph::onnx
