#include <doctest/doctest.h>

#include <numeric>

#include <fxgraph/core/builder.hpp>
#include <fxgraph/core/storage_index.hpp>

#include "support/errors.hpp"
#include "support/graphs.hpp"
#include "support/net.hpp"

using namespace fxgraph;

TEST_CASE("the builder works out sizes and modules, and is empty afterwards") {
  graph_builder builder;
  const auto x = builder.input("x", std::nullopt);
  const auto w = builder.add_value({.name = "encoder.fc.weight",
                                    .kind = value_kind::weight,
                                    .dtype = dtype::float16,
                                    .shape = shape{3, 5}});
  const auto y = builder.call("fc", {x, w}, 8);
  builder.output(y);
  const graph g = builder.build();
  CHECK(g.values[w].bytes == 30U);
  CHECK(g.values[w].module == "encoder.fc");
  CHECK(!g.values[x].bytes);
  CHECK(g.inputs == std::vector{x});
  CHECK(g.outputs == std::vector{y});
  CHECK(builder.build().values.empty());
}

TEST_CASE("the builder names what is wrong with a graph") {
  graph_builder builder;
  const auto x = builder.input("x", 4);
  const auto w = builder.weight("w", 4);
  const auto y = builder.call("fc", {x, w}, 4);
  const auto loose = builder.add_value({.name = "loose"});
  const auto with = [&](const node& added) {
    graph_builder copy = builder;
    copy.add_node(added);
    return copy.build();
  };
  CHECK_REFUSES(with({.name = "n", .inputs = {9}}), input_error, "'n' names a value that does");
  CHECK_REFUSES(with({.name = "n", .outputs = {9}}), input_error, "'n' names a value that does");
  CHECK_REFUSES(with({.name = "n", .after = {9}}), input_error, "'n' names a node that does");
  CHECK_REFUSES(with({.outputs = {w}}), input_error, "#1 writes value 'w', which is a weight");
  CHECK_REFUSES(with({.outputs = {x}}), input_error, "'x', which is an input");
  CHECK_REFUSES(with({.outputs = {y}}), input_error, "writes too");
  CHECK_REFUSES(with({.inputs = {loose}}), input_error, "'loose' is used");
  builder.draft().inputs.push_back(8);
  CHECK_REFUSES(with({}), input_error, "input #8 is not a value");
  builder.output(9);
  CHECK_REFUSES(with({}), input_error, "output #9 is not a value");
}

TEST_CASE("a valid order is kept, and any other is mended") {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    support::dice roll(seed);
    graph g = support::random_graph(roll, 2 + roll.below(20));
    std::vector<node_id> own(g.nodes.size());
    std::ranges::iota(own, 0U);
    CHECK(topological_order(g) == own);

    for (auto& moved : g.nodes) std::swap(moved, g.nodes[roll.below(own.size())]);
    const auto order = topological_order(g);
    REQUIRE(std::ranges::is_permutation(order, own));
    std::vector<bool> read(g.values.size());
    for (const node_id id : order) {
      for (const auto input : g.nodes[id].inputs) read[input] = true;
      for (const auto output : g.nodes[id].outputs) CHECK(!read[output]);
    }
  }
}

TEST_CASE("after orders nodes that share no value") {
  const graph g{.nodes = {{.after = {2}}, {}, {}}};
  CHECK(topological_order(g) == std::vector<node_id>{1, 2, 0});
}

TEST_CASE("a cycle is reported by a node on it, not by one that only waits for it") {
  const Net net{{{{2}, {0}}, {{2}, {1}}, {{1}, {2}}}, {{4, false}, {4, false}, {4, false}}};
  node_id named = no_id;
  try {
    topological_order(net);
  } catch (const cycle_error& cycle) {
    named = cycle.node;
  }
  CHECK((named == 1 || named == 2));
  const Net loop{{{{0}, {0}}}, {{4, false}}};
  CHECK_REFUSES(wire(loop), cycle_error, "cycle through node #0");
  const graph waits{.nodes = {{.name = "self", .after = {0}}}};
  CHECK_REFUSES(wire(waits), cycle_error, "'self'");
}

TEST_CASE("a negative id is out of range") {
  const Net net{{{{-1}, {0}}}, {{4, false}}};
  CHECK_REFUSES(wire(net), input_error, "does not exist");
}

TEST_CASE("a storage is as large as it says, or else as its largest value") {
  const auto stored = [](std::optional<byte_count> bytes, storage_info storage) {
    return value{.bytes = bytes, .kind = value_kind::weight, .storage = storage};
  };
  const graph g{.values = {stored(4, {7}), stored(40, {3, 4000}), stored(9, {7}), stored(1, {5}),
                           stored(std::nullopt, {5})},
                .nodes = {}};
  const storage_index storages(g);
  CHECK(storages.leader(2) == 0);
  CHECK(storages.bytes(0) == 9U);
  CHECK(storages.bytes(1) == 4000U);
  CHECK(!storages.bytes(3));
}
