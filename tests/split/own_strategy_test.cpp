#include <doctest/doctest.h>

#include <set>

#include <fxgraph/split/split.hpp>

#include "support/constrained_graph.hpp"
#include "support/errors.hpp"

using namespace fxgraph;

namespace {

partition split_as(const graph& g, const std::vector<shard_id>& shard_of,
                   const split_options& options = {.budgets = {8}}) {
  return split(g, options, [&](const split_problem&) { return shard_of; });
}

/// Puts each task in a shard of its own, and copies all that can be copied.
std::vector<shard_id> scatter(const split_problem& problem) {
  std::vector<shard_id> shard_of(problem.task_count(), copied);
  shard_id next = 0;
  for (task_id task = 0; task < shard_of.size(); ++task) {
    if (!problem.constant[task]) shard_of[task] = next++;
  }
  return shard_of;
}

/// Runs the shards on sets of values, as a device with nothing else would.
void check_runs_alone(const graph& g, const partition& parts) {
  std::set<value_id> outside(g.inputs.begin(), g.inputs.end());
  std::vector<std::set<std::size_t>> ran_in(g.nodes.size());
  std::vector<std::set<std::size_t>> groups(2);
  for (std::size_t index = 0; index < parts.size(); ++index) {
    std::set<value_id> here(parts[index].weights.begin(), parts[index].weights.end());
    for (const value_id id : parts[index].inputs) {
      REQUIRE((outside.contains(id) && g.values[id].may_cross));
      here.insert(id);
    }
    for (const node_id id : parts[index].nodes) {
      for (const value_id input : g.nodes[id].inputs) REQUIRE(here.contains(input));
      for (const node_id earlier : g.nodes[id].after) REQUIRE(ran_in[earlier].size() == 1);
      here.insert(g.nodes[id].outputs.begin(), g.nodes[id].outputs.end());
      ran_in[id].insert(index);
    }
    for (const value_id id : parts[index].outputs) REQUIRE(here.contains(id));
    outside.insert(parts[index].outputs.begin(), parts[index].outputs.end());
  }
  for (node_id id = 0; id < g.nodes.size(); ++id) {
    CHECK((ran_in[id].size() == 1 || (g.nodes[id].pure && !ran_in[id].empty())));
    if (g.nodes[id].group && !g.nodes[id].pure) groups[*g.nodes[id].group].merge(ran_in[id]);
  }
  for (const auto& shards : groups) CHECK(shards.size() <= 1);
  for (const value_id id : g.outputs) CHECK(outside.contains(id));
}

}  // namespace

TEST_CASE("a user's strategy gets the shared accounting") {
  const partition parts = split_as(support::chain({4, 3, 2}, 10), {0, 1, 1});
  CHECK(support::weights_of(parts) == std::vector<byte_count>{4, 5});
  CHECK(parts.traffic_bytes == 10);
  CHECK(parts.least_shards == 2);
  CHECK(parts.optimal == optimality::unproven);
}

TEST_CASE("each way for a strategy to be wrong is caught") {
  const graph g = support::chain({4, 4, 4});
  CHECK_REFUSES(split_as(g, {0, 1}), partition_error, "placed 2 tasks, but there are 3");
  CHECK_REFUSES(split_as(g, {0, 0, 0}), partition_error, "over its budget");
  CHECK_REFUSES(split_as(g, {1, 0, 1}), partition_error, "which an earlier shard reads");
  CHECK_REFUSES(split_as(g, {0, 2, 2}), partition_error, "shard 1 is empty");
  CHECK_REFUSES(split_as(g, {0, 1, 1U << 30}), partition_error, "some shard is empty");
  CHECK_REFUSES(split_as(g, {copied, 0, 1}), partition_error, "'layer0' may not be copied");
  CHECK_REFUSES(split_as(g, {0, 0, 1}, {.cut_after = {"layer0"}}), partition_error, "forced cut");
  CHECK_REFUSES(split_as(g, {0, 0, 1}, {.shards = 3}), partition_error, "made 2 shards");
  CHECK_REFUSES(split_as(g, {0, 0, 1}, {.budgets = {4}, .allow_oversized = true}), partition_error,
                "over its budget");
  const auto gives_up = [](const split_problem&) -> proposal { throw no_split(); };
  CHECK_THROWS_AS(split(g, 8, gives_up), budget_error);

  const graph unrelated{.nodes = {{.name = "a"}, {.name = "b", .after = {0}}}};
  CHECK_REFUSES(split_as(unrelated, {1, 0}), partition_error, "runs 'b' before 'a'");
}

TEST_CASE("shards run alone, whatever the groups, orderings, pure nodes and confined values") {
  std::size_t divided = 0;
  for (std::uint64_t seed = 0; seed < 2000; ++seed) {
    CAPTURE(seed);
    support::dice roll(seed);
    const graph g = support::constrained_graph(roll, 1 + roll.below(14));
    split_options options;
    if (roll.one_in(4)) options.keep = {g.nodes[0].module};
    splitter prepared(g, options);
    check_runs_alone(g, prepared.run(scatter));

    const byte_count least = prepared.least_budget();
    prepared.set_budget(least + roll.below(6));
    const partition simple = prepared.run(greedy{});
    const partition exact = prepared.run(ordered{});
    check_runs_alone(g, simple);
    check_runs_alone(g, exact);
    check_runs_alone(g, prepared.run(default_strategy{}));
    CHECK(exact.size() == simple.size());
    CHECK(std::pair(exact.unknown_crossings, exact.traffic_bytes) <=
          std::pair(simple.unknown_crossings, simple.traffic_bytes));
    divided += exact.size() > 1 ? 1U : 0U;
    if (least == 0) continue;
    prepared.set_budget(least - 1);
    CHECK_THROWS_AS(prepared.run(ordered{}), budget_error);
  }
  CHECK(divided > 1000);
}

TEST_CASE("a forced cut is either kept or refused, whatever ties the nodes") {
  std::size_t kept = 0;
  for (std::uint64_t seed = 0; seed < 1000; ++seed) {
    CAPTURE(seed);
    support::dice roll(seed);
    const graph g = support::constrained_graph(roll, 2 + roll.below(10));
    const node_id last = roll.below(g.nodes.size());
    try {
      const partition parts = split(g, {.cut_after = {g.nodes[last].name}}, greedy{});
      check_runs_alone(g, parts);
      for (const node_id id : parts[0].nodes) CHECK((id <= last || parts.size() == 1));
      kept += parts.size() - 1;
    } catch (const constraint_error& conflict) {
      CHECK(conflict.what() == doctest::Contains("would divide"));
    }
  }
  CHECK(kept > 400);
}
