#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <fxgraph/core/shape.hpp>

namespace fxgraph {

/// The first `depth` components of a dotted path; all of it for 0.
constexpr std::string_view leading_path(std::string_view path, std::size_t depth) {
  for (std::size_t end = 0; end < path.size(); ++end) {
    if (path[end] == '.' && --depth == 0) return path.substr(0, end);
  }
  return path;
}

/// Things to measure or group by. Each is a plain function of a view, as any lambda of yours is.
namespace of {

inline constexpr auto name = [](const auto& x) -> decltype(x.name()) { return x.name(); };
inline constexpr auto module = [](const auto& x) -> decltype(x.module()) { return x.module(); };
inline constexpr auto dtype = [](const auto& x) -> decltype(x.dtype()) { return x.dtype(); };
inline constexpr auto op = [](const auto& x) -> decltype(x.op()) { return x.op(); };
inline constexpr auto bytes = [](const auto& x) -> decltype(x.bytes()) { return x.bytes(); };
inline constexpr auto stored_bytes = [](const auto& x) -> decltype(x.stored_bytes()) {
  return x.stored_bytes();
};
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
