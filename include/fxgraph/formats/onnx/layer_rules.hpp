#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include <fxgraph/formats/onnx/layout_rules.hpp>

// Rules for the layers of a network: products, windows, reductions, recurrences and attention.

namespace fxgraph::onnx::rules {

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

inline void packed_matmul(call& c) {
  terms dims = c.dims();
  pick(dims, -1) = c.integer(c.integer("transB", 1) != 0 ? "N" : "K");
  c.out().dims = dims;
}

/// How a kernel moves along one axis.
struct sweep_axis {
  term reach;  ///< The kernel's length, with its dilation.
  term stride;
  term pad_before;
  term pads;
  bool pads_to_fit = false;

  sweep_axis(const call& c, const terms& kernel, std::int64_t axis) {
    const auto setting = [&](std::string_view name, std::int64_t index, std::int64_t absent) {
      const auto given = c.list(name);
      return given && !given->empty() ? term(pick(*given, index)) : absent;
    };
    reach = (pick(kernel, axis) - 1) * setting("dilations", axis, 1) + 1;
    stride = setting("strides", axis, 1);
    pad_before = setting("pads", axis, 0);
    pads = pad_before + setting("pads", axis + std::ssize(kernel), 0);
    pads_to_fit = c.text("auto_pad", "").starts_with("SAME");
    require(*stride.number > 0 && (c.text("auto_pad", "") != "VALID" || pads.is(0)));
  }

  term steps_over(const term& size, bool rounds_up) const {
    if (pads_to_fit) return (size + (stride - 1)) / stride;
    if (size.number && (size + pads - reach).number.value_or(-1) < 0) return {};
    const term steps = (size + (pads - reach + stride + (rounds_up ? stride - 1 : 0))) / stride;
    if (!rounds_up || !steps.number) return steps;
    // A last window that would start in the padding is dropped.
    const term past_the_end = (steps - 1) * stride - size - pad_before;
    return past_the_end.number ? steps - (*past_the_end.number >= 0 ? 1 : 0) : term();
  }
};

inline terms kernel_of(const call& c, std::size_t weight) {
  const auto given = c.list("kernel_shape");
  return given ? terms(given->begin(), given->end())
               : part_of(c.dims(weight), 2, c.dims(weight).size());
}

inline terms swept_dims(const call& c, const terms& kernel, const term& channels) {
  const terms input = c.in(0).dims.value_or(terms(kernel.size() + 2));
  require(input.size() == kernel.size() + 2);
  terms dims{input[0], channels};
  const bool rounds_up = c.integer("ceil_mode", 0) != 0;
  for (std::int64_t axis = 0; axis < std::ssize(kernel); ++axis) {
    const sweep_axis sweep(c, kernel, axis);
    const term steps = sweep.steps_over(pick(input, axis + 2), rounds_up);
    // The standard and onnxruntime differ on whether VALID may round up.
    const bool is_disputed = rounds_up && c.text("auto_pad", "") == "VALID" &&
                             !steps.same_as(sweep.steps_over(pick(input, axis + 2), false));
    dims.push_back(is_disputed ? term() : steps);
  }
  return dims;
}

/// The kernel is input `Weight`.
template <std::size_t Weight>
void convolve(call& c) {
  c.out().dims = swept_dims(c, kernel_of(c, Weight), pick(c.dims(Weight), 0));
}

inline void pool(call& c) {
  c.out().dims = c.out(1).dims = swept_dims(c, kernel_of(c, 1), pick(c.dims(), 1));
}

inline void quantized_pool(call& c) {
  require(c.integer("channels_last", 0) == 0);
  pool(c);
}

/// The result's scale and zero point come first, and each operand is followed by its own.
inline void quantized_concat(call& c) {
  call plain{c.model, c.op, c.attributes, {}, c.outputs};
  for (std::size_t input = 2; input < c.inputs.size(); input += 3)
    plain.inputs.push_back(c.inputs[input]);
  concat(plain);
  c.out().dims = plain.out().dims;
}

inline void transposed_convolution(call& c) {
  const terms kernel = kernel_of(c, 1);
  const terms input = c.in(0).dims.value_or(terms(kernel.size() + 2));
  terms dims{pick(input, 0), pick(c.dims(1), 1) * c.integer("group", 1)};
  const auto wanted = c.list("output_shape");
  const integers extra = c.list("output_padding").value_or(integers(kernel.size()));
  for (std::int64_t axis = 0; axis < std::ssize(kernel); ++axis) {
    const sweep_axis sweep(c, kernel, axis);
    const term spread = pick(input, axis + 2) * sweep.stride;
    const term overhang = sweep.reach - sweep.stride + pick(extra, axis) - sweep.pads;
    if (wanted) {
      dims.emplace_back(pick(*wanted, axis - std::ssize(kernel)));
    } else if (sweep.pads_to_fit) {  // Runtimes differ where the pads would be negative.
      dims.push_back(overhang.number.value_or(-1) >= 0 && pick(extra, axis) == 0 ? spread : term());
    } else {
      dims.push_back(spread + overhang);
    }
  }
  c.out().dims = dims;
}

inline void global_pool(call& c) {
  require(c.integer("channels_last", 0) == 0);
  terms dims = part_of(c.dims(), 0, 2);
  dims.resize(c.dims().size(), 1);
  c.out().dims = dims;
}

inline void grid_sample(call& c) {
  c.out().dims = joined(part_of(c.dims(), 0, 2), part_of(c.dims(1), 1, c.dims(1).size() - 1));
}

inline void roi_align(call& c) {
  c.out().dims = terms{pick(c.dims(1), 0), pick(c.dims(), 1), c.integer("output_height", 1),
                       c.integer("output_width", 1)};
}

inline void selected_boxes(call& c) { c.out().dims = terms{{}, 3}; }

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

inline void reduce(call& c) {
  if (c.integer("keepdims", 1) != 0) keep_rank(c);
  const terms axes = c.argument("axes", 1).value_or(terms());
  if (axes.empty() && c.integer("noop_with_empty_axes", 0) != 0) return same_shape(c);
  reduce_over(c, axes);
  if (c.op == "ReduceProd" && c.dims().size() == 1) c.out().elements = {product(c.sizes(0))};
}

inline void arg_reduce(call& c) { reduce_over(c, {c.integer("axis", 0)}); }

inline void top_k(call& c) {
  terms dims = c.dims();
  pick(dims, c.integer("axis", -1)) = pick(need(c.argument("k", 1)), 0);
  c.out().dims = c.out(1).dims = dims;
}

inline void loss(call& c) {
  c.out().dims = c.text("reduction", "mean") == "none" ? c.in(1).dims : terms();
  c.out(1).dims = c.in(0).dims;
}

inline void layer_norm(call& c) {
  same_shape(c);
  terms dims = part_of(c.dims(), 0, axis_of(c.integer("axis", -1), c.dims().size()));
  dims.resize(c.dims().size(), 1);
  c.out(1).dims = c.out(2).dims = dims;
}

/// The fourth output is the sum before it is normalised.
inline void skip_layer_norm(call& c) { c.out() = c.out(3) = {c.in(0).type, c.in(0).dims}; }

inline void embed_layer_norm(call& c) {
  c.out(1) = {dtype::int32, terms{pick(c.dims(), 0)}};
  c.out() = c.out(2) = {c.in(2).type, joined(c.dims(), {pick(c.dims(2), 1)})};
}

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

inline void stft(call& c) {
  c.out().dims = terms{pick(c.dims(), 0), {}, {}, 2};
  const term length = c.has(3) ? c.size(3) : pick(c.dims(2), 0);
  c.out().dims = terms{pick(c.dims(), 0), (pick(c.dims(), 1) - length) / c.size(1) + 1,
                       c.integer("onesided", 1) != 0 ? length / 2 + 1 : length, 2};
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

inline void projected_attention(call& c) {
  const auto widths = c.list("qkv_hidden_sizes");
  fused_attention(c, widths ? term(pick(*widths, 2)) : pick(c.dims(1), 1) / 3, 5);
}

inline void multi_head_attention(call& c) {
  const terms& v = c.dims(2);
  fused_attention(c, v.size() == 3 ? v[2] : pick(v, 1) * pick(v, 3), 4);
}

inline void group_query_attention(call& c) {
  const term heads = c.integer("num_heads");
  const term packed = heads + term(c.integer("kv_num_heads")) * 2;
  fused_attention(c, c.has(1) ? pick(c.dims(), 2) : pick(c.dims(), 2) / packed * heads, 4);
  if (c.has(3)) c.out(1).type = c.out(2).type = c.in(3).type;  // A cache may be quantised.
}

}  // namespace fxgraph::onnx::rules
