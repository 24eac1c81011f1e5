#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <fxgraph/split/problem.hpp>

// A tensor is open at an ideal if tasks both inside and outside touch it. Of all that has happened
// in a shard, only its weight and the open tensors that it holds can matter later.

namespace fxgraph::detail {

/// A set of the tensors that are open at one ideal, a bit for each.
using open_set = std::uint64_t;

/// By task, the tensors that it writes or uses; and by tensor, how many tasks do.
template <class Problem>
struct touches {
  explicit touches(const Problem& problem) : count(problem.tensor_count()) {
    tensors = adjacency::from_pairs(problem.task_count(), [&](auto add) {
      for (task_id task = 0; task < problem.task_count(); ++task) {
        for (const auto storage : problem.weights[task]) add(task, storage);
        for (const auto tensor : problem.reads[task]) add(task, tensor);
      }
      for (std::size_t tensor = 0; tensor < problem.tensor_count(); ++tensor) {
        if (problem.producer[tensor] != no_id) add(problem.producer[tensor], tensor);
      }
    });
    for (const auto tensor : tensors.flat()) ++count[tensor];
  }

  adjacency tensors;
  std::vector<std::uint32_t> count;
};

/// The tensors that are open at one ideal.
template <class Problem>
class frontier {
 public:
  static constexpr std::size_t capacity = 64;

  open_set storages = 0;
  open_set activations = 0;
  byte_count untouched_weight = 0;  ///< Of the storages that no task of the ideal uses.

  /// Becomes the frontier after `task` joins the ideal of `before`. False if it is over capacity.
  bool advance(const frontier& before, task_id task, const Problem& problem,
               const touches<Problem>& touched) {
    open_ = before.open_;
    untouched_weight = before.untouched_weight;
    for (const auto tensor : touched.tensors[task]) {
      if (open_.size() > 2 * capacity) return false;  // Too few are left to close.
      const std::size_t place = place_of(tensor);
      if (place == open_.size()) {
        open_.push_back({tensor, touched.count[tensor], problem.size[tensor]});
        if (problem.producer[tensor] == no_id) {
          untouched_weight -= static_cast<byte_count>(problem.size[tensor]);
        }
      }
      if (--open_[place].touches_left > 0) continue;
      open_[place] = open_.back();
      open_.pop_back();
    }
    if (open_.size() > capacity) return false;
    storages = activations = 0;
    for (std::size_t i = 0; i < open_.size(); ++i) {
      (problem.producer[open_[i].tensor] == no_id ? storages : activations) |= open_set{1} << i;
    }
    return true;
  }

  std::size_t size() const { return open_.size(); }
  std::uint32_t tensor_at(std::size_t place) const { return open_[place].tensor; }

  /// Those of `tensors` that are open.
  open_set among(const auto& tensors) const {
    open_set found = 0;
    for (const auto tensor : tensors) {
      const std::size_t place = place_of(tensor);
      if (place < open_.size()) found |= open_set{1} << place;
    }
    return found;
  }

  std::int64_t size_of(open_set tensors) const {
    std::int64_t total = 0;
    for (; tensors != 0; tensors &= tensors - 1) total += open_[first_of(tensors)].size;
    return total;
  }

  static std::size_t first_of(open_set tensors) {
    return static_cast<std::size_t>(std::countr_zero(tensors));
  }

 private:
  struct open_tensor {
    std::uint32_t tensor;
    std::uint32_t touches_left;
    std::int64_t size;
  };

  std::size_t place_of(std::uint32_t tensor) const {
    std::size_t place = 0;
    while (place < open_.size() && open_[place].tensor != tensor) ++place;
    return place;
  }

  std::vector<open_tensor> open_;
};

}  // namespace fxgraph::detail
