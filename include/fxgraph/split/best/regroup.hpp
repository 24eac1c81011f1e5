#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <fxgraph/split/problem.hpp>

// Every part of the search makes a new problem from an old one: the same tasks in another order,
// or fewer and larger tasks.

namespace fxgraph::detail {

/// A problem with no tasks yet, under the budgets and count of `problem`.
template <class Problem>
Problem with_limits_of(const Problem& problem) {
  Problem result;
  result.budgets = problem.budgets;
  result.shards = problem.shards;
  result.minimise_budget = problem.minimise_budget;
  result.allow_oversized = problem.allow_oversized;
  return result;
}

/// A problem in which each task stands for a group of the tasks of another.
template <class Problem>
class task_grouping {
 public:
  /// Requires that the groups can run in the order given, and that none spans a forced cut. A task
  /// in no group is left out, with all that it writes. Linear.
  task_grouping(const Problem& source, adjacency groups)
      : problem(with_limits_of(source)), members(std::move(groups)) {
    std::vector<task_id> group_of(source.task_count(), no_id);
    for (task_id group = 0; group < members.size(); ++group) {
      for (const task_id task : members[group]) group_of[task] = group;
    }
    problem.size = source.size;
    problem.producer = source.producer;
    for (task_id& task : problem.producer) task = task == no_id ? no_id : group_of[task];
    problem.constant.resize(members.size());
    add_groups(source, group_of);
    for (const task_id cut : source.forced_cuts) {
      const auto next =
          std::ranges::partition_point(members.flat(), [cut](task_id task) { return task < cut; });
      problem.forced_cuts.push_back(group_of[*next]);
    }
  }

  Problem problem;
  adjacency members;  ///< By task of `problem`: the tasks that it stands for, in running order.

  /// Turns an order of the groups into an order of their members.
  std::vector<task_id> expand(const std::vector<task_id>& order) const {
    std::vector<task_id> tasks;
    tasks.reserve(members.flat().size());
    for (const task_id group : order) {
      for (const task_id task : members[group]) tasks.push_back(task);
    }
    return tasks;
  }

  /// The grouping of `source` that merges each of `groups` of these groups.
  task_grouping coarsened(const Problem& source, const adjacency& groups) const {
    std::vector<task_id> group_of(source.task_count());
    for (task_id group = 0; group < groups.size(); ++group) {
      for (const task_id part : groups[group]) {
        for (const task_id task : members[part]) group_of[task] = group;
      }
    }
    const auto for_each_member = [&](auto add) {
      for (task_id task = 0; task < group_of.size(); ++task) add(group_of[task], task);
    };
    return {source, adjacency::from_pairs(groups.size(), for_each_member)};
  }

 private:
  void add_groups(const Problem& source, const std::vector<task_id>& group_of) {
    problem.weights.reserve(members.size(), source.weights.flat().size());
    problem.reads.reserve(members.size(), source.reads.flat().size());
    problem.after.reserve(members.size(), source.after.flat().size());
    std::vector<task_id> last_user(source.tensor_count(), no_id);
    for (task_id group = 0; group < members.size(); ++group) {
      const auto is_new = [&](auto id) { return std::exchange(last_user[id], group) != group; };
      for (const task_id task : members[group]) {
        for (const auto storage : source.weights[task]) {
          if (is_new(storage)) problem.weights.push(storage);
        }
        for (const auto tensor : source.reads[task]) {
          if (problem.producer[tensor] < group && is_new(tensor)) problem.reads.push(tensor);
        }
        for (const task_id earlier : source.after[task]) {
          if (group_of[earlier] < group) problem.after.push(group_of[earlier]);
        }
      }
      problem.weights.end_row();
      problem.reads.end_row();
      problem.after.end_row();
    }
  }
};

/// Sorts `places`, and makes a group of the `task` of each run in which one `is_with` the next.
adjacency sort_into_groups(auto& places) {
  std::ranges::sort(places);
  adjacency groups;
  for (std::size_t i = 0; i < places.size(); ++i) {
    groups.push(places[i].task);
    if (i + 1 == places.size() || !places[i].is_with(places[i + 1])) groups.end_row();
  }
  return groups;
}

/// A group for each of `tasks`.
adjacency singletons(const auto& tasks) {
  adjacency groups;
  groups.reserve(tasks.size(), tasks.size());
  for (const task_id task : tasks) {
    groups.push(task);
    groups.end_row();
  }
  return groups;
}

}  // namespace fxgraph::detail
