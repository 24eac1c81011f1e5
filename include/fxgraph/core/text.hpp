#pragma once

#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace fxgraph::detail {

inline void append(std::string& text, std::string_view part) { text += part; }
void append(std::string& text, std::integral auto number) { text += std::to_string(number); }

template <class T>
concept text_part = requires(std::string& text, const T& part) { detail::append(text, part); };

/// Joins strings and integers into a message.
template <text_part... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  (detail::append(text, parts), ...);
  return text;
}

/// A trait's text as it was returned, except that a C string, which would compare by its address,
/// becomes a view.
template <class Text>
decltype(auto) as_text(Text&& text) {
  if constexpr (std::is_pointer_v<std::decay_t<Text>>) {
    const char* const start = text;
    return std::string_view(start == nullptr ? "" : start);
  } else {
    return static_cast<Text>(std::forward<Text>(text));
  }
}

/// How a message names a node or value: in quotes, or as "#id" if it has no name.
inline std::string label_of(std::string_view name, std::size_t id) {
  return name.empty() ? concat("#", id) : concat("'", name, "'");
}

/// Lower-cases ASCII letters, whatever the locale.
inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

}  // namespace fxgraph::detail
