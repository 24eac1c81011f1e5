#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include <fxgraph/formats/onnx/axes.hpp>
#include <fxgraph/formats/onnx/elementwise_rules.hpp>

// Rules for operators that select elements by their places or their values.

namespace fxgraph::onnx::rules {

/// Cuts one dimension down to a slice, and returns the slice's first place.
inline term slice_axis(term& size, const term& start, const term& stop, const term& step) {
  const bool to_the_end = stop.number.value_or(0) >= INT32_MAX || stop.same_as(size);
  if (!size.number && start.is(0) && step.is(1) && to_the_end) return 0;
  const term whole = std::exchange(size, {});
  if (!whole.number || !start.number || !stop.number || !step.number) return {};
  const std::int64_t count = *whole.number;
  const std::int64_t back = *step.number < 0 ? 1 : 0;
  if (back == 1 && *stop.number >= INT32_MAX) return {};  // onnxruntime reads this its own way.
  const term first = clamp_place(*start.number, count, 0, count - back);
  size = count == 0
             ? 0
             : step_count(first, clamp_place(*stop.number, count, -back, count - back), step);
  return first;
}

/// Cuts each named axis by its start, end and step.
inline void slice(call& c) {
  terms dims = keep_rank(c);
  const terms starts = need(c.argument("starts", 1));
  const terms stops = need(c.argument("ends", 2));
  const integers axes = axes_or_first(c, 3, starts.size());
  const terms steps = c.has(4) ? c.sizes(4) : terms(starts.size(), 1);
  terms firsts;
  for (std::int64_t i = 0; i < std::ssize(starts); ++i) {
    firsts.push_back(
        slice_axis(pick(dims, pick(axes, i)), pick(starts, i), pick(stops, i), pick(steps, i)));
  }
  c.out().dims = dims;
  c.fold([&](integers at) {
    for (std::size_t i = 0; i < starts.size(); ++i) {
      pick(at, axes[i]) = need((firsts[i] + steps[i] * pick(at, axes[i])).number);
    }
    return c.in(0).at(at);
  });
}

/// The dimensions of the indices take the place of one axis.
inline void gather_along(call& c, std::int64_t named_axis) {
  const terms& dims = c.dims();
  const std::size_t axis = axis_of(named_axis, dims.size());
  c.out().dims =
      joined(joined(part_of(dims, 0, axis), c.dims(1)), part_of(dims, axis + 1, dims.size()));
  if (c.in(0).elements.empty()) return;
  c.fold([&](const integers& at) {
    const std::size_t after = axis + c.dims(1).size();
    const std::int64_t index = need(c.in(1).at(part_of(at, axis, after)).number);
    integers from = part_of(at, 0, axis);
    from.push_back(
        static_cast<std::int64_t>(axis_of(index, static_cast<std::size_t>(*dims[axis].number))));
    return c.in(0).at(joined(from, part_of(at, after, at.size())));
  });
}

/// Gathers along `axis`.
inline void gather(call& c) { gather_along(c, c.integer("axis", 0)); }

/// How many of onnxruntime's packed elements each byte holds.
inline std::int64_t elements_per_byte(const call& c) {
  const std::int64_t bits = c.integer("bits", 4);
  require(bits == 2 || bits == 4 || bits == 8);
  return 8 / bits;
}

/// Gathers from a quantised table, whose last axis may be packed into bytes.
inline void gather_blocks(call& c) {
  require(c.in(0).type != dtype::unknown);
  const term widening = c.in(0).type == dtype::uint8 ? elements_per_byte(c) : 1;
  gather_along(c, c.integer("gather_axis", 0));
  if (!c.out().dims->empty()) c.out().dims->back() = c.out().dims->back() * widening;
}

/// One element for each index.
inline void like_indices(call& c) { c.out().dims = c.in(1).dims; }

/// The last axis of the indices tells how many axes of the data they use up.
inline void gather_nd(call& c) {
  const terms& indices = c.dims(1);
  const term used = pick(indices, -1) + c.integer("batch_dims", 0);
  c.out().dims =
      joined(part_of(indices, 0, indices.size() - 1),
             part_of(c.dims(), static_cast<std::size_t>(need(used.number)), c.dims().size()));
}

/// [rank, a count that depends on the data].
inline void non_zero(call& c) {
  c.out().dims = terms(2);
  if (!c.dims().empty()) c.out().dims = terms{std::ssize(c.dims()), {}};
}

/// The length of `axis` depends on the data. With no axis, the result is flat.
inline void compress(call& c) {
  if (c.find("axis") == nullptr) return void(c.out().dims = terms(1));
  terms dims = c.dims();
  pick(dims, c.integer("axis")) = {};
  c.out().dims = dims;
}

/// As `compress`, with three vectors of indices.
inline void unique(call& c) {
  c.out(1).dims = c.out(2).dims = c.out(3).dims = terms(1);
  compress(c);
}

/// Adds an axis as long as the depth.
inline void one_hot(call& c) {
  terms dims = c.dims();
  const auto axis = static_cast<std::ptrdiff_t>(axis_of(c.integer("axis", -1), dims.size() + 1));
  dims.insert(dims.begin() + axis, convert(pick(c.elements(1), 0), c.in(1).type, dtype::int64));
  c.out().dims = dims;
}

/// Values and indices, with `k` along the axis.
inline void top_k(call& c) {
  terms dims = c.dims();
  pick(dims, c.integer("axis", -1)) = pick(need(c.argument("k", 1)), 0);
  c.out().dims = c.out(1).dims = dims;
}

/// Three indices for each box that is kept.
inline void selected_boxes(call& c) { c.out().dims = terms{{}, 3}; }

}  // namespace fxgraph::onnx::rules
