#pragma once

#include <concepts>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>

#include <fxgraph/analysis/query_stages.hpp>
#include <fxgraph/analysis/serialized_size.hpp>
#include <fxgraph/config/json.hpp>
#include <fxgraph/core/traits.hpp>

namespace fxgraph {
namespace detail {

struct any_field {
  void operator()(std::string_view, auto&&) const {}
};

template <class T>
concept is_json = std::same_as<T, nlohmann::json> || std::same_as<T, nlohmann::ordered_json>;

template <class T>
concept range_of_pairs = requires(std::ranges::range_value_t<T> item) { item.first, item.second; };

}  // namespace detail

/// As a sample, a JSON value is as large as its compact text.
template <detail::is_json Json>
struct sample_traits<Json> {
  static byte_count bytes(const Json& sample) { return sample.dump().size(); }
};

/// An analyzer's result as JSON. A struct lists its members in `void fields(auto&& field) const`,
/// by calling `field("name", member)`. A range of pairs becomes an object, any other range a list,
/// an enum its `name_of` and an empty optional null. The rest is left to nlohmann's `to_json`.
template <class T>
json result_json(const T& result) {
  if constexpr (requires { result.fields(detail::any_field{}); }) {
    json members = json::object();
    result.fields([&](const char* name, const auto& field) { members[name] = result_json(field); });
    return members;
  } else if constexpr (detail::is_optional<T>) {
    return result ? result_json(*result) : json();
  } else if constexpr (std::is_enum_v<T> && requires { name_of(result); }) {
    return name_of(result);
  } else if constexpr (detail::is_json<T> || detail::text_like<T>) {
    return result;
  } else if constexpr (detail::range_of_pairs<T>) {
    json::object_t members;  // Appended to, since looking each key up would take quadratic time.
    for (const auto& item : result) {
      const json name = result_json(item.first);
      members.emplace_back(name.is_string() ? name.get<std::string>() : name.dump(),
                           result_json(item.second));
    }
    return members;
  } else if constexpr (std::ranges::range<T>) {
    json list = json::array();
    for (const auto& item : result) list.push_back(result_json(item));
    return list;
  } else {
    constexpr bool converts = std::is_constructible_v<json, const T&>;
    static_assert(converts,
                  "fxgraph: this result cannot be shown. Give it void fields(auto&& field) const, "
                  "which calls field(\"name\", member) for each member.");
    if constexpr (converts) return result;
    return {};
  }
}

}  // namespace fxgraph
