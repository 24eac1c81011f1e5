#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <utility>

#include <fxgraph/formats/onnx/axes.hpp>
#include <fxgraph/formats/onnx/elementwise_rules.hpp>

// Rules for products, reductions, normalisations, recurrences and attention.

namespace fxgraph::onnx::rules {

/// As numpy's matmul: batches broadcast, and a vector loses its axis.
inline terms matmul_dims(const terms& a, const terms& b) {
  require(!a.empty() && !b.empty());
  const auto batch = [](const terms& t) {
    return part_of(t, 0, std::max<std::size_t>(t.size(), 2) - 2);
  };
  terms dims = broadcast_dims(batch(a), batch(b));
  if (a.size() > 1) dims.push_back(pick(a, -2));
  if (b.size() > 1) dims.push_back(b.back());
  return dims;
}

/// The right operand is input `Right`.
template <std::size_t Right>
void multiply(call& c) {
  const auto operand = [&](std::size_t input, std::string_view transposed) {
    terms dims = c.dims(input);
    if (c.integer(transposed, 0) != 0) std::swap(pick(dims, -1), pick(dims, -2));
    return dims;
  };
  require(c.integer("transBatchA", 0) == 0 && c.integer("transBatchB", 0) == 0);
  c.out().dims = matmul_dims(operand(0, "transA"), operand(Right, "transB"));
}

/// Attributes give the shape of the packed weight, [N, K].
inline void packed_matmul(call& c) {
  terms dims = c.dims();
  pick(dims, -1) = c.integer(c.integer("transB", 1) != 0 ? "N" : "K");
  c.out().dims = dims;
}

/// Reduces `axes`, or all of them if it is empty.
inline void reduce_over(call& c, const terms& axes) {
  const auto named = flag_axes(axes, c.dims().size());
  terms dims;
  for (std::size_t i = 0; i < named.size(); ++i) {
    if (!named[i] && !axes.empty()) {
      dims.push_back(c.dims()[i]);
    } else if (c.integer("keepdims", 1) != 0) {
      dims.emplace_back(1);
    }
  }
  c.out().dims = dims;
}

/// The axes are an attribute or an input, as the opset has it.
inline void reduce(call& c) {
  if (c.integer("keepdims", 1) != 0) keep_rank(c);
  const terms axes = c.argument("axes", 1).value_or(terms());
  if (axes.empty() && c.integer("noop_with_empty_axes", 0) != 0) return same_shape(c);
  reduce_over(c, axes);
  if (c.op == "ReduceProd" && c.dims().size() == 1) c.out().elements = {product(c.sizes(0))};
}

/// Reduces the one `axis`.
inline void arg_reduce(call& c) { reduce_over(c, {c.integer("axis", 0)}); }

/// A scalar, or one loss for each target; then the log-probabilities.
inline void loss(call& c) {
  c.out().dims = c.text("reduction", "mean") == "none" ? c.in(1).dims : terms();
  c.out(1).dims = c.in(0).dims;
}

/// The statistics have size 1 from `axis` on.
inline void layer_norm(call& c) {
  same_shape(c);
  terms dims = part_of(c.dims(), 0, axis_of(c.integer("axis", -1), c.dims().size()));
  dims.resize(c.dims().size(), 1);
  c.out(1).dims = c.out(2).dims = dims;
}

/// The fourth output is the sum before it is normalised.
inline void skip_layer_norm(call& c) { c.out() = c.out(3) = {c.in(0).type, c.in(0).dims}; }

/// Embeddings, the mask's lengths, and the sum before it is normalised.
inline void embed_layer_norm(call& c) {
  c.out(1) = {dtype::int32, terms{pick(c.dims(), 0)}};
  c.out() = c.out(2) = {c.in(2).type, joined(c.dims(), {pick(c.dims(2), 1)})};
}

/// All states, then the last hidden state and cell.
inline void recur(call& c) {
  const terms input = c.in(0).dims.value_or(terms(3));
  const term ways = c.text("direction", "") == "bidirectional" ? 2 : 1;
  const term hidden = c.integer("hidden_size");
  const bool batch_first = c.integer("layout", 0) != 0;
  c.out().dims = batch_first ? terms{pick(input, 0), pick(input, 1), ways, hidden}
                             : terms{pick(input, 0), ways, pick(input, 1), hidden};
  c.out(1).dims = c.out(2).dims =
      batch_first ? terms{pick(input, 0), ways, hidden} : terms{ways, pick(input, 1), hidden};
}

/// The standard's Attention. Operands are [batch, heads, length, size], or have their heads joined.
inline void attend(call& c) {
  c.out(2).type = c.in(2).type;
  const auto by_heads = [&](std::size_t input, std::string_view heads) {
    const terms& d = c.dims(input);
    if (d.size() == 4) return d;
    return terms{pick(d, 0), c.integer(heads), pick(d, 1), pick(d, 2) / c.integer(heads)};
  };
  const terms q = by_heads(0, "q_num_heads");
  const terms k = by_heads(1, "kv_num_heads");
  const terms v = by_heads(2, "kv_num_heads");
  c.out().dims =
      c.dims().size() == 4 ? terms{q[0], q[1], q[2], v[3]} : terms{q[0], q[2], q[1] * v[3]};
  const term length = k[2] + (c.has(4) ? pick(c.dims(4), 2) : 0);
  c.out(1).dims = terms{k[0], k[1], length, k[3]};
  c.out(2).dims = terms{v[0], v[1], length, v[3]};
  c.out(3).dims = terms{q[0], q[1], q[2], length};
}

/// onnxruntime's attentions give [batch, length, width]. The length of a cache depends on whether
/// the caller shares its buffer, so only its rank is stated.
inline void fused_attention(call& c, const term& width, std::size_t cache_rank) {
  c.out().dims = terms{pick(c.dims(), 0), pick(c.dims(), 1), width};
  c.out(1).dims = c.out(2).dims = terms(cache_rank);
}

/// As wide as the values' part of its weight.
inline void projected_attention(call& c) {
  const auto widths = c.list("qkv_hidden_sizes");
  fused_attention(c, widths ? term(pick(*widths, 2)) : pick(c.dims(1), 1) / 3, 5);
}

/// As wide as the values, whose heads may be apart.
inline void multi_head_attention(call& c) {
  const terms& v = c.dims(2);
  fused_attention(c, v.size() == 3 ? v[2] : pick(v, 1) * pick(v, 3), 4);
}

/// As wide as the queries, which may be packed with the keys and values.
inline void group_query_attention(call& c) {
  const term heads = c.integer("num_heads");
  const term packed = heads + term(c.integer("kv_num_heads")) * 2;
  fused_attention(c, c.has(1) ? pick(c.dims(), 2) : pick(c.dims(), 2) / packed * heads, 4);
  if (c.has(3)) c.out(1).type = c.out(2).type = c.in(3).type;  // A cache may be quantised.
}

}  // namespace fxgraph::onnx::rules
