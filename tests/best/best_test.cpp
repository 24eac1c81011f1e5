#include <doctest/doctest.h>

#include <fxgraph/split/split.hpp>

#include "support/random_options.hpp"

using namespace fxgraph;

namespace {

/// Adds a few `after` edges and, unless a node may be oversized, a group.
void add_constraints(support::dice& roll, graph& g, const split_options& options) {
  for (node_id id = 1; id < g.nodes.size(); ++id) {
    if (roll.one_in(8)) g.nodes[id].after.push_back(roll.below(id));
    if (!options.allow_oversized && roll.one_in(6)) g.nodes[id].group = 0;
  }
}

std::optional<partition> try_split(const graph& g, const split_options& options, auto strategy) {
  try {
    return split(g, options, strategy);
  } catch (const constraint_error&) {
    return std::nullopt;
  }
}

/// Cuts about half of the nodes off from the input, and marks most nodes pure.
void add_cones(support::dice& roll, graph& g) {
  for (node& each : g.nodes) {
    each.pure = !roll.one_in(6);
    if (roll.one_in(2)) std::erase(each.inputs, g.inputs[0]);
  }
}

/// The graph in which each reader of a constant reads that constant's weights instead.
graph without_cones(const graph& g) {
  std::set<value_id> read;
  for (const node& each : g.nodes) read.insert(each.inputs.begin(), each.inputs.end());
  std::map<value_id, std::vector<value_id>> weights_behind;
  graph rest = g;
  rest.nodes.clear();
  for (node each : g.nodes) {
    for (const value_id id : std::exchange(each.inputs, {})) {
      const auto inputs = weights_behind.contains(id) ? weights_behind[id] : std::vector{id};
      each.inputs.append_range(inputs);
    }
    const auto is_weight = [&](value_id id) { return g.values[id].kind == value_kind::weight; };
    if (each.pure && std::ranges::all_of(each.inputs, is_weight) &&
        std::ranges::any_of(each.outputs, [&](value_id id) { return read.contains(id); })) {
      for (const value_id id : each.outputs) weights_behind[id] = each.inputs;
    } else {
      rest.nodes.push_back(each);
    }
  }
  return rest;
}

}  // namespace

TEST_CASE("best equals brute force under every mix of options") {
  std::size_t beats_ordered = 0;
  std::size_t rescued = 0;
  for (std::uint64_t seed = 0; seed < 4000; ++seed) {
    CAPTURE(seed);
    support::dice roll(seed);
    const std::size_t nodes = 2 + roll.below(6);
    graph g = support::random_graph(roll, nodes);
    const split_options options = support::random_options(roll, nodes);
    if (roll.one_in(2)) add_constraints(roll, g, options);

    const auto expected = support::best_of_all(g, options);
    const auto parts = try_split(g, options, best{});
    REQUIRE(parts.has_value() == expected.has_value());
    if (!parts) continue;
    REQUIRE((support::score_of(*parts, options) == *expected));
    CHECK(parts->optimal == optimality::all_orders);
    if (!options.shards) CHECK(parts->least_shards == parts->size());
    CHECK(detail::least_shards(splitter(g, options).problem()) <= parts->size());

    const auto in_order = support::score_with(g, options, ordered{});
    const auto hasty = support::score_with(g, options, best{.effort = 0});
    if (in_order) CHECK((hasty && hasty <= in_order));
    beats_ordered += in_order > expected ? 1U : 0U;
    rescued += in_order ? 0U : 1U;
  }
  CHECK(beats_ordered > 200);
  CHECK(rescued > 10);
}

TEST_CASE("with cones, best loses neither to ordered nor to any split that copies them all") {
  std::size_t copying_won = 0;
  std::size_t copying_lost = 0;
  for (std::uint64_t seed = 0; seed < 2500; ++seed) {
    CAPTURE(seed);
    support::dice roll(seed);
    const std::size_t nodes = 2 + roll.below(5);
    graph g = support::random_graph(roll, nodes);
    add_cones(roll, g);
    const split_options options = support::random_options(roll, nodes);

    const auto parts = try_split(g, options, best{});
    const auto in_order = support::score_with(g, options, ordered{});
    const auto uncopied = support::best_of_all(g, options);
    REQUIRE((parts || !uncopied));
    if (!parts) continue;
    const support::score score = support::score_of(*parts, options);
    if (in_order) CHECK((score <= *in_order));
    if (uncopied) CHECK(parts->least_shards <= uncopied->shards);
    CHECK(parts->least_shards <= parts->size());

    if (!options.cut_after.empty() || options.allow_oversized) continue;
    CHECK(parts->optimal == optimality::all_orders);
    const auto all_copied = support::best_of_all(without_cones(g), options);
    if (all_copied) CHECK((score <= *all_copied));
    if (all_copied && in_order && all_copied <= in_order) CHECK((score == *all_copied));
    copying_won += uncopied && score < *uncopied ? 1U : 0U;
    copying_lost += !all_copied || score < *all_copied ? 1U : 0U;
  }
  CHECK(copying_won > 20);
  CHECK(copying_lost > 30);
}

TEST_CASE("two shards balance 6, 1, 1, 1, 1, 1, 1, and a forced cut holds with three") {
  const graph g = support::chain({6_MiB, 1_MiB, 1_MiB, 1_MiB, 1_MiB, 1_MiB, 1_MiB});
  const partition two = split(g, {.shards = 2});
  CHECK(support::weights_of(two) == std::vector{6_MiB, 6_MiB});
  CHECK(two.optimal == optimality::all_orders);
  const partition three = split(g, {.shards = 3, .cut_after = {"layer2"}});
  CHECK(support::weights_of(three) == std::vector{6_MiB, 2_MiB, 4_MiB});
}

TEST_CASE("a mask is computed in each shard, and a transposed weight where it is used") {
  graph_builder builder;
  const auto mask = builder.call("mask", {}, 1000);
  const auto transposed = builder.call("transpose", {builder.weight("late", 8)}, 8);
  auto x = builder.call("first", {builder.input("x", 4), mask, builder.weight("early", 8)}, 4);
  builder.output(builder.call("second", {x, mask, transposed}, 4));
  for (node& each : builder.draft().nodes) each.pure = true;
  const partition parts = split(builder.build(), 8);
  REQUIRE(parts.size() == 2);
  CHECK(parts[0].nodes == std::vector<node_id>{0, 2});
  CHECK(parts[1].nodes == std::vector<node_id>{0, 1, 3});
  CHECK(parts.traffic_bytes == 4);
}

TEST_CASE("without a proof, best claims only what ordered does") {
  const graph g = support::chain({4, 4, 4});
  CHECK(split(g, 8, best{.effort = 0}).optimal == optimality::this_order);
  CHECK(split(g, 8, best{.effort = 1e300}).optimal == optimality::all_orders);
  CHECK_THROWS_AS(split(g, 8, best{.effort = -1}), input_error);
  CHECK(split(graph{}).empty());
}

TEST_CASE("the bounds see past the total weight") {
  const auto bound = [](const graph& g) { return split(g, 10, best{.effort = 0}).least_shards; };
  CHECK(bound(support::chain({6, 6, 6, 6, 6})) == 5);

  graph_builder builder;  // A layer of 8 bytes has 3 before it and 3 after, so needs three shards.
  const auto layer = [&](value_id x, byte_count bytes) {
    return builder.call("layer", {x, builder.weight("w", bytes)}, 1);
  };
  const auto x = builder.input("x", 1);
  const auto waist = layer(builder.call("sum", {layer(x, 1), layer(x, 1), layer(x, 1)}, 1), 8);
  for (int branch = 0; branch < 3; ++branch) builder.output(layer(waist, 1));
  CHECK(bound(builder.build()) == 3);
}
