#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

namespace fxgraph::detail {

/// A row of numbers that takes additions to a suffix and finds the minimum of a range, both in
/// O(log n). It stores differences between neighbours, so adding to a suffix changes one of them,
/// and a number is the sum of a prefix. A tree over blocks of differences finds the least such sum.
template <std::signed_integral Number>
class difference_tree {
 public:
  static constexpr Number none = std::numeric_limits<Number>::max();

  struct minimum {
    Number value = none;
    std::uint32_t at = 0;
  };

  /// The differences, to be filled in before `build`.
  std::vector<Number> differences;

  /// Linear.
  void build() {
    blocks_ = (differences.size() + block_size - 1) / block_size;
    tree_.resize(2 * blocks_);
    for (std::size_t block = 0; block < blocks_; ++block) summarise(block);
    for (std::size_t i = blocks_; i-- > 1;) tree_[i] = join(tree_[2 * i], tree_[2 * i + 1]);
  }

  void add_from(std::size_t first, Number amount) {
    if (first >= differences.size()) return;
    differences[first] += amount;
    summarise(first / block_size);
    for (std::size_t i = (blocks_ + first / block_size) / 2; i > 0; i /= 2) {
      tree_[i] = join(tree_[2 * i], tree_[2 * i + 1]);
    }
  }

  /// The least number in [first, end), the last of equals. Requires `first < end`.
  minimum least(std::size_t first, std::size_t end) const {
    const minimum found = range(first, end).least;
    return {range(0, first).sum + found.value, found.at};
  }

 private:
  static constexpr std::size_t block_size = 16;

  /// A run of differences: their sum, and the least sum of a prefix that is not empty.
  struct summary {
    Number sum = 0;
    minimum least{};
  };

  static summary join(const summary& left, const summary& right) {
    if (right.least.value == none) return left;
    const Number through = left.sum + right.least.value;
    return {left.sum + right.sum,
            through <= left.least.value ? minimum{through, right.least.at} : left.least};
  }

  summary scan(std::size_t first, std::size_t end) const {
    summary run;
    for (std::size_t i = first; i < end; ++i) {
      run.sum += differences[i];
      if (run.sum <= run.least.value) run.least = {run.sum, static_cast<std::uint32_t>(i)};
    }
    return run;
  }

  void summarise(std::size_t block) {
    const std::size_t first = block * block_size;
    tree_[blocks_ + block] = scan(first, std::min(first + block_size, differences.size()));
  }

  summary range(std::size_t first, std::size_t end) const {
    std::size_t low = (first + block_size - 1) / block_size;
    std::size_t high = end / block_size;
    if (low >= high) return scan(first, end);
    summary left = scan(first, low * block_size);
    summary right = scan(high * block_size, end);
    for (low += blocks_, high += blocks_; low < high; low /= 2, high /= 2) {
      if (low % 2 == 1) left = join(left, tree_[low++]);
      if (high % 2 == 1) right = join(tree_[--high], right);
    }
    return join(left, right);
  }

  std::size_t blocks_ = 0;
  std::vector<summary> tree_;
};

}  // namespace fxgraph::detail
