#pragma once

#include <concepts>
#include <string>
#include <type_traits>
#include <utility>

#include <fxgraph/analysis/analyze.hpp>
#include <fxgraph/analysis/properties.hpp>
#include <fxgraph/analysis/query_stages.hpp>
#include <fxgraph/core/graph.hpp>

namespace fxgraph {
namespace detail {

struct no_stages {
  auto operator()(auto last) const { return last; }
};

/// What a query gives once it has failed to compile; it passes for all that may follow.
struct failed_query {
  failed_query where(auto&&...) const { return {}; }
  failed_query group_by(auto&&...) const { return {}; }
  failed_query measure(auto&&...) const { return {}; }
  failed_query count() const { return {}; }
  void on_graph(const auto&) {}
  failed_call result() const { return {}; }
};

}  // namespace detail

/// An analyzer in the making. Start from `each_weight`, `each_value` or `each_node`, narrow and
/// group it any number of times, and end with `measure` or `count`:
///
///     each_weight.where(equals(of::dtype, dtype::float32))
///         .group_by(of::module)
///         .measure(of::bytes, accumulators::top(10))
///
/// Every function is given a view, so write its parameter as `const auto&`. The result holds no
/// view, and outlives the graph.
template <class Over, class Before = detail::no_stages>
struct query {
  // Views offer the same for every graph, so those of the concrete graph can stand for all.
  template <class G>
  using item = Over::template view<G>;

  Before before{};  ///< Puts the stages so far in front of the one that it is given.

  /// Keeps the items for which `condition(item)` is true.
  template <class Condition, class G = graph>
  auto where(Condition condition) const {
    constexpr bool fits = std::predicate<const Condition&, const item<G>&>;
    static_assert(fits,
                  "fxgraph: where needs a function from the item to bool, such as "
                  "[](const auto& item) { return ...; }. Nodes have no bytes or dtype, values no "
                  "op, and equals takes the property's own type, such as dtype::float32.");
    if constexpr (fits) {
      return then([condition]<class Next>(Next next) {
        return detail::where_stage<Condition, Next>{condition, std::move(next)};
      });
    } else {
      return detail::failed_query{};
    }
  }

  /// Measures apart for each `key_of(item)`, which may be text, a number or an enum. The result
  /// becomes a `grouped`.
  template <class Property, class G = graph>
  auto group_by(Property key_of) const {
    if constexpr (applies<Property>()) {
      using given = detail::property_type<Property, item<G>>;
      using key = std::conditional_t<detail::text_like<given>, std::string, given>;
      constexpr bool is_key = std::is_default_constructible_v<std::hash<key>>;
      static_assert(is_key,
                    "fxgraph: group_by needs a key that is text, a number or an enum. For two "
                    "keys, call group_by twice.");
      if constexpr (is_key) {
        return then([key_of]<class Next>(Next next) {
          return detail::group_stage<key, Property, Next>{key_of, std::move(next)};
        });
      } else {
        return detail::failed_query{};
      }
    } else {
      return detail::failed_query{};
    }
  }

  /// The analyzer that gives each `property(item)` to `into`, with the item's name if `add` takes
  /// one. An empty optional throws `input_error`, unless `into` takes optionals.
  template <class Property, class Accumulator = accumulators::sum<>, class G = graph>
  auto measure(Property property, Accumulator into = {}) const {
    if constexpr (applies<Property>()) {
      using number = detail::known_type<detail::property_type<Property, item<G>>>;
      constexpr bool fits = accumulator<Accumulator, number>;
      constexpr bool narrows = detail::would_narrow<Accumulator, number>;
      static_assert(fits,
                    "fxgraph: the accumulator does not take what is measured. It needs add(x) for "
                    "that type, and a const result().");
      static_assert(!narrows,
                    "fxgraph: the accumulator would drop the fraction or the sign of what is "
                    "measured. Name its type, as in accumulators::sum<double>{}.");
      if constexpr (fits) {
        auto stages =
            before(detail::measure_stage<Property, Accumulator>{property, std::move(into)});
        return typename Over::template type<decltype(stages)>{std::move(stages)};
      } else {
        return detail::failed_query{};
      }
    } else {
      return detail::failed_query{};
    }
  }

  /// The analyzer that counts the items.
  auto count() const {
    return measure([](const auto&) { return 0; }, accumulators::count{});
  }

 private:
  template <class Property, class G = graph>
  static constexpr bool applies() {
    constexpr bool fits = std::invocable<const Property&, const item<G>&>;
    static_assert(fits,
                  "fxgraph: this is not a property of the item. Nodes have no bytes or dtype, and "
                  "values no op. module_at needs its depth. A function of your own takes (const "
                  "auto& item).");
    return fits;
  }

  auto then(auto stage) const {
    const auto both = [earlier = before, stage](auto next) {
      return earlier(stage(std::move(next)));
    };
    return query<Over, decltype(both)>{both};
  }
};

/// The query over each storage of weights, once and by its first name.
inline constexpr query<detail::over_weights> each_weight{};
/// The query over each value: inputs, activations and every name of every weight.
inline constexpr query<detail::over_values> each_value{};
/// The query over each node, without those in nested bodies.
inline constexpr query<detail::over_nodes> each_node{};

}  // namespace fxgraph
