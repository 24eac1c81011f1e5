#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <vector>

#include <fxgraph/formats/onnx/elementwise_rules.hpp>

// Rules for operators that make, measure or rearrange tensors.

namespace fxgraph::onnx::rules {

inline integers all_axes(std::size_t rank) {
  integers axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

/// The axes that an argument names, or else the first `count`.
inline integers axes_or_first(const call& c, std::size_t input, std::size_t count) {
  const auto given = c.argument("axes", input);
  return given ? numbers_of(*given) : all_axes(count);
}

inline std::vector<bool> flag_axes(const terms& axes, std::size_t rank) {
  std::vector<bool> flags(rank);
  for (const std::int64_t axis : numbers_of(axes)) flags[axis_of(axis, rank)] = true;
  return flags;
}

/// A place among `count` items, as Python's slices read it.
inline std::int64_t clamp_place(std::int64_t place, std::int64_t count, std::int64_t low,
                                std::int64_t high) {
  return std::max(low, std::min(place < 0 ? place + count : place, high));
}

inline void read_shape(call& c) {
  c.out().dims = terms(1);
  const auto rank = std::ssize(c.dims());
  const auto first = clamp_place(c.integer("start", 0), rank, 0, rank);
  const auto last = std::max(first, clamp_place(c.integer("end", rank), rank, 0, rank));
  c.out().dims = terms{last - first};
  c.out().elements.assign(c.dims().begin() + first, c.dims().begin() + last);
}

inline void scalar(call& c) { c.out().dims = terms(); }

inline void read_size(call& c) {
  scalar(c);
  c.out().elements = {product(c.dims())};
}

/// What an attribute holds, as a tensor.
inline facts tensor_in(const model_proto& model, const attribute_proto& given) {
  if (!given.tensors.empty()) return model.tensors[given.tensors.front()].known;
  const terms elements = elements_of(given);
  require(!elements.empty());
  return {given.reals.empty() ? dtype::int64 : dtype::float32,
          given.is_list ? terms{std::ssize(elements)} : terms(), elements};
}

inline void constant(call& c) {
  const auto [name, given] = pick(*c.attributes, 0);
  const bool is_empty = name == "value_ints" && given->integers.empty() && given->tensors.empty();
  c.out() = is_empty ? facts{dtype::int64, terms{0}} : tensor_in(*c.model, *given);
}

inline void constant_of_shape(call& c) {
  const attribute_proto* given = c.find("value");
  const facts fill = given ? tensor_in(*c.model, *given) : facts{dtype::float32, terms(), {0}};
  c.out().type = fill.type;
  c.out().dims = c.sizes(0);
  c.fold([&](const integers&) { return pick(fill.elements, 0); });
}

inline void shape_attribute(call& c) { c.out().dims = c.argument("shape", 0); }
inline void samples(call& c) {
  c.out().type = dtype_of_code(c.integer("dtype", 6));
  c.out().dims = terms{pick(c.dims(), 0), c.integer("sample_size", 1)};
}
inline void window(call& c) { c.out().dims = terms{c.size(0)}; }

/// How many steps from `start` stay before `stop`.
inline term step_count(const term& start, const term& stop, const term& step) {
  if (!step.number) return {};
  const term count = (stop - start + (step - (*step.number > 0 ? 1 : -1))) / step;
  return count.number.value_or(0) < 0 ? 0 : count;
}

inline void range(call& c) {
  c.out().dims = terms(1);
  const auto whole = [&](std::size_t input) {  // Fractional steps would depend on rounding.
    const term given = pick(c.elements(input), 0);
    const term number = convert(given, c.in(input).type, dtype::int64);
    require(convert(number, dtype::int64, c.in(input).type).same_as(given));
    return number;
  };
  c.out().dims = terms{step_count(whole(0), whole(1), whole(2))};
  c.fold([&](const integers& at) {
    return convert(whole(0) + whole(2) * at[0], dtype::int64, c.out().type);
  });
}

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

inline void flatten(call& c) {
  c.out().dims = terms(2);
  const terms& dims = c.dims();
  const std::int64_t axis = c.integer("axis", 1);
  const std::size_t cut = axis == std::ssize(dims) ? dims.size() : axis_of(axis, dims.size());
  keep_elements(c, {product(part_of(dims, 0, cut)), product(part_of(dims, cut, dims.size()))});
}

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

inline void unsqueeze(call& c) {
  const terms axes = need(c.argument("axes", 1));
  terms dims(c.dims().size() + axes.size());
  c.out().dims = dims;
  const auto added = flag_axes(axes, dims.size());
  std::int64_t next = 0;
  for (std::size_t i = 0; i < dims.size(); ++i) dims[i] = added[i] ? 1 : pick(c.dims(), next++);
  keep_elements(c, dims);
}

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

inline void expand(call& c) {
  c.out().dims = broadcast_dims(c.dims(), c.sizes(1));
  c.fold([&](const integers& at) { return c.in(0).at(at); });
}

/// Gives the output the rank of the input, and returns the input's dimensions to be changed.
inline terms keep_rank(call& c) {
  c.out().dims = terms(c.dims().size());
  return c.dims();
}

inline void same_rank(call& c) { keep_rank(c); }

inline void tile(call& c) {
  terms dims = keep_rank(c);
  const terms repeats = c.sizes(1);
  require(repeats.size() == dims.size() && !c.has(2));
  for (std::size_t i = 0; i < dims.size(); ++i) dims[i] = dims[i] * repeats[i];
  c.out().dims = dims;
}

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

inline void gather(call& c) { gather_along(c, c.integer("axis", 0)); }

/// How many of onnxruntime's packed elements each byte holds.
inline std::int64_t elements_per_byte(const call& c) {
  const std::int64_t bits = c.integer("bits", 4);
  require(bits == 2 || bits == 4 || bits == 8);
  return 8 / bits;
}

inline void gather_blocks(call& c) {
  require(c.in(0).type != dtype::unknown);
  const term widening = c.in(0).type == dtype::uint8 ? elements_per_byte(c) : 1;
  gather_along(c, c.integer("gather_axis", 0));
  if (!c.out().dims->empty()) c.out().dims->back() = c.out().dims->back() * widening;
}

inline void like_indices(call& c) { c.out().dims = c.in(1).dims; }

inline void gather_nd(call& c) {
  const terms& indices = c.dims(1);
  const term used = pick(indices, -1) + c.integer("batch_dims", 0);
  c.out().dims =
      joined(part_of(indices, 0, indices.size() - 1),
             part_of(c.dims(), static_cast<std::size_t>(need(used.number)), c.dims().size()));
}

inline void non_zero(call& c) {
  c.out().dims = terms(2);
  if (!c.dims().empty()) c.out().dims = terms{std::ssize(c.dims()), {}};
}

inline void compress(call& c) {
  if (c.find("axis") == nullptr) return void(c.out().dims = terms(1));
  terms dims = c.dims();
  pick(dims, c.integer("axis")) = {};
  c.out().dims = dims;
}

inline void unique(call& c) {
  c.out(1).dims = c.out(2).dims = c.out(3).dims = terms(1);
  compress(c);
}

inline void one_hot(call& c) {
  terms dims = c.dims();
  const auto axis = static_cast<std::ptrdiff_t>(axis_of(c.integer("axis", -1), dims.size() + 1));
  dims.insert(dims.begin() + axis, convert(pick(c.elements(1), 0), c.in(1).type, dtype::int64));
  c.out().dims = dims;
}

inline void pad(call& c) {
  terms dims = keep_rank(c);
  const terms pads = need(c.argument("pads", 1));
  const integers axes = axes_or_first(c, 3, dims.size());
  require(pads.size() == 2 * axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    pick(dims, axes[i]) = pick(dims, axes[i]) + (pads[i] + pads[i + axes.size()]);
  }
  c.out().dims = dims;
}

/// onnxruntime multiplies in single precision and the standard does not say, so both must agree.
inline term scaled(const term& size, const term& scale) {
  if (scale.same_as(term_of_real(1))) return size;
  if (!size.number || !scale.number) return {};
  const float factor = real_of_bits(*scale.number);
  const float rounded = std::floor(static_cast<float>(*size.number) * factor);
  const bool agree = rounded == std::floor(static_cast<double>(*size.number) * factor);
  return agree ? convert(term_of_real(rounded), dtype::float32, dtype::int64) : term();
}

inline void resize(call& c) {
  terms dims = keep_rank(c);
  const integers axes = c.list("axes").value_or(all_axes(dims.size()));
  const bool by_size = c.has(3) && !c.sizes(3).empty();
  require(by_size ? c.text("keep_aspect_ratio_policy", "stretch") == "stretch"
                  : c.text("coordinate_transformation_mode", "") != "tf_crop_and_resize");
  const attribute_proto* scales = c.find("scales");
  const terms given = scales ? elements_of(*scales)
                             : c.elements(by_size                ? 3
                                          : c.inputs.size() == 2 ? 1
                                                                 : 2);
  require(given.size() == axes.size());
  for (std::size_t i = 0; i < axes.size(); ++i) {
    pick(dims, axes[i]) = by_size ? given[i] : scaled(pick(dims, axes[i]), given[i]);
  }
  c.out().dims = dims;
}

inline void move_blocks(call& c) {
  const terms& d = c.dims();
  require(d.size() == 4);
  const term side = c.integer("blocksize");
  c.out().dims = c.op == "DepthToSpace"
                     ? terms{d[0], d[1] / (side * side), d[2] * side, d[3] * side}
                     : terms{d[0], d[1] * side * side, d[2] / side, d[3] / side};
}

}  // namespace fxgraph::onnx::rules
