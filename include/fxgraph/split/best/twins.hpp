#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <fxgraph/split/best/regroup.hpp>

// Tensors that the same tasks write and use are twins. No split tells them apart, so the exact
// search follows them as one.

namespace fxgraph::detail {

/// By tensor: a number that it shares with just its twins. There is a class for each producer at
/// first, and then each task divides every class into what it uses and the rest. Linear.
template <class Problem>
std::vector<std::uint32_t> find_twins(const Problem& problem) {
  std::vector<std::uint32_t> class_of(problem.tensor_count());
  for (std::size_t id = 0; id < class_of.size(); ++id) class_of[id] = problem.producer[id] + 1;
  struct division {
    task_id by = no_id;
    std::uint32_t into = 0;
  };
  std::vector<division> last(problem.task_count() + 1);  // By class.
  for (task_id task = 0; task < problem.task_count(); ++task) {
    for (const auto touched : {problem.weights[task], problem.reads[task]}) {
      for (const auto tensor : touched) {
        if (last[class_of[tensor]].by != task) {
          last[class_of[tensor]] = {task, static_cast<std::uint32_t>(last.size())};
          last.emplace_back();
        }
        class_of[tensor] = last[class_of[tensor]].into;
      }
    }
  }
  return class_of;
}

/// The same problem with one tensor for each set of twins, and none that is unused. Linear.
template <class Problem>
Problem merge_twins(const Problem& problem) {
  Problem merged = with_limits_of(problem);
  merged.after = problem.after;
  merged.constant = problem.constant;
  merged.forced_cuts = problem.forced_cuts;

  const std::vector<std::uint32_t> class_of = find_twins(problem);
  std::vector<std::uint32_t> id_of(class_of.empty() ? 0 : std::ranges::max(class_of) + 1, no_id);
  std::vector<std::uint32_t> first_twin;
  std::vector<bool> counted(problem.tensor_count());
  const auto add_row = [&](const auto& tensors, adjacency& rows) {
    for (const auto tensor : tensors) {
      std::uint32_t& id = id_of[class_of[tensor]];
      if (id == no_id) {
        id = static_cast<std::uint32_t>(first_twin.size());
        first_twin.push_back(tensor);
        merged.size.push_back(0);
        merged.producer.push_back(problem.producer[tensor]);
      }
      if (!counted[tensor]) merged.size[id] += problem.size[tensor];
      counted[tensor] = true;
      if (first_twin[id] == tensor) rows.push(id);
    }
    rows.end_row();
  };
  for (task_id task = 0; task < problem.task_count(); ++task) {
    add_row(problem.weights[task], merged.weights);
    add_row(problem.reads[task], merged.reads);
  }
  return merged;
}

}  // namespace fxgraph::detail
