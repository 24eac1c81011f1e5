#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <fxgraph/formats/onnx/messages.hpp>

namespace fxgraph::onnx {

using integers = std::vector<std::int64_t>;

/// Ends a rule that needs something which is unknown or absurd. What it gave until then stands.
struct not_known {};

/// Throws `not_known` unless the condition holds.
inline void require(bool condition) {
  if (!condition) throw not_known{};
}

/// The value, if there is one; else throws `not_known`.
template <class T>
const T& need(const std::optional<T>& wanted) {
  require(wanted.has_value());
  return *wanted;
}

/// An axis as a place among `rank`. A negative one counts from the end.
inline std::size_t axis_of(std::int64_t axis, std::size_t rank) {
  const auto count = static_cast<std::int64_t>(rank);
  require(axis >= -count && axis < count);
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

/// The item at an axis.
decltype(auto) pick(auto&& items, std::int64_t axis) { return items[axis_of(axis, items.size())]; }

/// Throws `not_known` unless all are numbers.
inline integers numbers_of(const terms& items) {
  integers numbers;
  for (const term& item : items) numbers.push_back(need(item.number));
  return numbers;
}

/// Items `first` up to `last`.
template <class T>
std::vector<T> part_of(const std::vector<T>& items, std::size_t first, std::size_t last) {
  require(first <= last && last <= items.size());
  return {items.data() + first, items.data() + last};
}

/// `front`, then `back`.
template <class T>
std::vector<T> joined(std::vector<T> front, const std::vector<T>& back) {
  front.append_range(back);
  return front;
}

/// An attribute under the name that its node knows it by, with any reference followed.
struct bound_attribute {
  std::string_view name{};
  const attribute_proto* given = nullptr;
};

/// One use of an operator, as a rule sees it. Asking for what is not known throws `not_known`.
struct call {
  const model_proto* model = nullptr;
  std::string_view op{};
  const std::vector<bound_attribute>* attributes = nullptr;
  std::vector<const facts*> inputs{};  ///< Null where an argument is left out.
  std::vector<facts> outputs{};
  facts spare{};  ///< Takes what a rule says of an output that the node does not have.

  bool has(std::size_t input) const { return input < inputs.size() && inputs[input] != nullptr; }
  const facts& in(std::size_t input) const {
    require(has(input));
    return *inputs[input];
  }
  const terms& dims(std::size_t input = 0) const { return need(in(input).dims); }
  facts& out(std::size_t output = 0) { return output < outputs.size() ? outputs[output] : spare; }

  /// The elements of a small input, some or all of which may be unknown.
  terms elements(std::size_t input) const {
    if (!in(input).elements.empty()) return in(input).elements;
    const std::int64_t count = need(product(dims(input)).number);
    require(count <= max_terms);
    return terms(static_cast<std::size_t>(count));
  }
  /// The same, where they must be integers.
  terms sizes(std::size_t input) const {
    require(in(input).type != dtype::float32);
    return elements(input);
  }
  term size(std::size_t input) const { return pick(sizes(input), 0); }

  /// An attribute, or null. The next four give its content.
  const attribute_proto* find(std::string_view name) const {
    const auto found = std::ranges::find(*attributes, name, &bound_attribute::name);
    return found == attributes->end() ? nullptr : found->given;
  }
  std::optional<integers> list(std::string_view name) const {
    const attribute_proto* given = find(name);
    if (given == nullptr) return std::nullopt;
    require(given->tensors.empty());
    return given->integers;
  }
  std::int64_t integer(std::string_view name) const { return pick(need(list(name)), 0); }
  std::int64_t integer(std::string_view name, std::int64_t absent) const {
    return find(name) == nullptr ? absent : integer(name);
  }
  std::string_view text(std::string_view name, std::string_view absent) const {
    return find(name) == nullptr ? absent : pick(find(name)->texts, 0);
  }

  /// An argument that was an attribute in early opsets and is an input in later ones.
  std::optional<terms> argument(std::string_view name, std::size_t input) const {
    if (has(input)) return sizes(input);
    const auto given = list(name);
    return given ? std::optional(terms(given->begin(), given->end())) : std::nullopt;
  }

  /// If the first output is small, gives it `element_at(index)` for each of its indices.
  void fold(auto element_at) {
    const std::size_t count = out().foldable_count();
    if (count == 0) return;
    const integers limits = numbers_of(*out().dims);
    integers index(limits.size());
    terms folded;
    while (folded.size() < count) {
      folded.push_back(element_at(index));
      for (auto axis = index.size(); axis-- > 0;) {
        if (++index[axis] != limits[axis]) break;
        index[axis] = 0;
      }
    }
    out().elements = std::move(folded);
  }
};

/// Says what follows, for the outputs of a call, from what is known of its inputs.
using rule = void (*)(call&);

}  // namespace fxgraph::onnx
