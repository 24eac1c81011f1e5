#pragma once

#include <algorithm>

namespace fxgraph::detail {

/// `std::sort`, compiled only when a template on `G` is. Clang compiles a plain call as soon as it
/// reads it, which would charge every file that includes fxgraph.
template <class G>
void sort_for(auto& items) {
  std::sort(items.begin(), items.end());
}

}  // namespace fxgraph::detail
