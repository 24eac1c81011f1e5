#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <fxgraph/split/problem.hpp>

// An ideal is a set of tasks that holds every predecessor of its members: all that has run at some
// moment of some order. The first shards of any split form one.

namespace fxgraph {

/// An allowance of work. It counts steps, not seconds, so a search ends alike on every machine.
class work_cap {
 public:
  explicit work_cap(std::uint64_t steps) : left_(steps) {}

  /// Takes `steps` from the allowance, or all that is left. Returns whether any remains.
  bool spend(std::uint64_t steps) {
    left_ -= std::min(left_, steps);
    return left_ > 0;
  }
  std::uint64_t left() const { return left_; }

 private:
  std::uint64_t left_;
};

/// For each task, those that wait for it, in rising order and once for each reason. Linear.
template <std::same_as<split_problem> Problem>
adjacency successors_of(const Problem& problem) {
  return adjacency::from_pairs(problem.task_count(), [&](auto add) {
    for (task_id task = 0; task < problem.task_count(); ++task) {
      problem.for_each_predecessor(task, [&](task_id earlier) { add(earlier, task); });
    }
  });
}

namespace detail {

/// The undecided tasks whose predecessors have all been taken.
template <class Problem>
class ready_tasks {
 public:
  explicit ready_tasks(const Problem& problem)
      : successors_(successors_of(problem)), waiting_(problem.task_count()) {
    for (const task_id later : successors_.flat()) ++waiting_[later];
    for (task_id task = problem.task_count(); task-- > 0;) {
      if (waiting_[task] == 0) falling.push_back(task);
    }
  }

  std::vector<task_id> falling;  ///< The smallest is last.

  /// Adds the tasks that waited only for `task`. Returns the steps that this and its undoing take.
  std::size_t release(task_id task) {
    std::size_t steps = successors_[task].size();
    for (const task_id later : successors_[task]) {
      if (--waiting_[later] > 0) continue;
      const auto place = falling.insert(place_of(later), later);
      steps += static_cast<std::size_t>(falling.end() - place) / 16;
    }
    return steps;
  }

  void undo_release(task_id task) {
    for (const task_id later : successors_[task]) {
      if (waiting_[later]++ == 0) falling.erase(place_of(later));
    }
  }

 private:
  auto place_of(task_id task) {
    return std::partition_point(falling.begin(), falling.end(),
                                [task](task_id other) { return other > task; });
  }

  adjacency successors_;
  std::vector<std::uint32_t> waiting_;
};

}  // namespace detail

/// Visits each ideal but the empty one exactly once, by growing and shrinking one set of tasks.
///
/// `add(task)` offers a task that is larger than all in the set. If it returns true, the set with
/// that task is the next ideal, and `remove(task)` follows after all that grow from it. If it
/// returns false, they are all skipped. Forced cuts are left to `add`.
///
/// Returns false, with no more calls, if `work` runs out. An ideal costs about a step for each edge
/// that leaves its last task. Memory is linear in the problem.
template <std::same_as<split_problem> Problem>
bool walk_ideals(const Problem& problem, work_cap& work, std::predicate<task_id> auto add,
                 std::invocable<task_id> auto remove) {
  struct decision {
    task_id task;
    bool taken;
  };
  // The smallest ready task is first taken, then left out for good. No ideal can come from both.
  std::vector<decision> path;
  detail::ready_tasks<Problem> ready(problem);
  while (work.spend(1)) {
    if (!ready.falling.empty()) {
      const task_id task = ready.falling.back();
      ready.falling.pop_back();
      path.push_back({task, add(task)});
      if (path.back().taken) work.spend(ready.release(task));
      continue;
    }
    for (; !path.empty() && !path.back().taken; path.pop_back()) {
      ready.falling.push_back(path.back().task);
    }
    if (path.empty()) return true;
    path.back().taken = false;
    ready.undo_release(path.back().task);
    remove(path.back().task);
  }
  return false;
}

}  // namespace fxgraph
