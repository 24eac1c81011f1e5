#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace fxgraph::detail {

/// Union-find with path halving. A set is named by its smallest member. O(log n) amortised.
class disjoint_sets {
 public:
  explicit disjoint_sets(std::size_t count) : parent_(count) {
    for (std::uint32_t id = 0; id < count; ++id) parent_[id] = id;
  }

  std::uint32_t find(std::uint32_t id) {
    while (parent_[id] != id) {
      parent_[id] = parent_[parent_[id]];
      id = parent_[id];
    }
    return id;
  }

  void join(std::uint32_t a, std::uint32_t b) {
    a = find(a);
    b = find(b);
    if (a < b) {
      parent_[b] = a;
    } else {
      parent_[a] = b;
    }
  }

 private:
  std::vector<std::uint32_t> parent_;
};

}  // namespace fxgraph::detail
