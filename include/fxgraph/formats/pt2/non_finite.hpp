#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace fxgraph::pt2 {

/// torch 2.6 and earlier wrote Infinity and NaN bare, which is not JSON. Returns the text with them
/// in quotes, as later versions write them; or nothing, if there are none.
inline std::optional<std::string> quote_non_finite(std::string_view text) {
  if (!text.contains("Infinity") && !text.contains("NaN")) return std::nullopt;
  std::string quoted;
  std::size_t done = 0;
  for (auto at = text.find_first_of("\"IN"); at != std::string_view::npos;
       at = text.find_first_of("\"IN", at + 1)) {
    if (text[at] == '"') {
      for (++at; at < text.size() && text[at] != '"'; ++at) at += text[at] == '\\' ? 1U : 0U;
      continue;
    }
    const std::string_view word = text[at] == 'I' ? "Infinity" : "NaN";
    if (!text.substr(at).starts_with(word)) continue;
    const std::size_t start = at > done && text[at - 1] == '-' ? at - 1 : at;
    quoted.append(text, done, start - done);
    done = at + word.size();
    quoted.append("\"").append(text, start, done - start).append("\"");
    at = done - 1;
  }
  return done == 0 ? std::nullopt : std::optional(std::move(quoted.append(text, done)));
}

}  // namespace fxgraph::pt2
