#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include <fxgraph/boost/cut_problem.hpp>
#include <fxgraph/split/best/regroup.hpp>
#include <fxgraph/split/ideals.hpp>

// Merges tasks that no cut on the front needs to part. Unlike splitting, the two sides differ here:
// weight on the server is free, so a task with weights may be moved there too.

namespace fxgraph::detail {

/// The members of each set, with the sets in an order in which they can run and the sink's last.
inline adjacency sets_in_order(const cut_problem& problem, disjoint_sets& sets) {
  const task_id count = problem.task_count();
  const auto predecessors = adjacency::from_pairs(count, [&](auto add) {
    for (task_id task = 0; task < count; ++task) {
      problem.for_each_predecessor(task, [&](task_id earlier) {
        if (sets.find(earlier) != sets.find(task)) add(sets.find(task), sets.find(earlier));
      });
    }
  });
  const task_id last = sets.find(problem.sink());
  std::vector<task_id> place_of(count);
  task_id places = 0;
  for (const task_id set : smallest_first_order(predecessors)) {
    if (sets.find(set) == set && set != last) place_of[set] = places++;
  }
  place_of[last] = places++;
  return adjacency::from_pairs(places, [&](auto add) {
    for (task_id task = 0; task < count; ++task) add(place_of[sets.find(task)], task);
  });
}

/// The problem with each set as one task. Requires that no path leaves a set and returns, enters
/// the source's or leaves the sink's. O(E log n).
inline cut_problem merge_tasks(const cut_problem& problem, disjoint_sets& sets) {
  task_grouping merged(problem, sets_in_order(problem, sets));
  const adjacency homes = merged.members.transposed(problem.task_count());
  for (const task_id task : problem.holder) merged.problem.holder.push_back(homes[task].front());
  return std::move(merged.problem);
}

/// The one task in `tasks` apart from `end`, or `end` if there is none, or `no_id` for several.
/// The source and the sink never move, so a task that moves need not mind them.
inline task_id only_neighbour(std::span<const task_id> tasks, task_id end) {
  task_id found = end;
  for (const task_id task : tasks) {
    if (task == end || task == found) continue;
    if (found != end) return no_id;
    found = task;
  }
  return found;
}

/// A task whose only successor is on the server may as well join it, if what it writes is at least
/// as large as what it reads and the successor does not.
inline cut_problem merge_into_successors(const cut_problem& problem) {
  const adjacency successors = successors_of<split_problem>(problem);
  const adjacency readers = problem.reads.transposed(problem.tensor_count());
  const std::vector<traffic_cost> saved = problem.written_costs();
  disjoint_sets sets(problem.task_count());
  for (task_id task = 1; task < problem.sink(); ++task) {
    const task_id next = only_neighbour(successors[task], problem.sink());
    if (next == no_id) continue;
    traffic_cost added = 0;
    for (const auto tensor : problem.reads[task]) {
      const bool sent_anyway = std::ranges::binary_search(readers[tensor], next) ||
                               readers[tensor].back() == problem.sink();
      if (!sent_anyway) added += problem.size[tensor];
    }
    if (added <= saved[task]) sets.join(task, next);
  }
  return merge_tasks(problem, sets);
}

/// A weightless task whose only predecessor is on the device may as well join it, if what only it
/// reads is at least as large as what it writes.
inline cut_problem merge_into_predecessors(const cut_problem& problem) {
  const adjacency predecessors =
      successors_of<split_problem>(problem).transposed(problem.task_count());
  const adjacency readers = problem.reads.transposed(problem.tensor_count());
  const std::vector<traffic_cost> added = problem.written_costs();
  disjoint_sets sets(problem.task_count());
  for (task_id task = 1; task < problem.sink(); ++task) {
    const task_id previous = only_neighbour(predecessors[task], cut_problem::source);
    if (previous == no_id || !problem.weights[task].empty()) continue;
    traffic_cost saved = 0;
    for (const auto tensor : problem.reads[task]) {
      if (readers[tensor].size() == 1) saved += problem.size[tensor];
    }
    if (added[task] <= saved) sets.join(task, previous);
  }
  return merge_tasks(problem, sets);
}

/// A smaller problem with the same front. O(E log n).
inline cut_problem contract_cuts(cut_problem problem) {
  constexpr int most_rounds = 16;  // A round may merge only one task, and costs a whole pass.
  for (int round = 0; round < most_rounds; ++round) {
    const task_id before = problem.task_count();
    problem = merge_into_successors(merge_into_predecessors(problem));
    if (problem.task_count() == before) break;
  }
  return problem;
}

}  // namespace fxgraph::detail
