#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <fxgraph/split/fill.hpp>
#include <fxgraph/split/problem.hpp>
#include <fxgraph/split/shard_load.hpp>

// Lower bounds on the number of shards, whatever the order.

namespace fxgraph::detail {

/// Bounds from the heaviest chain of dependent tasks, which every order must keep. They ignore the
/// weights of constant tasks, and so hold whichever of those are copied.
template <class Problem>
class chain_bounds {
 public:
  /// For shards of up to `budget`. Linear. Requires a task.
  chain_bounds(const Problem& problem, byte_count budget) : problem_(problem), budget_(budget) {
    find_chain();
  }

  /// Along the chain shards never go back, so filling them greedily takes the fewest.
  std::size_t by_filling() const {
    shard_load load(problem_);
    std::size_t shards = 1;
    std::size_t first = 0;
    for (std::size_t link = 0; link < chain_.size(); ++link) {
      load.add(chain_[link]);
      if (link == first || load.bytes() <= budget_ || load.oversized()) continue;
      while (first < link) load.remove(chain_[first++]);
      ++shards;
    }
    return shards;
  }

  /// How many shards must come before a task's own, and how many after.
  struct neighbours {
    std::size_t before = 0;
    std::size_t after = 0;
  };

  /// By task. The ancestors of a link fill the shards up to its own, and its descendants those from
  /// there. Any other task lies between the nearest links on its two sides.
  std::vector<neighbours> shards_around() const {
    std::vector<neighbours> around(problem_.task_count());
    if (problem_.allow_oversized || budget_ == 0) return around;
    const std::vector<std::uint32_t> ahead = links_ahead();
    const std::vector<std::uint32_t> behind = links_behind();
    const std::vector<byte_count> ancestors = weight_by_reach(ahead);
    const std::vector<byte_count> descendants = weight_by_reach(behind);
    const auto extra_shards = [&](const std::vector<byte_count>& weights, std::size_t links) {
      const byte_count bytes = links == 0 ? 0 : weights[chain_.size() - links];
      return static_cast<std::size_t>(bytes == 0 ? 0 : (bytes - 1) / budget_);
    };
    for (task_id task = 0; task < around.size(); ++task) {
      around[task] = {extra_shards(ancestors, behind[task]),
                      extra_shards(descendants, ahead[task])};
    }
    return around;
  }

  std::size_t by_pivot() const {
    std::size_t most = 1;
    for (const auto [before, after] : shards_around()) most = std::max(most, before + 1 + after);
    return most;
  }

 private:
  void find_chain() {
    std::vector<byte_count> weight(problem_.task_count());  // Of the best chain that ends there.
    std::vector<task_id> previous(problem_.task_count(), no_id);
    task_id last = no_id;
    const auto prefer = [&](task_id& kept, task_id task) {
      if (!problem_.constant[task] && (kept == no_id || weight[task] > weight[kept])) kept = task;
    };
    for (task_id task = 0; task < problem_.task_count(); ++task) {
      problem_.for_each_predecessor(task,
                                    [&](task_id earlier) { prefer(previous[task], earlier); });
      const byte_count so_far = previous[task] == no_id ? 0 : weight[previous[task]];
      weight[task] = std::min(so_far + problem_.weight_of(task), max_bytes);
      prefer(last, task);
    }
    for (; last != no_id; last = previous[last]) chain_.push_back(last);
  }

  /// By task: how many links it is, or is an ancestor of.
  std::vector<std::uint32_t> links_ahead() const {
    std::vector<std::uint32_t> reach(problem_.task_count());
    for (task_id link = 0; link < chain_.size(); ++link) reach[chain_[link]] = link + 1;
    for (task_id task = problem_.task_count(); task-- > 0;) {
      problem_.for_each_predecessor(
          task, [&](task_id earlier) { reach[earlier] = std::max(reach[earlier], reach[task]); });
    }
    return reach;
  }

  /// By task: how many links it is, or is a descendant of.
  std::vector<std::uint32_t> links_behind() const {
    std::vector<std::uint32_t> reach(problem_.task_count());
    auto links = static_cast<std::uint32_t>(chain_.size());
    for (const task_id task : chain_) reach[task] = links--;
    for (task_id task = 0; task < problem_.task_count(); ++task) {
      problem_.for_each_predecessor(
          task, [&](task_id earlier) { reach[task] = std::max(reach[task], reach[earlier]); });
    }
    return reach;
  }

  /// For each i, the weight of the tasks that reach more than i links.
  std::vector<byte_count> weight_by_reach(const std::vector<std::uint32_t>& reach) const {
    std::vector<std::uint32_t> furthest(problem_.tensor_count());
    for (task_id task = 0; task < problem_.task_count(); ++task) {
      if (problem_.constant[task]) continue;
      for (const auto id : problem_.weights[task])
        furthest[id] = std::max(furthest[id], reach[task]);
    }
    std::vector<byte_count> weights(chain_.size());
    for (std::size_t id = 0; id < furthest.size(); ++id) {
      if (furthest[id] > 0) weights[furthest[id] - 1] += static_cast<byte_count>(problem_.size[id]);
    }
    for (std::size_t i = weights.size(); i-- > 1;) weights[i - 1] += weights[i];
    return weights;
  }

  const Problem& problem_;
  byte_count budget_;
  std::vector<task_id> chain_;  // The last link first.
};

/// No split has fewer shards. Linear.
template <class Problem>
std::size_t least_shards(const Problem& problem) {
  shard_load everything(problem);
  for (task_id task = 0; task < problem.task_count(); ++task) everything.add(task);
  const chain_bounds bounds(problem, std::ranges::max(problem.budgets));
  return std::max({shards_to_hold(problem, 0, everything.bytes()), bounds.by_filling(),
                   bounds.by_pivot(), problem.forced_cuts.size() + 1});
}

}  // namespace fxgraph::detail
