#pragma once

#include <concepts>
#include <optional>
#include <type_traits>

#include <fxgraph/core/bytes.hpp>

namespace fxgraph {

/// A number of bytes, or a `std::optional` of one where the size may be unknown.
template <class T>
concept byte_size = std::convertible_to<T, std::optional<byte_count>>;

/// A pointer to a member of `T`, or a function of a `T`, that gives a size.
template <class Projection, class T>
concept size_projection = std::invocable<const Projection&, const T&> &&
                          byte_size<std::invoke_result_t<const Projection&, const T&>>;

namespace detail {

// std::invoke would do, but <functional> costs a tenth of this library's compile time.
template <class T, size_projection<T> Projection>
std::optional<byte_count> project_size(const Projection& projection, const T& item) {
  if constexpr (!std::is_member_pointer_v<Projection>) {
    return projection(item);
  } else if constexpr (
      requires { *item; } && !requires { item.*projection; } &&
      !requires { (item.*projection)(); }) {
    return project_size(projection, *item);
  } else if constexpr (std::is_member_object_pointer_v<Projection>) {
    return item.*projection;
  } else {
    return (item.*projection)();
  }
}

}  // namespace detail
}  // namespace fxgraph
