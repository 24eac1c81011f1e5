#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <fxgraph/split/best/regroup.hpp>

// A constant cone is a set of pure tasks fed only by weights. Each shard that needs its result can
// run a copy, so the cone leaves the problem and its weights pass to the tasks that read it.

namespace fxgraph::detail {

enum class cone_choice : std::uint8_t { all, weightless };

/// By task: whether it is copied. A task that reads one which is not must stay too.
template <class Problem>
std::vector<bool> find_cones(const Problem& problem, cone_choice choice) {
  std::vector<bool> in_cone = problem.constant;
  task_id placed_end = 0;
  for (task_id task = 0; task < problem.task_count(); ++task) {
    if (in_cone[task]) {
      const bool needed_for_forced_cut =
          task + 1 == problem.section_end(task) && placed_end <= problem.section_begin(task);
      bool copy = !needed_for_forced_cut;
      copy = copy && (choice == cone_choice::all || problem.weights[task].empty());
      problem.for_each_predecessor(task, [&](task_id earlier) { copy = copy && in_cone[earlier]; });
      in_cone[task] = copy;
    }
    if (!in_cone[task]) placed_end = task + 1;
  }
  return in_cone;
}

/// The problem in which each task also uses the storages of the cones that it reads. Nothing if
/// listing them would take more than linear time.
template <class Problem>
std::optional<Problem> inherit_weights(const Problem& problem, const std::vector<bool>& in_cone) {
  const std::size_t limit = 16 * (problem.weights.flat().size() + problem.reads.flat().size());
  std::size_t steps = 0;
  adjacency weights;
  std::vector<task_id> last_user(problem.tensor_count(), no_id);
  for (task_id task = 0; task < problem.task_count(); ++task) {
    const auto add = [&](std::uint32_t storage) {
      if (std::exchange(last_user[storage], task) != task) weights.push(storage);
    };
    for (const auto storage : problem.weights[task]) add(storage);
    for (const auto tensor : problem.reads[task]) {
      const task_id source = problem.producer[tensor];
      if (!in_cone[source]) continue;
      const std::size_t end = weights.start_of(source + 1);  // By place, since `add` reallocates.
      for (std::size_t i = weights.start_of(source); i < end; ++i, ++steps) add(weights.flat()[i]);
      if (steps > limit) return std::nullopt;
    }
    weights.end_row();
  }
  Problem charged = problem;
  charged.weights = std::move(weights);
  return charged;
}

/// The problem that is left when the tasks `in_cone` are copied, if they can be. Linear.
template <class Problem>
std::optional<task_grouping<Problem>> copy_cones(const Problem& problem,
                                                 const std::vector<bool>& in_cone) {
  const auto charged = inherit_weights(problem, in_cone);
  if (!charged) return std::nullopt;

  std::vector<task_id> placed;
  for (task_id task = 0; task < problem.task_count(); ++task) {
    if (in_cone[task]) continue;
    placed.push_back(task);
    // Only a task's own weights can excuse a shard from its budget.
    const bool inherits = charged->weights[task].size() > problem.weights[task].size();
    if (problem.allow_oversized && inherits && charged->weight_of(task) > problem.budgets.back()) {
      return std::nullopt;
    }
  }
  return task_grouping(*charged, singletons(placed));
}

}  // namespace fxgraph::detail
