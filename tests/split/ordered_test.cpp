#include <doctest/doctest.h>

#include <fxgraph/split/split.hpp>

#include "support/random_options.hpp"

using namespace fxgraph;

TEST_CASE("ordered equals brute force under every mix of options") {
  std::size_t feasible = 0;
  for (std::uint64_t seed = 0; seed < 3000; ++seed) {
    CAPTURE(seed);
    support::dice roll(seed);
    const std::size_t nodes = 1 + roll.below(8);
    const graph g = support::random_graph(roll, nodes);
    const split_options options = support::random_options(roll, nodes);
    const auto expected = support::best_in_order(g, options);
    REQUIRE((support::score_with(g, options, ordered{}) == expected));

    const auto simple = support::score_with(g, options, greedy{});
    if (simple) CHECK((expected && expected <= simple));
    if (options.budgets.size() <= 1 && expected)
      CHECK((simple && simple->shards == expected->shards));
    feasible += expected ? 1U : 0U;
  }
  CHECK(feasible > 2000);
}

namespace {

/// The quadratic recurrence: for each start, extend the shard one task at a time.
std::pair<std::size_t, traffic_cost> plain_optimum(const split_problem& problem) {
  std::vector<std::pair<std::size_t, traffic_cost>> best(problem.task_count() + 1, {SIZE_MAX, 0});
  best[0] = {0, 0};
  for (task_id first = 0; first < problem.task_count(); ++first) {
    std::set<std::uint32_t> present;
    std::int64_t weight = 0;
    traffic_cost cost = best[first].second;
    for (task_id task = first; task < problem.task_count(); ++task) {
      for (const auto id : problem.weights[task]) {
        if (present.insert(id).second) weight += problem.size[id];
      }
      if (std::cmp_greater(weight, problem.budgets[0])) break;
      for (const auto id : problem.reads[task]) {
        if (problem.producer[id] < first && present.insert(id).second) cost += problem.size[id];
      }
      best[task + 1] = std::min(best[task + 1], {best[first].first + 1, cost});
    }
  }
  return best.back();
}

}  // namespace

TEST_CASE("ordered equals the quadratic recurrence where bands span many blocks") {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    support::dice roll(seed);
    const graph g = support::random_graph(roll, 200 + roll.below(300));
    const splitter prepared(g, {.budgets = {100 + roll.below(900)}});
    const auto found = detail::ordered_search(prepared.problem()).run();
    CHECK(std::pair(found.cuts.size() - 1, found.cost) == plain_optimum(prepared.problem()));
  }
}

TEST_CASE("ordered moves the cut to the narrow place that greedy passes") {
  graph g = support::chain({4, 4, 4}, 100);
  g.values[g.nodes[0].outputs[0]].bytes = 1;
  CHECK(split(g, 8, greedy{}).traffic_bytes == 100);
  const partition parts = split(g, 8, ordered{});
  CHECK(parts.traffic_bytes == 1);
  CHECK(parts.optimal == optimality::this_order);
}
