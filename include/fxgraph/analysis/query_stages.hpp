#pragma once

#include <concepts>
#include <optional>
#include <type_traits>

#include <fxgraph/analysis/accumulators.hpp>
#include <fxgraph/analysis/analyzer.hpp>
#include <fxgraph/analysis/keyed_states.hpp>

// A query is a chain of stages. Each has `add(item)`, which passes the item on, and `result()`.

namespace fxgraph::detail {

template <class T>
inline constexpr bool is_optional = false;
template <class T>
inline constexpr bool is_optional<std::optional<T>> = true;

/// `T`, or what it holds if it is an optional.
template <class T>
using known_type = std::conditional_t<is_optional<T>, T, std::optional<T>>::value_type;

template <class Function, class Item>
using property_type = std::remove_cvref_t<std::invoke_result_t<const Function&, const Item&>>;

template <class Condition, class Next>
struct where_stage {
  Condition condition;
  Next next;

  void add(const auto& item) {
    if (condition(item)) next.add(item);
  }
  auto result() const { return next.result(); }
};

template <class Key, class Property, class Next>
struct group_stage {
  Property key_of;
  Next fresh;
  keyed_states<Key, Next> groups{};

  void add(const auto& item) { groups.at(key_of(item), fresh).add(item); }
  auto result() const {
    return groups.sorted([](const Next& group) { return group.result(); });
  }
};

template <class Property, class Accumulator>
struct measure_stage {
  Property property;
  Accumulator accumulated;

  void add(const auto& item) {
    const auto& found = property(item);
    using found_type = std::remove_cvref_t<decltype(found)>;
    if constexpr (is_optional<found_type> && !accumulator<Accumulator, found_type>) {
      if (!found) refuse(item);
      put(*found, item);
    } else {
      put(found, item);
    }
  }
  auto result() const { return accumulated.result(); }

 private:
  void put(const auto& found, const auto& item) {
    if constexpr (requires { accumulated.add(found, item.name()); }) {
      accumulated.add(converted(found), item.name());
    } else {
      accumulated.add(converted(found));
    }
  }
  static decltype(auto) converted(const auto& found) {
    if constexpr (requires { typename Accumulator::number_type; }) {
      return static_cast<Accumulator::number_type>(found);
    } else {
      return found;
    }
  }
  [[noreturn]] static void refuse(const auto& item) {
    throw input_error("the measure of ", item.label(), " is unknown; leave such ones out with ",
                      "where(known(...)), or count them apart with byte_total");
  }
};

/// Whether the accumulator would drop a fraction or a sign.
template <class A, class Number>
concept would_narrow =
    (std::integral<typename A::number_type> && std::floating_point<Number>) ||
    (std::unsigned_integral<typename A::number_type> && std::signed_integral<Number>);

// Where a query starts: the view that it is given, and the analyzer that feeds its stages.
struct over_weights {
  template <class G>
  using view = weight_view<G>;
  template <class Stages>
  struct type : Stages {
    void on_weight(const auto& weight) { this->add(weight); }
  };
};
struct over_values {
  template <class G>
  using view = value_view<G>;
  template <class Stages>
  struct type : Stages {
    void on_value(const auto& value) { this->add(value); }
  };
};
struct over_nodes {
  template <class G>
  using view = node_view<G>;
  template <class Stages>
  struct type : Stages {
    void on_node(const auto& node) { this->add(node); }
  };
};

}  // namespace fxgraph::detail
