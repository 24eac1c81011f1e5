#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include <fxgraph/core/operation.hpp>
#include <fxgraph/formats/onnx/elementwise_rules.hpp>

// What follows from an Einsum's equation: its shape, its family and its dot products.

namespace fxgraph::onnx {

/// The equation of a call, with one dot for each ellipsis. Throws `not_known` if it is unsound.
struct equation {
  std::vector<std::string> operands{1};
  std::string result{};

  explicit equation(const call& c) {
    std::string text(c.text("equation", ""));
    std::erase(text, ' ');
    for (std::size_t at = 0; (at = text.find("...", at)) != std::string::npos;) text.erase(++at, 2);
    const std::size_t arrow = text.find("->");
    std::map<char, int> uses;  // In order, with the dot first.
    for (const char letter : text.substr(0, arrow)) {
      if (letter == ',') {
        operands.emplace_back();
      } else {
        operands.back() += letter;
        ++uses[letter];
      }
    }
    require(operands.size() == c.inputs.size());
    for (const auto& [letter, count] : uses) {
      if (count == 1 || letter == '.') result += letter;
    }
    if (arrow != std::string::npos) result = text.substr(arrow + 2);
  }

  /// The letter of each axis of an operand that has `rank` of them.
  std::string axes(std::size_t operand, std::size_t rank) const {
    std::string letters = operands[operand];
    const std::size_t dot = letters.find('.');
    if (dot != std::string::npos && letters.size() <= rank + 1) {
      letters.replace(dot, 1, rank + 1 - letters.size(), '.');
    }
    require(letters.size() == rank);
    return letters;
  }

  /// Those of `letters` that are summed over.
  std::string summed(std::string letters) const {
    std::erase_if(letters, [&](char letter) { return result.contains(letter); });
    return letters;
  }

  /// It is a matrix product only if it has several operands and sums over something.
  op_family family() const {
    const bool sums = std::ranges::any_of(
        operands, [&](const std::string& letters) { return !summed(letters).empty(); });
    if (operands.size() > 1) return sums ? op_family::matmul : op_family::elementwise;
    return sums ? op_family::reduction : op_family::layout;
  }
};

/// One dot product for each element of the result, if two operands sum over the same axes and one
/// has them side by side. The cost of any other equation depends on the order of its steps.
inline std::vector<dot_products> einsum_products(const call& c) {
  const equation parts(c);
  require(parts.operands.size() == 2);
  const std::string left = parts.axes(0, c.dims(0).size());
  const std::string right = parts.axes(1, c.dims(1).size());
  const std::string shared = parts.summed(parts.operands[0]);
  require(std::ranges::is_permutation(shared, parts.summed(parts.operands[1])));
  for (const char letter : shared) {  // Neither a diagonal, nor a size of 1 that is broadcast.
    require(letter != '.' && std::ranges::count(shared, letter) == 1);
    require(c.dims(0)[left.find(letter)].is(1) == c.dims(1)[right.find(letter)].is(1));
  }
  for (const unsigned operand : {0U, 1U}) {
    const std::string& letters = operand == 0 ? left : right;
    const std::size_t first = letters.find_first_of(shared);
    const std::size_t last = letters.find_last_of(shared);
    if (last - first + 1 != shared.size()) continue;
    return {{.along = operand, .first = static_cast<int>(first), .last = static_cast<int>(last)}};
  }
  return {};
}

namespace rules {

/// Each letter takes the size that its axes broadcast to.
inline void einsum(call& c) {
  const equation parts(c);
  std::map<char, terms> dims_of;
  for (std::size_t input = 0; input < c.inputs.size(); ++input) {
    const std::string letters = parts.axes(input, c.dims(input).size());
    if (parts.operands[input].contains('.')) dims_of.try_emplace('.');
    for (std::size_t axis = 0, end = 0; axis < letters.size(); axis = end) {
      end = letters[axis] == '.' ? letters.rfind('.') + 1 : axis + 1;
      terms& sizes = dims_of[letters[axis]];
      sizes = broadcast_dims(sizes, part_of(c.dims(input), axis, end));
    }
  }
  terms dims;
  for (const char letter : parts.result) {
    require(dims_of.contains(letter) && std::ssize(dims) <= max_terms);
    dims = joined(dims, dims_of[letter]);
  }
  c.out().dims = dims;
}

}  // namespace rules
}  // namespace fxgraph::onnx
