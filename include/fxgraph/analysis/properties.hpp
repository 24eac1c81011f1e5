#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <fxgraph/core/names.hpp>
#include <fxgraph/core/shape.hpp>

namespace fxgraph {

/// Things to measure or group by. Each is a plain function of a view, as any lambda of yours is.
namespace of {

/// The name of a node or value.
inline constexpr auto name = [](const auto& x) -> decltype(x.name()) { return x.name(); };
/// The path of the module that a node or value belongs to.
inline constexpr auto module = [](const auto& x) -> decltype(x.module()) { return x.module(); };
/// The dtype of a value.
inline constexpr auto dtype = [](const auto& x) -> decltype(x.dtype()) { return x.dtype(); };
/// The name of a node's operator.
inline constexpr auto op = [](const auto& x) -> decltype(x.op()) { return x.op(); };
/// The size of a value, if it is known.
inline constexpr auto bytes = [](const auto& x) -> decltype(x.bytes()) { return x.bytes(); };
/// The size of a weight's whole storage, if it is known.
inline constexpr auto stored_bytes = [](const auto& x) -> decltype(x.stored_bytes()) {
  return x.stored_bytes();
};
/// The number of elements of a value, if it is known.
inline constexpr auto elements = [](const auto& x) -> decltype(element_count(*x.shape())) {
  const auto& dims = x.shape();
  return dims ? element_count(*dims) : std::nullopt;
};

/// The module's path, cut to its first `depth` components.
constexpr auto module_at(std::size_t depth) {
  return [depth](const auto& x) { return std::string(leading_path(x.module(), depth)); };
}

}  // namespace of

/// A condition for `where`: that `property` equals `wanted`.
constexpr auto equals(auto property, auto wanted) {
  return [=](const auto& x) -> decltype(property(x) == wanted) { return property(x) == wanted; };
}

/// A condition for `where`: that `property`, which gives an optional, is known.
constexpr auto known(auto property) {
  return
      [=](const auto& x) -> decltype(property(x).has_value()) { return property(x).has_value(); };
}

}  // namespace fxgraph
