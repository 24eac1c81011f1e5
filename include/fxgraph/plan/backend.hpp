#pragma once

#include <concepts>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include <fxgraph/plan/plan.hpp>

namespace fxgraph {

namespace detail {

/// A backend's loaded shard, which is unloaded by being destroyed; and its tensor.
template <class B>
using shard_of_backend = decltype(std::declval<B&>().load(std::declval<const plan_shard&>()));
template <class B>
using tensor_of_backend = decltype(std::declval<B&>().read(std::declval<const external&>()));

template <class T>
concept owned_value = std::is_object_v<T> && std::move_constructible<T>;
template <class B>
concept loads_shards = owned_value<shard_of_backend<B>>;
template <class B>
concept reads_tensors = owned_value<tensor_of_backend<B>>;
template <class B>
concept runs_shards = requires(B& backend, shard_of_backend<B>& loaded, const action& step,
                               std::span<const tensor_of_backend<B>* const> inputs) {
  { backend.run(loaded, step, inputs) } -> std::same_as<std::vector<tensor_of_backend<B>>>;
};

}  // namespace detail

/// What joins an `executor` to a runtime. Shards and tensors are any types that can be moved.
///
///   Shard load(const plan_shard&);
///   Tensor read(const external&);  // A constant, a state's first value, or a literal.
///   std::vector<Tensor> run(Shard&, const action&, std::span<const Tensor* const> inputs);
///
/// `run` takes and gives tensors in the action's order, and leaves its inputs as they were. Its
/// results must outlive the shard.
template <class B>
concept plan_backend =
    detail::loads_shards<B> && detail::reads_tensors<B> && detail::runs_shards<B>;

namespace detail {

/// Stands in for a backend that does not fit, so that one error is not followed by a hundred.
struct unfit_backend {
  struct anything {
    anything(const auto&) {}
  };
  explicit unfit_backend(const auto&) {}
  static anything load(const plan_shard&) { return 0; }
  static anything read(const external&) { return 0; }
  static std::vector<anything> run(const auto&...) { return {}; }
};

template <class B>
void explain_backend() {
  constexpr bool loads = loads_shards<B>;
  static_assert(loads,
                "fxgraph: a backend needs `Shard load(const fxgraph::plan_shard&)`, which returns "
                "the loaded shard by value.");
  constexpr bool reads = !loads || reads_tensors<B>;
  static_assert(reads,
                "fxgraph: a backend needs `Tensor read(const fxgraph::external&)`, which returns a "
                "constant or a state's first value by value.");
  constexpr bool runs = !loads || !reads || runs_shards<B>;
  static_assert(runs,
                "fxgraph: a backend needs `std::vector<Tensor> run(Shard&, const fxgraph::action&, "
                "std::span<const Tensor* const>)`, with the types that load and read return.");
}

}  // namespace detail
}  // namespace fxgraph
