#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <fxgraph/split/ideals.hpp>

namespace fxgraph::detail {

/// The ideals of a problem, numbered by size, and the steps that add one task to one ideal to make
/// another. The paths from the empty ideal to the full one are exactly the orders of the tasks.
template <class Problem>
class ideal_lattice {
 public:
  struct step {
    std::uint32_t from;
    task_id task;
  };

  /// Only orders in which all tasks below each of the rising `barriers` precede all others. Gives
  /// nothing if there are over `most` ideals or `work` runs out. An ideal with w steps costs O(w²).
  static std::optional<ideal_lattice> of(const Problem& problem,
                                         const std::vector<task_id>& barriers, std::size_t most,
                                         work_cap& work) {
    if (problem.task_count() >= most) return std::nullopt;
    std::vector<walked> ideals{{{no_id, no_id}, 0}};
    std::uint32_t current = 0;
    const auto add = [&](task_id task) {
      const task_id size = ideals[current].size;
      const auto barrier = std::upper_bound(barriers.begin(), barriers.end(), size);
      if (ideals.size() > most || (barrier != barriers.end() && task >= *barrier)) return false;
      ideals.push_back({{current, task}, size + 1});
      current = static_cast<std::uint32_t>(ideals.size() - 1);
      return true;
    };
    const auto remove = [&](task_id) { current = ideals[current].last.from; };
    if (!walk_ideals(problem, work, add, remove) || ideals.size() > most) return std::nullopt;
    return ideal_lattice(ideals, problem.task_count());
  }

  /// The ideals of `size` tasks are numbered from here up to `first_of_size(size + 1)`.
  std::uint32_t first_of_size(std::size_t size) const {
    return static_cast<std::uint32_t>(by_size_.start_of(size));
  }

  std::span<const step> steps_into(std::uint32_t ideal) const {
    return {steps_.data() + starts_[ideal], steps_.data() + starts_[ideal + 1]};
  }

 private:
  /// The walk reaches an ideal from its parent, by adding its largest task.
  struct walked {
    step last;
    task_id size;
  };

  ideal_lattice(const std::vector<walked>& ideals, task_id task_count)
      : by_size_(adjacency::from_pairs(task_count + 1, [&](auto add) {
          for (std::size_t i = 0; i < ideals.size(); ++i) add(ideals[i].size, i);
        })) {
    std::vector<std::uint32_t> number(ideals.size());
    std::vector<step> last(ideals.size());
    for (std::uint32_t ideal = 1; ideal < ideals.size(); ++ideal) {
      const std::uint32_t met = by_size_.flat()[ideal];
      number[met] = ideal;
      last[ideal] = {number[ideals[met].last.from], ideals[met].last.task};
    }
    find_steps(last);
  }

  /// Let an ideal be P + t, with t its largest task. Any other step into it adds some u to Q + t,
  /// where u also leads from Q to P. So the steps into P give them all, and no set is ever stored.
  void find_steps(const std::vector<step>& last) {
    const auto children = adjacency::from_pairs(last.size(), [&](auto add) {
      for (std::size_t ideal = 1; ideal < last.size(); ++ideal) add(last[ideal].from, ideal);
    });
    for (std::size_t ideal = 1; ideal < last.size(); ++ideal) {
      const auto [parent, task] = last[ideal];
      steps_.push_back(last[ideal]);
      for (std::size_t i = starts_[parent]; i < starts_[parent + 1]; ++i) {
        const step other = steps_[i];
        for (const auto child : children[other.from]) {
          if (last[child].task == task) steps_.push_back({child, other.task});
        }
      }
      starts_.push_back(steps_.size());
    }
  }

  adjacency by_size_;
  std::vector<step> steps_;
  std::vector<std::size_t> starts_{0, 0};  // By ideal: where its steps begin.
};

}  // namespace fxgraph::detail
