#pragma once

#include <concepts>
#include <string>
#include <string_view>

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

/// Lower-cases ASCII letters, whatever the locale.
inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

}  // namespace fxgraph::detail
