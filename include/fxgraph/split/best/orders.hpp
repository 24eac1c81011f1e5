#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <fxgraph/split/ideals.hpp>
#include <fxgraph/split/shard_load.hpp>

// Orders worth trying when there are too many to search. Each is Kahn's algorithm with its own rule
// for choosing among the ready tasks, run from the first task or from the last.

namespace fxgraph::detail {

/// Takes the task that became ready last, and so finishes one branch before it starts the next.
template <class Problem>
struct depth_first {
  depth_first(const Problem&, bool) {}
  void push(task_id task) { stack.push_back(task); }
  task_id pop() {
    const task_id task = stack.back();
    stack.pop_back();
    return task;
  }
  std::vector<task_id> stack;
};

/// Takes the task that became ready first, and so advances all branches together.
template <class Problem>
struct breadth_first {
  breadth_first(const Problem&, bool) {}
  void push(task_id task) { queue.push_back(task); }
  task_id pop() { return queue[next++]; }
  std::vector<task_id> queue;
  std::size_t next = 0;
};

/// Fills imagined shards. It prefers a task whose largest storage has just been loaded, then keeps
/// to the given order, and looks past tasks that do not fit for others that do.
template <class Problem>
class first_fit {
 public:
  first_fit(const Problem& problem, bool backward)
      : problem_(problem),
        backward_(backward),
        load_(problem),
        taken_(problem.task_count()),
        first_waiting_(problem.tensor_count(), no_id),
        next_waiting_(problem.task_count()) {}

  void push(task_id task) {
    const auto storages = problem_.weights[task];
    if (!storages.empty()) {
      const auto largest =
          std::ranges::max(storages, {}, [&](auto id) { return problem_.size[id]; });
      if (load_.holds(largest)) return preferred_.push_back(task);
      next_waiting_[task] = std::exchange(first_waiting_[largest], task);
    }
    push_heap(task);
  }

  task_id pop() {
    for (;;) {
      if (misfits_.size() == most_misfits || (preferred_.empty() && heap_.empty())) next_shard();
      if (preferred_.empty()) std::pop_heap(heap_.begin(), heap_.end(), comes_later());
      std::vector<task_id>& source = preferred_.empty() ? heap_ : preferred_;
      const task_id task = source.back();
      source.pop_back();
      if (!taken_[task] && try_take(task)) return task;
    }
  }

 private:
  static constexpr std::size_t most_misfits = 32;  // Keeps wide graphs near linear.

  auto comes_later() const {
    return [this](task_id a, task_id b) { return backward_ ? a < b : a > b; };
  }

  void push_heap(task_id task) {
    heap_.push_back(task);
    std::push_heap(heap_.begin(), heap_.end(), comes_later());
  }

  bool try_take(task_id task) {
    const bool is_first = load_.bytes() == 0;
    load_.add(task);
    // From the back, a shard's number is unknown; the last budget is the likeliest.
    if (!is_first && !problem_.weights[task].empty() &&
        !load_.fits(backward_ ? SIZE_MAX : shard_)) {
      load_.remove(task);
      misfits_.push_back(task);
      return false;
    }
    taken_[task] = true;
    members_.push_back(task);
    for (const auto storage : problem_.weights[task]) {
      for (task_id& user = first_waiting_[storage]; user != no_id; user = next_waiting_[user]) {
        if (!taken_[user]) preferred_.push_back(user);
      }
    }
    return true;
  }

  void next_shard() {
    for (const task_id task : members_) load_.remove(task);
    for (const task_id task : misfits_) push_heap(task);
    members_.clear();
    misfits_.clear();
    ++shard_;
  }

  const Problem& problem_;
  bool backward_;
  shard_load load_;
  std::size_t shard_ = 0;
  std::vector<bool> taken_;
  std::vector<task_id> heap_, preferred_, misfits_, members_;
  // By storage: a linked list of the ready tasks that want it.
  std::vector<task_id> first_waiting_;
  std::vector<task_id> next_waiting_;
};

/// `order`, sorted by `part_of(task)` and otherwise unchanged. Linear.
std::vector<task_id> sorted_into_parts(const std::vector<task_id>& order, std::size_t parts,
                                       auto part_of) {
  const auto rows = adjacency::from_pairs(parts, [&](auto add) {
    for (const task_id task : order) add(part_of(task), task);
  });
  return {rows.flat().begin(), rows.flat().end()};
}

/// Makes the orders one at a time, each in O(E + n log n).
template <class Problem>
class order_maker {
 public:
  static constexpr std::size_t count = 6;

  explicit order_maker(const Problem& problem)
      : problem_(problem), successors_(successors_of(problem)) {}

  /// The most useful come first. Those made backward run each task as late as they can.
  std::vector<task_id> make(std::size_t number) const {
    const bool backward = number % 2 == 1;
    auto order = number == 0 || number == 3   ? schedule<first_fit<Problem>>(backward)
                 : number == 1 || number == 2 ? schedule<depth_first<Problem>>(backward)
                                              : schedule<breadth_first<Problem>>(backward);
    if (backward) std::ranges::reverse(order);
    const auto& cuts = problem_.forced_cuts;
    if (cuts.empty()) return order;
    return sorted_into_parts(order, cuts.size() + 1, [&](task_id task) {
      return static_cast<std::size_t>(std::ranges::upper_bound(cuts, task) - cuts.begin());
    });
  }

 private:
  template <class Rule>
  std::vector<task_id> schedule(bool backward) const {
    const task_id tasks = problem_.task_count();
    const auto for_each_next = [&](task_id task, auto visit) {
      if (backward) return problem_.for_each_predecessor(task, visit);
      for (auto i = successors_[task].size(); i-- > 0;) visit(successors_[task][i]);
    };
    std::vector<std::uint32_t> waiting(tasks);
    for (task_id task = 0; task < tasks; ++task) {
      for_each_next(task, [&](task_id next) { ++waiting[next]; });
    }
    Rule ready(problem_, backward);
    for (task_id i = 0; i < tasks; ++i) {
      const task_id task = backward ? i : tasks - 1 - i;
      if (waiting[task] == 0) ready.push(task);
    }
    std::vector<task_id> order(tasks);
    for (task_id& task : order) {
      task = ready.pop();
      for_each_next(task, [&](task_id next) {
        if (--waiting[next] == 0) ready.push(next);
      });
    }
    return order;
  }

  const Problem& problem_;
  adjacency successors_;
};

}  // namespace fxgraph::detail
