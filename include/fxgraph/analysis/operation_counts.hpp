#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <fxgraph/analysis/weight_counts.hpp>

namespace fxgraph {

/// An analyzer of how many nodes have each operator, those in nested bodies included.
class operator_counts {
 public:
  static constexpr std::string_view key = "operator_counts";
  static constexpr std::string_view summary = "How many nodes have each operator";

  void on_node(const auto& node) {
    ++counts_.at(node.op());
    for (const auto& body : node.bodies()) {
      for (const auto inner : graph_view(body).nodes()) on_node(inner);
    }
  }
  template <class Counts = named_counts>
  Counts result() const {
    return counts_.sorted();
  }

 private:
  detail::keyed_states<std::string, std::uint64_t> counts_;
};

namespace detail {

/// The multiply-accumulates of one of a node's `products`, if the shapes that it needs are known.
template <class G>
std::optional<std::uint64_t> count_products(const node_view<G>& node, const dot_products& term) {
  const auto inputs = node.inputs();
  const auto outputs = node.outputs();
  if (term.along >= inputs.size() || term.per_input >= inputs.size() || outputs.empty()) {
    return std::nullopt;
  }
  const auto repeats = of::elements(term.per_input ? inputs[*term.per_input] : outputs[0]);
  const auto& dims = inputs[term.along].shape();
  if (!repeats || !dims) return std::nullopt;
  const auto rank = std::ssize(*dims);
  const auto first = term.first < 0 ? term.first + rank : term.first;
  const auto last = term.last < 0 ? term.last + rank : term.last;
  if (first < 0 || first > last || last >= rank) return std::nullopt;
  const auto length = element_count(shape(dims->begin() + first, dims->begin() + last + 1));
  if (!length) return std::nullopt;
  return checked_product(*repeats, *length);
}

}  // namespace detail

/// The result of `multiply_accumulates`.
struct mac_counts {
  std::uint64_t total = 0;
  named_counts by_operator{};
  named_counts uncounted{};  ///< How many nodes of each operator `total` leaves out.

  void fields(auto&& field) const {
    field("total", total), field("by_operator", by_operator), field("uncounted", uncounted);
  }
};

/// An analyzer of the multiply-accumulates of matrix products, convolutions and attention in one
/// run. They are half their FLOPs. Elementwise work and biases are not among them. A node is
/// uncounted if it may have some but does not say where, lacks a shape, or has some in a branch or
/// loop, which may run any number of times.
class multiply_accumulates {
 public:
  static constexpr std::string_view key = "multiply_accumulates";
  static constexpr std::string_view summary = "Multiply-accumulates of one run, by operator";

  void on_node(const auto& node) {
    const auto count = count_of(node);
    if (!count) ++uncounted_.at(node.op());
    if (count.value_or(0) == 0) return;
    total_ = checked_sum(total_, *count);
    counted_.at(node.op()) += *count;
  }
  template <class Counts = mac_counts>
  Counts result() const {
    return {total_, counted_.sorted(), uncounted_.sorted()};
  }

 private:
  static std::optional<std::uint64_t> count_of(const auto& node) {
    const bool runs_body_once =
        node.family() == op_family::call || node.family() == op_family::delegate;
    std::uint64_t total = 0;
    for (const auto& body : node.bodies()) {
      for (const auto inner : graph_view(body).nodes()) {
        const auto count = count_of(inner);
        if (!count || (*count > 0 && !runs_body_once)) return std::nullopt;
        total = checked_sum(total, *count);
      }
    }
    auto&& terms = node.products();
    if (std::ranges::empty(terms) && may_multiply(node)) return std::nullopt;
    for (const dot_products& term : terms) {
      const auto count = detail::count_products(node, term);
      if (!count) return std::nullopt;
      total = checked_sum(total, *count);
    }
    return total;
  }

  static bool may_multiply(const auto& node) {
    using enum op_family;
    const op_family family = node.family();
    if (family == control_flow || family == call || family == delegate) {
      return std::ranges::distance(node.bodies()) == 0;
    }
    return family == matmul || family == convolution || family == attention ||
           family == recurrent || family == other;
  }

  std::uint64_t total_ = 0;
  detail::keyed_states<std::string, std::uint64_t> counted_;
  detail::keyed_states<std::string, std::uint64_t> uncounted_;
};

}  // namespace fxgraph
