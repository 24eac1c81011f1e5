#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <fxgraph/split/best/regroup.hpp>
#include <fxgraph/split/ideals.hpp>

// Every tensor that leaves an ideal is traffic if a shard ends there. So a split with less traffic
// than some limit cuts only at ideals that are cheaper than the limit, and tasks that no such ideal
// separates can be merged. A graph with billions of ideals may have a few hundred cheap ones.

namespace fxgraph::detail {

template <class Problem>
class cheap_cuts {
 public:
  cheap_cuts(const Problem& problem, traffic_cost limit, work_cap& work)
      : problem_(problem),
        limit_(limit),
        work_(work),
        inside_(problem.task_count()),
        is_lost_(problem.tensor_count()),
        places_(problem.task_count()) {
    for (task_id task = 0; task < places_.size(); ++task) {
      places_[task] = {.section = problem.section_begin(task), .task = task};
    }
  }

  /// The tasks that no cheap ideal separates, in groups that can run in order. None if the work
  /// runs out.
  adjacency groups() {
    const auto add = [this](task_id task) { return try_add(task); };
    if (!walk_ideals(problem_, work_, add, [this](task_id) { undo(); })) return {};
    return sort_into_groups(places_);
  }

 private:
  /// A task is outside at least as many ideals as its predecessors, so these sort into an order.
  struct place {
    task_id section = 0;
    std::uint32_t times_outside = 0;
    std::uint32_t family = 0;  // Shared by the tasks that no cheap ideal has separated.
    task_id task = 0;
    auto operator<=>(const place&) const = default;
    bool is_with(const place& other) const {
      return section == other.section && family == other.family;
    }
  };

  struct step {
    task_id task;
    std::size_t lost_before;
  };

  /// The walk adds tasks in rising order, so those that it passes over stay outside for good. What
  /// they read leaves every ideal that grows from this one; at the limit, none of those is cheap.
  bool try_add(task_id task) {
    const task_id passed = path_.empty() ? 0 : path_.back().task + 1;
    path_.push_back({task, lost_.size()});
    inside_[task] = true;
    if (!lose_reads(passed, task)) {
      undo();
      return false;
    }
    const std::size_t lost = lost_.size();
    if (lose_reads(task + 1, problem_.task_count())) separate();
    recover(lost);
    return true;
  }

  /// Counts what the tasks in [first, end) read from the ideal. False once that reaches the limit.
  bool lose_reads(task_id first, task_id end) {
    const std::size_t begin = problem_.reads.start_of(first);
    std::size_t read = begin;
    for (; read < problem_.reads.start_of(end) && cost_ < limit_; ++read) {
      const auto tensor = problem_.reads.flat()[read];
      if (!inside_[problem_.producer[tensor]] || is_lost_[tensor]) continue;
      is_lost_[tensor] = true;
      lost_.push_back(tensor);
      cost_ += problem_.size[tensor];
    }
    work_.spend(2 + (read - begin) / 2);
    return cost_ < limit_;
  }

  void recover(std::size_t keep) {
    for (; lost_.size() > keep; lost_.pop_back()) {
      is_lost_[lost_.back()] = false;
      cost_ -= problem_.size[lost_.back()];
    }
  }

  void undo() {
    inside_[path_.back().task] = false;
    recover(path_.back().lost_before);
    path_.pop_back();
  }

  /// Divides each family into its tasks inside the ideal and those outside.
  void separate() {
    work_.spend(places_.size());
    renamed_.assign(2 * places_.size(), no_id);
    std::uint32_t families = 0;
    for (place& each : places_) {
      const std::uint32_t outside = inside_[each.task] ? 0 : 1;
      std::uint32_t& family = renamed_[2 * std::size_t{each.family} + outside];
      if (family == no_id) family = families++;
      each.family = family;
      each.times_outside += outside;
    }
  }

  const Problem& problem_;
  traffic_cost limit_;
  work_cap& work_;
  std::vector<bool> inside_;
  std::vector<step> path_;
  std::vector<bool> is_lost_;  // By tensor: whether it is known to leave the ideal.
  std::vector<std::uint32_t> lost_;
  traffic_cost cost_ = 0;  // Of the lost tensors.
  std::vector<place> places_;
  std::vector<std::uint32_t> renamed_;
};

}  // namespace fxgraph::detail
