#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <vector>

#include <fxgraph/split/best/regroup.hpp>
#include <fxgraph/split/ideals.hpp>

// A weightless task with a single successor, or a single predecessor, can always move into that
// neighbour's shard. If the move saves at least as much as it could cost, some best split has the
// two together, and they may as well be one task.

namespace fxgraph::detail {

/// One round of merges. Each is judged after those that it relies on, so they hold together.
template <class Problem>
class merge_round {
 public:
  explicit merge_round(const Problem& problem)
      : problem_(problem),
        readers_(problem.reads.transposed(problem.tensor_count())),
        written_(problem.task_count()),
        host_(problem.task_count()),
        merged_(problem.task_count()) {
    for (std::size_t id = 0; id < readers_.size(); ++id) {
      if (!readers_[id].empty()) written_[problem.producer[id]] += problem.size[id];
    }
    for (task_id task = 0; task < host_.size(); ++task) host_[task] = task;
  }

  /// The groups, each at the place of the task that the others joined. O(E log n).
  adjacency run() {
    join_successors();
    join_predecessors();
    join_loners();
    std::vector<task_id> group_of(host_.size());
    task_id groups = 0;
    for (task_id task = 0; task < host_.size(); ++task) {
      if (host_[task] == task) group_of[task] = groups++;
    }
    return adjacency::from_pairs(groups, [&](auto add) {
      for (task_id task = 0; task < host_.size(); ++task) add(group_of[host_[task]], task);
    });
  }

 private:
  /// The one group that holds all of a task's neighbours on one side, as they are met.
  struct sole_group {
    static constexpr task_id several = no_id - 1;
    task_id host = no_id;
    void meet(task_id other) { host = host == no_id || host == other ? other : several; }
  };

  bool may_move(task_id task, task_id host) const {
    return host != task && !merged_[task] &&
           problem_.section_begin(task) == problem_.section_begin(host);
  }

  bool can_join(task_id task, sole_group neighbours) const {
    return neighbours.host < sole_group::several && problem_.weights[task].empty() &&
           may_move(task, neighbours.host);
  }

  void join(task_id task, task_id host) {
    host_[task] = host;
    merged_[task] = merged_[host] = true;
  }

  /// Moving later saves all that the task writes, and risks what it reads and its host does not.
  void join_successors() {
    std::vector<sole_group> successors(host_.size());
    for (task_id task = problem_.task_count(); task-- > 0;) {
      if (can_join(task, successors[task])) {
        const task_id host = successors[task].host;
        traffic_cost risk = 0;
        for (const auto tensor : problem_.reads[task]) {
          if (!std::ranges::binary_search(readers_[tensor], host)) risk += problem_.size[tensor];
        }
        if (written_[task] >= risk) join(task, host);
      }
      problem_.for_each_predecessor(task,
                                    [&](task_id from) { successors[from].meet(host_[task]); });
    }
  }

  /// Moving earlier saves what only the task reads, and risks all that it writes.
  void join_predecessors() {
    for (task_id task = 0; task < problem_.task_count(); ++task) {
      sole_group predecessors;
      problem_.for_each_predecessor(task, [&](task_id from) { predecessors.meet(host_[from]); });
      if (!can_join(task, predecessors)) continue;
      traffic_cost gain = 0;
      for (const auto tensor : problem_.reads[task]) {
        if (readers_[tensor].size() == 1) gain += problem_.size[tensor];
      }
      if (gain >= written_[task]) join(task, predecessors.host);
    }
  }

  /// A task with no neighbours, such as an assertion on a copied constant, would double the ideals.
  /// It can join any task that has its weights.
  void join_loners() {
    std::vector<bool> has_neighbour(host_.size());
    for (task_id task = 0; task < problem_.task_count(); ++task) {
      problem_.for_each_predecessor(
          task, [&](task_id from) { has_neighbour[from] = has_neighbour[task] = true; });
    }
    const adjacency users = problem_.weights.transposed(problem_.tensor_count());
    for (task_id task = problem_.task_count(); task-- > 0;) {
      if (has_neighbour[task]) continue;
      const auto storages = problem_.weights[task];
      const task_id beside =
          task + 1 < problem_.section_end(task) || task == 0 ? task + 1 : task - 1;
      const task_id other = storages.empty() ? beside : users[storages.front()].back();
      const auto is_shared = [&](auto id) { return std::ranges::binary_search(users[id], other); };
      if (other < host_.size() && may_move(task, host_[other]) &&
          std::ranges::all_of(storages, is_shared)) {
        join(task, host_[other]);
      }
    }
  }

  const Problem& problem_;
  adjacency readers_;                  // By tensor.
  std::vector<traffic_cost> written_;  // By task: the cost of all that others read from it.
  std::vector<task_id> host_;          // By task: the task that it has joined, or itself.
  std::vector<bool> merged_;
};

/// Merges tasks for as long as that loses nothing, provided that a shard may be left empty. One
/// merge can allow another, so rounds repeat within a fixed allowance: a huge graph gets just one.
template <class Problem>
task_grouping<Problem> contract(const Problem& problem) {
  task_grouping<Problem> result(problem, merge_round(problem).run());
  for (work_cap work(1'000'000); work.spend(problem.tensor_count() + problem.task_count());) {
    const adjacency groups = merge_round(result.problem).run();
    if (groups.size() == result.members.size()) break;
    result = result.coarsened(problem, groups);
  }
  return result;
}

}  // namespace fxgraph::detail
