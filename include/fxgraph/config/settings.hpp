#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include <fxgraph/config/json_document.hpp>
#include <fxgraph/config/result_json.hpp>

// An analyzer offers its settings in `void settings(auto&& setting)`, by calling
// `setting("name", member)` for each. A member is a bool, a number, a string, a vector of those, or
// a type for which there is a `parse_setting(std::string_view, T&)`.

namespace fxgraph {
namespace detail {

template <class T>
void read_setting(json_view given, T& setting) {
  if constexpr (requires { parse_setting(std::string_view(), setting); }) {
    const std::string_view text = given.string();
    try {
      parse_setting(text, setting);
    } catch (const input_error& cause) {
      given.fail(cause.what());
    }
  } else if constexpr (std::same_as<T, bool>) {
    setting = given.boolean();
  } else if constexpr (std::integral<T>) {
    if (!std::in_range<T>(given.integer())) given.fail(given.integer(), " is out of range");
    setting = static_cast<T>(given.integer());
  } else if constexpr (std::floating_point<T>) {
    setting = static_cast<T>(given.real());
  } else if constexpr (std::same_as<T, std::string>) {
    setting = given.string();
  } else {
    constexpr bool is_list = requires { setting.emplace_back(); };
    static_assert(is_list,
                  "fxgraph: a setting is a bool, a number, a std::string, a vector of those, or a "
                  "type T with a function parse_setting(std::string_view, T&).");
    if constexpr (is_list) {
      setting.clear();
      for (const json_view item : given.items()) read_setting(item, setting.emplace_back());
    }
  }
}

void for_each_setting(auto& analyzer, auto&& function) {
  if constexpr (requires { analyzer.settings(any_field{}); }) analyzer.settings(function);
}

}  // namespace detail

/// The names of an analyzer's settings, as in "depth, unit".
std::string setting_list(auto analyzer) {
  std::string list;
  detail::for_each_setting(analyzer, [&](std::string_view name, const auto&) {
    list.append(list.empty() ? "" : ", ").append(name);
  });
  return list;
}

/// `analyzer` with the settings in the object `kwargs`; null leaves one as it is. Throws
/// `input_error` for a wrong type, and for an unknown name, listing the valid ones.
template <class Analyzer>
Analyzer configured(Analyzer analyzer, json_view kwargs) {
  for (const json_view given : kwargs.members()) {
    bool is_known = false;
    detail::for_each_setting(analyzer, [&](std::string_view name, auto& setting) {
      if (name != given.key()) return;
      is_known = true;
      if (kwargs.find(name)) detail::read_setting(given, setting);
    });
    if (is_known) continue;
    const std::string valid = setting_list(analyzer);
    kwargs.fail("'", given.key(), "' is not an argument of ", Analyzer::key, "; it takes",
                valid.empty() ? " none" : ": ", valid);
  }
  return analyzer;
}

}  // namespace fxgraph
