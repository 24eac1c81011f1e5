#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <fxgraph/formats/onnx/axes.hpp>
#include <fxgraph/formats/onnx/elementwise_rules.hpp>

// Rules for operators that rearrange, repeat, join or part tensors.

namespace fxgraph::onnx::rules {

/// New dimensions for the same elements in the same order.
inline void keep_elements(call& c, const terms& dims) {
  c.out().dims = dims;
  c.out().elements = c.in(0).elements;
}

/// The product of `all` over that of `some`. Symbols that are in both cancel.
inline term quotient(terms all, terms some) {
  for (term& divisor : some) {
    const auto twin = std::ranges::find_if(all, [&](const term& t) { return t.same_as(divisor); });
    if (twin != all.end() && !divisor.is(0)) *twin = divisor = 1;
  }
  const auto symbol = std::ranges::find_if(all, [](const term& t) { return !t.symbol.empty(); });
  const term factor = symbol == all.end() ? 1 : std::exchange(*symbol, 1);
  const term whole = product(all) / product(some);
  return (whole * product(some)).same_as(product(all)) ? whole * factor : term();
}

/// 0 copies a dimension unless `allowzero`, and -1 takes what is left.
inline void reshape(call& c) {
  terms dims = need(c.argument("shape", 1));
  const auto& given = c.in(0).dims;
  for (std::size_t i = 0; i < dims.size() && c.integer("allowzero", 0) == 0; ++i) {
    if (dims[i].is(0)) dims[i] = given && i < given->size() ? (*given)[i] : term();
  }
  const auto rest = std::ranges::find_if(dims, [](const term& size) { return size.is(-1); });
  if (rest != dims.end()) {
    *rest = 1;
    *rest = given ? quotient(*given, dims) : term();
  }
  keep_elements(c, dims);
}

/// A matrix, folded at `axis`.
inline void flatten(call& c) {
  c.out().dims = terms(2);
  const terms& dims = c.dims();
  const std::int64_t axis = c.integer("axis", 1);
  const std::size_t cut = axis == std::ssize(dims) ? dims.size() : axis_of(axis, dims.size());
  keep_elements(c, {product(part_of(dims, 0, cut)), product(part_of(dims, cut, dims.size()))});
}

/// Drops the named axes, or else every one of size 1.
inline void squeeze(call& c) {
  const auto axes = c.argument("axes", 1);
  // Runtimes disagree on whether an empty list means every axis or none.
  require(!axes || !axes->empty());
  const auto named = flag_axes(axes.value_or(terms()), c.dims().size());
  terms dims;
  for (std::size_t i = 0; i < named.size(); ++i) {
    if (!(axes ? named[i] : need(c.dims()[i].number) == 1)) dims.push_back(c.dims()[i]);
  }
  keep_elements(c, dims);
}

/// Adds axes of size 1, at places in the result.
inline void unsqueeze(call& c) {
  const terms axes = need(c.argument("axes", 1));
  terms dims(c.dims().size() + axes.size());
  c.out().dims = dims;
  const auto added = flag_axes(axes, dims.size());
  std::int64_t next = 0;
  for (std::size_t i = 0; i < dims.size(); ++i) dims[i] = added[i] ? 1 : pick(c.dims(), next++);
  keep_elements(c, dims);
}

/// Orders the axes by `perm`, or else reverses them.
inline void transpose(call& c) {
  integers order = all_axes(c.find("perm") == nullptr ? c.dims().size() : 0);
  std::ranges::reverse(order);
  order = c.list("perm").value_or(order);
  terms dims(order.size());
  c.out().dims = dims;
  for (std::size_t i = 0; i < dims.size(); ++i) dims[i] = pick(c.dims(), order[i]);
  c.out().dims = dims;
  c.fold([&](const integers& at) {
    integers from(at.size());
    for (std::size_t i = 0; i < at.size(); ++i) pick(from, order[i]) = at[i];
    return c.in(0).at(from);
  });
}

/// Broadcasts the input against a list of sizes.
inline void expand(call& c) {
  c.out().dims = broadcast_dims(c.dims(), c.sizes(1));
  c.fold([&](const integers& at) { return c.in(0).at(at); });
}

/// Multiplies each dimension by its count of repeats.
inline void tile(call& c) {
  terms dims = keep_rank(c);
  const terms repeats = c.sizes(1);
  require(repeats.size() == dims.size() && !c.has(2));
  for (std::size_t i = 0; i < dims.size(); ++i) dims[i] = dims[i] * repeats[i];
  c.out().dims = dims;
}

/// Sums the sizes along `axis`. Any input may tell the others.
inline void concat(call& c) {
  const std::int64_t axis = c.integer("axis", 1);
  const auto ranked =
      std::ranges::find_if(c.inputs, [](const facts* in) { return in && in->dims; });
  terms dims = c.dims(static_cast<std::size_t>(ranked - c.inputs.begin()));
  term total = 0;
  for (std::size_t input = 0; input < c.inputs.size(); ++input) {
    const terms next = c.in(input).dims.value_or(terms(dims.size()));
    require(next.size() == dims.size());
    total = total + pick(next, axis);
    for (std::size_t i = 0; i < dims.size(); ++i) {
      if (next[i].number || dims[i].is_unknown()) dims[i] = next[i];
    }
  }
  pick(dims, axis) = total;
  c.out().dims = dims;
  c.fold([&](integers at) {
    for (std::size_t input = 0;; ++input) {
      const std::int64_t length = need(pick(c.dims(input), axis).number);
      if (pick(at, axis) < length) return c.in(input).at(at);
      pick(at, axis) -= length;
    }
  });
}

/// The result's scale and zero point come first, and each operand is followed by its own.
inline void quantized_concat(call& c) {
  call plain{c.model, c.op, c.attributes, {}, c.outputs};
  for (std::size_t input = 2; input < c.inputs.size(); input += 3)
    plain.inputs.push_back(c.inputs[input]);
  concat(plain);
  c.out().dims = plain.out().dims;
}

/// Parts of the given lengths, or else equal ones with a shorter last.
inline void split(call& c) {
  const std::int64_t axis = c.integer("axis", 0);
  terms dims = c.dims();
  const term whole = std::exchange(pick(dims, axis), {});
  for (facts& output : c.outputs) output.dims = dims;
  const std::int64_t count = std::ssize(c.outputs);
  const auto given = c.argument("split", 1);
  const term even = (whole + (count - 1)) / count;
  for (std::int64_t i = 0; i < count; ++i) {
    const term length = given ? pick(*given, i) : i + 1 < count ? even : whole - even * i;
    pick(*pick(c.outputs, i).dims, axis) = length;
  }
  if (dims.size() != 1 || c.in(0).elements.empty()) return;
  std::size_t first = 0;
  for (facts& output : c.outputs) {
    const auto last = first + static_cast<std::size_t>(need(product(*output.dims).number));
    output.elements = part_of(c.in(0).elements, std::exchange(first, last), last);
  }
}

/// Trades channels for square blocks of pixels, or the reverse.
inline void move_blocks(call& c) {
  const terms& d = c.dims();
  require(d.size() == 4);
  const term side = c.integer("blocksize");
  c.out().dims = c.op == "DepthToSpace"
                     ? terms{d[0], d[1] / (side * side), d[2] * side, d[3] * side}
                     : terms{d[0], d[1] * side * side, d[2] / side, d[3] / side};
}

}  // namespace fxgraph::onnx::rules
