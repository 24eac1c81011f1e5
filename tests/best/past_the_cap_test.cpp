#include <doctest/doctest.h>

#include <fxgraph/split/split.hpp>

#include "support/architectures.hpp"
#include "support/known_splits.hpp"
#include "support/random_options.hpp"

using namespace fxgraph;

namespace {

auto shards_and_traffic(const partition& parts) {
  return std::pair(parts.size(), parts.traffic_bytes);
}

/// Checks each proof that `prove(found)` claims on a random graph against the unaided search.
/// Returns how many of them improved on the given order.
std::size_t check_proofs(auto prove) {
  std::size_t improved = 0;
  for (std::uint64_t seed = 0; seed < 2000; ++seed) {
    CAPTURE(seed);
    support::dice roll(seed);
    const std::size_t nodes = 5 + roll.below(8);
    const graph g = support::random_graph(roll, nodes);
    split_options options = support::random_options(roll, nodes);
    if (options.shards && !options.cut_after.empty()) options.shards.reset();
    const splitter prepared(g, options);
    detail::incumbent found(prepared.problem());
    const auto in_order = found.score;
    if (!prove(found) || !found.has_split()) continue;
    CHECK((support::score_of(prepared.accept(found.shard_of()), options) ==
           support::score_with(g, options, best{})));
    improved += found.score < in_order ? 1U : 0U;
  }
  return improved;
}

}  // namespace

TEST_CASE("at any effort, best lies between ordered and the optimum, and its claim is true") {
  std::size_t improved_unproven = 0;
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    CAPTURE(seed);
    support::dice roll(seed);
    const std::size_t nodes = 10 + roll.below(8);
    const graph g = support::random_graph(roll, nodes);
    const split_options options = support::random_options(roll, nodes);
    const auto in_order = support::score_with(g, options, ordered{});
    if (!in_order) continue;
    const partition optimum = split(g, options);
    REQUIRE(optimum.optimal == optimality::all_orders);
    const support::score least = support::score_of(optimum, options);

    for (const double effort : {0.0, 1e-4, 1e-3}) {
      const partition parts = split(g, options, best{effort});
      const support::score score = support::score_of(parts, options);
      CHECK((least <= score && score <= *in_order));
      CHECK(parts.least_shards <= least.shards);
      if (parts.optimal == optimality::all_orders) CHECK((score == least));
      CHECK((parts.optimal == optimality::unproven) ==
            (score < *in_order && parts.optimal != optimality::all_orders));
      improved_unproven += parts.optimal == optimality::unproven ? 1U : 0U;
    }
  }
  CHECK(improved_unproven > 100);
}

TEST_CASE("merging across costly cuts keeps the optimum") {
  const auto among_cheap_cuts = [](auto& found) {
    return detail::prove_among_cheap_cuts(found, detail::contract(found.problem), 1'000'000);
  };
  CHECK(check_proofs(among_cheap_cuts) > 100);
}

TEST_CASE("a split is proved without the small weights only if it fits with them") {
  const auto without_small_weights = [](auto& found) {
    return detail::prove_without_small_weights(found, 2, work_cap(1'000'000));
  };
  CHECK(check_proofs(without_small_weights) > 100);
}

TEST_CASE("merging the tasks that have one possible shard keeps the optimum") {
  const auto among_unsettled_tasks = [](auto& found) {
    const auto small = detail::contract(found.problem);
    const auto smaller = detail::settle(found, small);
    return smaller.members.size() < small.members.size() &&
           detail::prove(found, smaller, work_cap(1'000'000));
  };
  CHECK(check_proofs(among_unsettled_tasks) > 30);
}

TEST_CASE("scalars in every branch do not stand in the proof's way") {
  graph_builder builder;
  auto x = builder.input("x", 9);
  for (int layer = 0; layer < 60; ++layer) {
    std::vector<value_id> ends(3, x);
    for (value_id& end : ends) {
      for (int step = 0; step < 8; ++step)
        end = builder.call("s", {end, builder.weight("c", 1)}, 9);
    }
    ends.push_back(builder.weight("w", 10'000));
    x = builder.call("layer", ends, 9);
  }
  builder.output(x);
  const graph g = builder.build();
  for (const split_options& options : {split_options{{205'000}}, split_options{.shards = 3}}) {
    const partition parts = split(g, options, best{.effort = 0.04});
    CHECK(parts.size() == 3);
    CHECK(parts.traffic_bytes == 18);
    CHECK(parts.optimal == optimality::all_orders);
  }
}

TEST_CASE("towers listed a storey at a time get a shard each") {
  support::net_maker make;
  std::vector<int> tops(40, make.tensor(1));
  for (int storey = 0; storey < 50; ++storey) {
    for (int& top : tops) top = make.plain({top, make.tensor(2, true)}, 7);
  }
  CHECK(split(make.net, 100, ordered{}).traffic_bytes > 10'000);
  const partition parts = split(make.net, 100, best{.effort = 0.1});
  CHECK(parts.size() == 40);
  CHECK(parts.traffic_bytes == 0);
}

TEST_CASE(
    "views and assertions, even on a constant with weights, do not stand in the proof's way") {
  graph_builder builder;
  const auto table = builder.call("table", {builder.weight("frequencies", 1)}, 50);
  const auto mask = builder.call("mask", {}, 50);
  auto x = builder.input("x", 9);
  for (int layer = 0; layer < 60; ++layer) {
    for (const value_id checked : {table, mask, x}) builder.add_node({.inputs = {checked}});
    const auto view = builder.call("view", {x}, 9);
    x = builder.call("layer", {view, table, mask, builder.weight("w", 10)}, 9);
  }
  builder.output(x);
  for (node& each : builder.draft().nodes) each.pure = !each.outputs.empty();
  const partition parts = split(builder.build(), 201, best{.effort = 0.01});
  CHECK(parts.size() == 3);
  CHECK(parts.traffic_bytes == 18);
  CHECK(parts.optimal == optimality::all_orders);
}

TEST_CASE("the exact search follows 64 tensors at once, and claims nothing past that") {
  const auto with_skips = [](std::size_t count) {
    support::net_maker make;
    std::vector<int> skips{make.layer({make.tensor(1)}, 1)};
    while (skips.size() < count) skips.push_back(make.layer({skips.back()}, 1));
    for (int x = skips.back(); !skips.empty(); skips.pop_back())
      x = make.layer({x, skips.back()}, 1);
    return split(make.net, 100'000).optimal;
  };
  CHECK(with_skips(64) == optimality::all_orders);
  CHECK(with_skips(200) == optimality::this_order);
}

TEST_CASE("deep and wide graphs never lose to ordered") {
  constexpr std::size_t nodes = 20'000;
  for (const Net& net : {support::transformer(nodes), support::mixture_of_experts(nodes),
                         support::u_net(nodes), support::towers(nodes, 100)}) {
    const partition parts = split(net, 1_MiB, best{.effort = 0.05});
    CHECK(shards_and_traffic(parts) <= shards_and_traffic(split(net, 1_MiB, ordered{})));
    CHECK(parts.least_shards + 1 >= parts.size());
  }
}

TEST_CASE("the best known splits of real models are met and proved") {
  const auto rows = support::known_splits(FXGRAPH_SOURCE_DIR "/../shared/graphs");
  if (rows.empty()) MESSAGE("skipped: the graphs of real models are not here");
  for (const auto& row : rows) {
    CAPTURE(row.name);
    const partition parts = split(row.graph, row.budget);
    CHECK(shards_and_traffic(parts) <= row.shards_and_traffic);
    CHECK(parts.optimal == optimality::all_orders);
  }
}
