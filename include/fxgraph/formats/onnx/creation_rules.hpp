#pragma once

#include <algorithm>
#include <cstddef>

#include <fxgraph/formats/onnx/axes.hpp>
#include <fxgraph/formats/onnx/elementwise_rules.hpp>

// Rules for operators that measure a tensor, or make one from sizes.

namespace fxgraph::onnx::rules {

/// The dimensions from `start` to `end` become the elements.
inline void read_shape(call& c) {
  c.out().dims = terms(1);
  const auto rank = std::ssize(c.dims());
  const auto first = clamp_place(c.integer("start", 0), rank, 0, rank);
  const auto last = std::max(first, clamp_place(c.integer("end", rank), rank, 0, rank));
  c.out().dims = terms{last - first};
  c.out().elements.assign(c.dims().begin() + first, c.dims().begin() + last);
}

/// No dimensions.
inline void scalar(call& c) { c.out().dims = terms(); }

/// The product of the dimensions becomes the element.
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

/// A Constant that is no weight, such as one whose value comes from a function's caller.
inline void constant(call& c) {
  const auto [name, given] = pick(*c.attributes, 0);
  const bool is_empty = name == "value_ints" && given->integers.empty() && given->tensors.empty();
  c.out() = is_empty ? facts{dtype::int64, terms{0}} : tensor_in(*c.model, *given);
}

/// The input lists the dimensions; the fill is float32 zero by default.
inline void constant_of_shape(call& c) {
  const attribute_proto* given = c.find("value");
  const facts fill = given ? tensor_in(*c.model, *given) : facts{dtype::float32, terms(), {0}};
  c.out().type = fill.type;
  c.out().dims = c.sizes(0);
  c.fold([&](const integers&) { return pick(fill.elements, 0); });
}

/// An attribute lists the dimensions.
inline void shape_attribute(call& c) { c.out().dims = c.argument("shape", 0); }

/// [batch, sample_size], of int32 by default.
inline void samples(call& c) {
  c.out().type = dtype_of_code(c.integer("dtype", 6));
  c.out().dims = terms{pick(c.dims(), 0), c.integer("sample_size", 1)};
}

/// A vector as long as the input says.
inline void window(call& c) { c.out().dims = terms{c.size(0)}; }

/// Known only where start, limit and step are whole numbers.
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

}  // namespace fxgraph::onnx::rules
