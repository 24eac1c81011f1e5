#include <doctest/doctest.h>

#include <fxgraph/split/ideals.hpp>
#include <fxgraph/split/splitter.hpp>

#include "support/graphs.hpp"

using namespace fxgraph;

namespace {

/// Every set of tasks, as bits, that is closed under predecessors and lacks `banned`.
std::vector<unsigned> closed_sets(const split_problem& problem, task_id banned) {
  std::vector<unsigned> sets;
  for (unsigned set = 1; set < 1U << problem.task_count(); ++set) {
    unsigned needed = set;
    for (task_id task = 0; task < problem.task_count(); ++task) {
      if ((set >> task & 1) == 0) continue;
      problem.for_each_predecessor(task, [&](task_id earlier) { needed |= 1U << earlier; });
    }
    if (needed == set && (set >> banned & 1) == 0) sets.push_back(set);
  }
  return sets;
}

}  // namespace

TEST_CASE("the walk meets each ideal once, skips what is refused, and stops at the cap") {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    support::dice roll(seed);
    const graph g = support::random_graph(roll, 1 + roll.below(10));
    const splitter prepared(g);
    const task_id banned = roll.below(20);
    std::vector<unsigned> seen;
    unsigned set = 0;
    const auto add = [&](task_id task) {
      if (task != banned) seen.push_back(set |= 1U << task);
      return task != banned;
    };
    const auto remove = [&](task_id task) { set ^= 1U << task; };
    work_cap plenty(1'000'000);
    REQUIRE(walk_ideals(prepared.problem(), plenty, add, remove));
    std::ranges::sort(seen);
    CHECK(seen == closed_sets(prepared.problem(), banned));

    work_cap little(seen.size());
    CHECK_FALSE(walk_ideals(prepared.problem(), little, add, remove));
  }
}
