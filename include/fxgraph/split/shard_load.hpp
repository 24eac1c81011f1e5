#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <fxgraph/split/problem.hpp>

namespace fxgraph {

/// The weight of a set of tasks as they come and go, each storage counted once. Making one is
/// linear in the problem's tensors; a change costs as much as the task has weights.
class shard_load {
 public:
  explicit shard_load(const split_problem& problem)
      : problem_(&problem), users_(problem.tensor_count()) {}

  void add(task_id task) {
    const auto storages = problem_->weights[task];
    for (const auto storage : storages) {
      if (users_[storage]++ == 0) bytes_ += static_cast<byte_count>(problem_->size[storage]);
    }
    weighted_tasks_ += storages.empty() ? 0U : 1U;
  }

  /// Requires that `task` was added.
  void remove(task_id task) {
    const auto storages = problem_->weights[task];
    for (const auto storage : storages) {
      if (--users_[storage] == 0) bytes_ -= static_cast<byte_count>(problem_->size[storage]);
    }
    weighted_tasks_ -= storages.empty() ? 0U : 1U;
  }

  /// Empties the load. Requires that it holds no task outside [first, last).
  void clear(task_id first, task_id last) {
    const auto& weights = problem_->weights;
    const std::size_t begin = weights.start_of(first);
    for (const auto storage : weights.flat().subspan(begin, weights.start_of(last) - begin)) {
      users_[storage] = 0;
    }
    bytes_ = 0;
    weighted_tasks_ = 0;
  }

  byte_count bytes() const { return bytes_; }
  bool holds(std::uint32_t storage) const { return users_[storage] > 0; }

  /// Whether these tasks may form shard number `shard`.
  bool fits(std::size_t shard) const { return bytes_ <= problem_->budget_of(shard) || oversized(); }

  /// Whether this is one task that is allowed to pass the budget, with only weightless company.
  bool oversized() const {
    return problem_->allow_oversized && weighted_tasks_ == 1 && bytes_ > problem_->budgets.back();
  }

 private:
  const split_problem* problem_;
  std::vector<std::uint32_t> users_;
  byte_count bytes_ = 0;
  std::size_t weighted_tasks_ = 0;
};

}  // namespace fxgraph
