#pragma once

#include <cstddef>
#include <ranges>
#include <string_view>
#include <tuple>
#include <type_traits>

#include <fxgraph/core/bytes.hpp>

namespace fxgraph {

/// The trait that says how large a `T` is once it is serialised. Specialise it with `static
/// byte_count bytes(const T&)`; the type then counts inside containers too.
template <class T>
struct sample_traits {};

namespace detail {

template <class T>
concept plain_number = std::is_arithmetic_v<T> || std::is_enum_v<T>;
template <class T>
concept has_sample_traits = requires(const T& object) { sample_traits<T>::bytes(object); };

template <class T>
constexpr bool has_serialized_size() {
  if constexpr (has_sample_traits<T> || plain_number<T> ||
                std::is_convertible_v<const T&, std::string_view>) {
    return !std::is_same_v<T, std::nullptr_t>;
  } else if constexpr (std::ranges::forward_range<const T>) {
    using item = std::ranges::range_value_t<const T>;
    // Paths and JSON values are ranges of themselves.
    if constexpr (!std::is_same_v<item, T>) return has_serialized_size<item>();
    return false;
  } else if constexpr (requires { typename std::tuple_size<T>::type; }) {
    return []<std::size_t... I>(std::index_sequence<I...>) {
      return (has_serialized_size<std::remove_cvref_t<std::tuple_element_t<I, T>>>() && ...);
    }(std::make_index_sequence<std::tuple_size_v<T>>());
  } else {
    return false;
  }
}

}  // namespace detail

/// A number, text, a type with `sample_traits`, or any nesting of ranges, pairs and tuples of them.
template <class T>
concept serializable = detail::has_serialized_size<T>();

/// The bytes of an object's content, with no framing: a range's is the sum of its items', and a
/// map's includes its keys. Constant time for a sized range of numbers.
template <serializable T>
constexpr byte_count serialized_size(const T& object) {
  if constexpr (detail::has_sample_traits<T>) {
    return sample_traits<T>::bytes(object);
  } else if constexpr (detail::plain_number<T>) {
    return sizeof(T);
  } else if constexpr (std::is_convertible_v<const T&, std::string_view>) {
    return std::string_view(object).size();
  } else if constexpr (std::ranges::forward_range<const T>) {
    using item = std::ranges::range_value_t<const T>;
    if constexpr (detail::plain_number<item> && !detail::has_sample_traits<item>) {
      return static_cast<byte_count>(std::ranges::distance(object)) * sizeof(item);
    } else {
      byte_count total = 0;
      for (const auto& part : object) total = checked_sum(total, serialized_size<item>(part));
      return total;
    }
  } else {
    return std::apply(
        [](const auto&... parts) { return (byte_count{0} + ... + serialized_size(parts)); },
        object);
  }
}

}  // namespace fxgraph
