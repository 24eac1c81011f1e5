#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include <fxgraph/formats/onnx/call.hpp>

// Rules for operators that work element by element, with the arithmetic that sizes go through.

namespace fxgraph::onnx::rules {

/// The first output has the shape of the first input.
inline void same_shape(call& c) { c.out().dims = c.in(0).dims; }

/// Every output has the shape of the first input.
inline void same_shapes(call& c) {
  for (facts& output : c.outputs) output.dims = c.in(0).dims;
}

/// All that is known of the input holds of the output.
inline void identity(call& c) { c.out() = c.in(0); }

/// A size other than 1 decides, since the model would not run if its partner disagreed.
inline terms broadcast_dims(terms a, terms b) {
  if (a.size() < b.size()) a.swap(b);
  for (std::size_t i = 0; i < b.size(); ++i) {
    term& size = a[a.size() - b.size() + i];
    if (b[i].is(1) || size.same_as(b[i])) continue;
    if (size.is(1) || (!size.number && b[i].number)) {
      size = b[i];
    } else if (!size.number || b[i].number) {
      size = {};
    }
  }
  return a;
}

/// All inputs broadcast together, as in numpy.
inline void broadcast(call& c) {
  if (c.integer("broadcast", 0) != 0) return same_shape(c);  // Before opset 7.
  terms dims;
  for (std::size_t i = 0; i < c.inputs.size(); ++i) dims = broadcast_dims(dims, c.dims(i));
  c.out().dims = dims;
}

/// A binary operator of onnxruntime's, with a scale and a zero point after each operand.
inline void quantized_broadcast(call& c) { c.out().dims = broadcast_dims(c.dims(0), c.dims(3)); }

/// A binary operator on two float32 elements, if it is one that sizes go through.
inline term combine_reals(std::string_view op, const term& x, const term& y) {
  if (!x.number || !y.number) return {};
  const float a = real_of_bits(*x.number);
  const float b = real_of_bits(*y.number);
  if (op == "Add" || op == "Sub") return term_of_real(op == "Add" ? a + b : a - b);
  if (op == "Mul") return term_of_real(a * b);
  return op == "Div" && b != 0 ? term_of_real(a / b) : term();
}

/// A binary operator on two integers or symbols, if it is one that sizes go through.
inline term combine(std::string_view op, const term& x, const term& y) {
  if (op == "Add" || op == "Sub") return op == "Add" ? x + y : x - y;
  if (op == "Mul" || op == "Div") return op == "Mul" ? x * y : x / y;
  // Exporters test sizes against -1, and a symbol is a size.
  if (op == "Equal" && !x.symbol.empty() && y.number.value_or(0) < 0) return 0;
  if (op == "Equal" && x.same_as(y)) return 1;
  if (!x.number || !y.number) return {};
  const std::int64_t a = *x.number;
  const std::int64_t b = *y.number;
  if (op == "Max" || op == "Min") return op == "Max" ? std::max(a, b) : std::min(a, b);
  if (op == "And" || op == "Or") return op == "And" ? a != 0 && b != 0 : a != 0 || b != 0;
  if (op == "Less" || op == "GreaterOrEqual") return (a < b) == (op == "Less");
  if (op == "Greater" || op == "LessOrEqual") return (a > b) == (op == "Greater");
  if (op == "Equal") return 0;
  if (b <= 0 || (op != "Mod" && op != "Fmod")) return {};
  return op == "Mod" && a % b < 0 ? a % b + b : a % b;
}

/// Broadcasts, and computes a small result.
inline void arithmetic(call& c) {
  broadcast(c);
  if (c.inputs.size() != 2 || c.find("axis") != nullptr) return;
  const auto apply = c.in(0).type == dtype::float32 ? combine_reals : combine;
  const std::string_view op = c.integer("fmod", 0) != 0 ? "Fmod" : c.op;
  c.fold([&](const integers& at) { return apply(op, c.in(0).at(at), c.in(1).at(at)); });
}

/// Keeps the shape, and computes a small result.
inline void unary(call& c) {
  same_shape(c);
  c.fold([&](const integers& at) -> term {
    const term x = c.in(0).at(at);
    if (!x.number) return {};
    if (c.in(0).type != dtype::float32) {
      if (c.op == "Not") return x.is(0);
      return c.op == "Neg" ? x * -1 : c.op == "Abs" ? x * (*x.number < 0 ? -1 : 1) : term();
    }
    const float real = real_of_bits(*x.number);
    if (c.op == "Floor") return term_of_real(std::floor(real));
    if (c.op == "Ceil") return term_of_real(std::ceil(real));
    return c.op == "Sqrt" ? term_of_real(std::sqrt(real)) : term();
  });
}

/// Broadcasts, and selects the elements of a small result.
inline void where(call& c) {
  broadcast(c);
  c.fold([&](const integers& at) {
    const term condition = c.in(0).at(at);
    return condition.number ? c.in(condition.is(0) ? 2 : 1).at(at) : term();
  });
}

/// An element as another dtype holds it. Reals round toward zero.
inline term convert(const term& x, dtype from, dtype to) {
  if (from == to || (from != dtype::float32 && (to == dtype::int64 || to == dtype::int32)))
    return x;
  if (!x.number) return {};
  if (from != dtype::float32) {
    return to == dtype::boolean ? !x.is(0) : term_of_real(static_cast<float>(*x.number));
  }
  const float real = real_of_bits(*x.number);
  if (to == dtype::boolean) return real != 0;
  return std::abs(real) < 0x1p62F ? static_cast<std::int64_t>(real) : term();
}

/// Keeps the shape, and converts a small result.
inline void cast(call& c) {
  same_shape(c);
  c.fold([&](const integers& at) { return convert(c.in(0).at(at), c.in(0).type, c.out().type); });
}

/// The tensor, then a scalar scale and zero point.
inline void dynamic_quantize(call& c) {
  c.out(1).dims = c.out(2).dims = terms();
  same_shape(c);
}

}  // namespace fxgraph::onnx::rules
