#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <fxgraph/core/error.hpp>
#include <fxgraph/core/ids.hpp>

namespace fxgraph {

/// A list of lists of ids in two flat arrays (compressed sparse rows), built row by row.
class adjacency {
 public:
  /// Groups the ids that `for_each_pair(add)` passes as `add(row, id)`. It is called twice.
  template <class Pairs>
  static adjacency from_pairs(std::size_t rows, Pairs for_each_pair) {
    adjacency result;
    auto& next = result.starts_;  // Shifted by one, so that filling leaves each start in place.
    next.assign(rows + 2, 0);
    std::size_t total = 0;
    for_each_pair([&](std::size_t row, std::size_t) {
      ++next[row + 2];
      ++total;
    });
    check_count(total);
    for (std::size_t row = 2; row < next.size(); ++row) next[row] += next[row - 1];
    result.ids_.resize(total);
    for_each_pair([&](std::size_t row, std::size_t id) {
      result.ids_[next[row + 1]++] = static_cast<std::uint32_t>(id);
    });
    next.pop_back();
    return result;
  }

  void reserve(std::size_t rows, std::size_t ids) {
    starts_.reserve(rows + 1);
    ids_.reserve(ids);
  }

  /// Adds an id to the row being built.
  void push(std::uint32_t id) { ids_.push_back(id); }
  void end_row() {
    check_count(ids_.size());
    starts_.push_back(static_cast<std::uint32_t>(ids_.size()));
  }

  std::size_t size() const { return starts_.size() - 1; }
  std::span<const std::uint32_t> operator[](std::size_t row) const {
    return {ids_.data() + starts_[row], ids_.data() + starts_[row + 1]};
  }

  /// All rows end to end, and the place in that list where a row begins.
  std::span<const std::uint32_t> flat() const { return ids_; }
  std::size_t start_of(std::size_t row) const { return starts_[row]; }

  /// For each id below `id_count`, the rows that hold it, in rising order. Linear.
  adjacency transposed(std::size_t id_count) const {
    return from_pairs(id_count, [this](auto add) {
      for (std::size_t row = 0; row < size(); ++row) {
        for (const auto id : (*this)[row]) add(id, row);
      }
    });
  }

 private:
  static void check_count(std::size_t count) {
    if (count > max_count) refuse_count();
  }
  [[noreturn]] static void refuse_count() { throw input_error("the graph has over 2^31 edges"); }

  std::vector<std::uint32_t> starts_{0};
  std::vector<std::uint32_t> ids_;
};

}  // namespace fxgraph
