#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace fxgraph::cli {

/// The items of "a,b,c", empty ones included.
inline std::vector<std::string> split_at_commas(std::string_view text) {
  std::vector<std::string> items;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    items.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return items;
}

}  // namespace fxgraph::cli
