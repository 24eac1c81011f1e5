#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <vector>

#include <fxgraph/split/fill.hpp>

namespace fxgraph {

/// The strategy that fills each shard in the given order, and cuts when the next task does not fit.
/// Under one budget that gives the fewest shards for this order, with no thought for traffic. O(E).
struct greedy {
  static constexpr std::string_view key = "greedy";

  proposal operator()(const split_problem& problem) const {
    const task_id count = problem.task_count();
    shard_load load(problem);
    std::vector<task_id> cuts{0};
    while (cuts.back() < count) {
      const std::size_t shard = cuts.size() - 1;
      if (shard == problem.shards) throw no_split();
      task_id end = detail::fill_forward(problem, load, cuts.back(), shard);
      if (end == cuts.back()) throw no_split(end, shard);
      if (problem.shards) {  // An exact count needs a task left for each shard to come.
        end = std::min(end, count - static_cast<task_id>(*problem.shards - shard - 1));
      }
      cuts.push_back(end);
    }
    return detail::shards_between(cuts);
  }
};

}  // namespace fxgraph
