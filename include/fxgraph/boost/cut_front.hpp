#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <vector>

#include <fxgraph/boost/cut_problem.hpp>
#include <fxgraph/split/shard_load.hpp>

namespace fxgraph::detail {

/// The two things that a cut is judged by.
struct cut_figures {
  byte_count weight = 0;
  traffic_cost cost = 0;
};

/// The figures of a device side, as tasks join it in running order and leave in the reverse.
class cut_tally {
 public:
  explicit cut_tally(const cut_problem& problem)
      : problem_(&problem),
        load_(problem),
        written_(problem.written_costs()),
        server_readers_(problem.tensor_count()) {
    for (const auto tensor : problem.reads.flat()) ++server_readers_[tensor];
  }

  void add(task_id task) {
    load_.add(task);
    cost_ += written_[task];
    for (const auto tensor : problem_->reads[task]) {
      if (--server_readers_[tensor] == 0) cost_ -= problem_->size[tensor];
    }
  }

  void remove(task_id task) {
    load_.remove(task);
    cost_ -= written_[task];
    for (const auto tensor : problem_->reads[task]) {
      if (server_readers_[tensor]++ == 0) cost_ += problem_->size[tensor];
    }
  }

  cut_figures figures() const { return {load_.bytes(), cost_}; }

 private:
  const cut_problem* problem_;
  shard_load load_;
  std::vector<traffic_cost> written_;
  std::vector<std::uint32_t> server_readers_;
  traffic_cost cost_ = 0;
};

/// The cuts that no other beats: by rising weight, each costs less than the one before. A device
/// side is a trail of tasks, and trails share their beginnings, so a long front stays small.
class cut_front {
 public:
  using trail_id = std::size_t;
  static constexpr trail_id empty_trail = 0;

  struct step {
    traffic_cost cost;
    trail_id trail;
  };

  /// Starts with the cut that leaves the device empty.
  explicit cut_front(traffic_cost baseline) : steps_{{0, {baseline, empty_trail}}} {}

  const std::map<byte_count, step>& steps() const { return steps_; }

  bool is_improved_by(cut_figures cut) const {
    return cut.cost < std::prev(steps_.upper_bound(cut.weight))->second.cost;
  }

  /// Adds a cut that improves the front, and drops those that it beats. O(log n) amortised.
  void insert(cut_figures cut, trail_id trail) {
    auto next = std::next(steps_.insert_or_assign(cut.weight, step{cut.cost, trail}).first);
    while (next != steps_.end() && next->second.cost >= cut.cost) next = steps_.erase(next);
  }

  trail_id extend(trail_id trail, task_id task) {
    links_.push_back({trail, task});
    return links_.size();
  }

  /// Marks the tasks on a trail.
  std::vector<bool> tasks_on(trail_id trail, task_id task_count) const {
    std::vector<bool> marked(task_count);
    for (; trail != empty_trail; trail = links_[trail - 1].before) {
      marked[links_[trail - 1].task] = true;
    }
    return marked;
  }

 private:
  struct link {
    trail_id before;
    task_id task;
  };

  std::map<byte_count, step> steps_;
  std::vector<link> links_;
};

/// A device side that grows and shrinks, and offers itself to a front each time that it grows.
class cut_scanner {
 public:
  cut_scanner(const cut_problem& problem, cut_front& front) : tally_(problem), front_(&front) {}

  bool empty() const { return tasks_.empty(); }

  void push(task_id task) {
    tally_.add(task);
    tasks_.push_back(task);
    if (!front_->is_improved_by(tally_.figures())) return;
    while (trails_.size() <= tasks_.size()) {
      trails_.push_back(front_->extend(trails_.back(), tasks_[trails_.size() - 1]));
    }
    front_->insert(tally_.figures(), trails_.back());
  }

  void pop() {
    tally_.remove(tasks_.back());
    if (trails_.size() > tasks_.size()) trails_.pop_back();
    tasks_.pop_back();
  }

 private:
  cut_tally tally_;
  cut_front* front_;
  std::vector<task_id> tasks_;
  // The trail of the first 0, 1, 2... tasks. Made late, since few sets are ever worth one.
  std::vector<cut_front::trail_id> trails_{cut_front::empty_trail};
};

}  // namespace fxgraph::detail
