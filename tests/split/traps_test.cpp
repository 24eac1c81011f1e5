#include <doctest/doctest.h>

#include <fxgraph/split/split.hpp>

#include "support/errors.hpp"
#include "support/graphs.hpp"

using namespace fxgraph;

namespace {

using byte_list = std::vector<byte_count>;
using node_list = std::vector<node_id>;

value& weight_of_layer(graph& g, std::size_t layer) { return g.values[g.nodes[layer].inputs[1]]; }
value& result_of_layer(graph& g, std::size_t layer) { return g.values[g.nodes[layer].outputs[0]]; }

/// A size is read from the first layer's result, and used by the last layer.
graph with_late_size(bool pure) {
  graph_builder builder;
  const auto a = builder.call("a", {builder.input("x", 4), builder.weight("wa", 4)}, 16);
  const auto size = builder.call("size", {a}, 8);
  const auto b = builder.call("b", {a, builder.weight("wb", 4)}, 2);
  builder.output(builder.call("c", {b, size, builder.weight("wc", 4)}, 4));
  builder.draft().values[size].may_cross = false;
  builder.draft().nodes[1].pure = pure;
  return builder.build();
}

}  // namespace

TEST_CASE("a table used first and last is stored twice, or once if all fits") {
  graph g = support::chain({4_MiB, 3_MiB, 3_MiB, 4_MiB});
  SUBCASE("as one value") { g.nodes[3].inputs[1] = g.nodes[0].inputs[1]; }
  SUBCASE("as two values on one storage") {
    weight_of_layer(g, 0).storage = weight_of_layer(g, 3).storage = storage_info{9};
  }
  const partition two = split(g, 8_MiB);
  CHECK(support::weights_of(two) == byte_list{7_MiB, 7_MiB});
  CHECK(two.duplicated_bytes == 4_MiB);
  const partition one = split(g, 10_MiB);
  CHECK(support::weights_of(one) == byte_list{10_MiB});
  CHECK(one.duplicated_bytes == 0);
}

TEST_CASE("a node over the budget is named with both names of a tied weight") {
  graph g = support::chain({4_MiB, 4_MiB, 1_MiB});
  weight_of_layer(g, 0).storage = weight_of_layer(g, 1).storage = storage_info{9};
  g.nodes[1].inputs.push_back(g.nodes[2].inputs[1]);
  CHECK_REFUSES(split(g, 4_MiB), budget_error,
                "node 'layer1' needs 5 MiB of weights ('layer1.weight', tied to 'layer0.weight', "
                "is 4 MiB)");
}

TEST_CASE("a node over the budget is named, with its tensor and the least budget") {
  const graph g = support::chain({1_MiB, 10_MiB, 1_MiB});
  CHECK_REFUSES(split(g, 4_MiB), budget_error,
                "node 'layer1' needs 10 MiB of weights ('layer1.weight' is 10 MiB), over the "
                "budget of 4 MiB; the least budget that works is 10 MiB");
  CHECK(splitter(g).least_budget() == 10_MiB);
  CHECK_REFUSES(split(g, {.budgets = {10_MiB, 4_MiB}, .cut_after = {"layer0"}}), budget_error,
                "4 MiB for shard 1");

  const partition parts = split(g, {.budgets = {4_MiB}, .allow_oversized = true});
  CHECK(support::weights_of(parts) == byte_list{1_MiB, 10_MiB, 1_MiB});
  CHECK((!parts[0].oversized && parts[1].oversized && !parts[2].oversized));
}

TEST_CASE("the budget is 256 MiB unless one is given") {
  CHECK(split(support::chain({128_MiB, 128_MiB})).size() == 1);
  CHECK(split(support::chain({128_MiB, 128_MiB + 1})).size() == 2);
}

TEST_CASE("a group stays whole, with all that lies on a path through it") {
  graph g = support::chain({4, 4, 4, 4});
  g.nodes[1].group = g.nodes[3].group = 77;
  CHECK(support::weights_of(split(g, 12)) == byte_list{4, 12});
  CHECK_REFUSES(split(g, 11), budget_error, "3 inseparable nodes from node 'layer1' to 'layer3'");
}

TEST_CASE("a node never runs before one that it comes after") {
  graph_builder builder;
  const auto x = builder.input("x", 4);
  for (const char* name : {"second", "first"}) builder.call(name, {x, builder.weight("w", 4)}, 4);
  builder.draft().nodes[0].after = {1};
  const graph g = builder.build();
  CHECK(split(g, 8)[0].nodes == node_list{1, 0});
  CHECK(split(g, 4)[0].nodes == node_list{1});
}

TEST_CASE("a value that may not cross is recomputed if its writer is pure") {
  const partition parts = split(with_late_size(true), 4);
  REQUIRE(parts.size() == 3);
  CHECK(parts[2].nodes == node_list{1, 3});
  CHECK(parts.traffic_bytes == 16 + 16 + 2);
}

TEST_CASE("a value that may not cross holds its readers if its writer is not pure") {
  const graph g = with_late_size(false);
  CHECK(split(g, 4)[2].nodes == node_list{1, 3});
  graph held = support::chain({4, 4, 4}, 100);
  result_of_layer(held, 0) = {.bytes = 1, .may_cross = false};
  CHECK(split(held, 8).traffic_bytes == 100);
  CHECK_THROWS_AS(split(held, 4), budget_error);
}

TEST_CASE("an unknown size is avoided before any known one, and is never counted as zero") {
  graph g = support::chain({4, 4, 4}, 1_GiB);
  result_of_layer(g, 1).bytes = std::nullopt;
  CHECK(split(g, 8).unknown_crossings == 0);
  const partition forced = split(g, 4);
  CHECK(forced.unknown_crossings == 1);
  CHECK(forced.traffic_bytes == 1_GiB);
  weight_of_layer(g, 2).bytes = std::nullopt;
  CHECK_REFUSES(split(g, 8), input_error, "'layer2.weight' has no known size");
}

TEST_CASE("an impossible size is refused by name") {
  CHECK_REFUSES(split(support::chain({1, UINT64_MAX})), input_error, "'layer1.weight' is negative");
  CHECK_REFUSES(split(support::chain({1, 1}, UINT64_MAX)), input_error, "'layer0' is negative");
  CHECK_REFUSES(split(support::chain({max_bytes, 1})), input_error, "over 1 EiB");
}

TEST_CASE("odd graphs split") {
  CHECK(split(graph{}).empty());
  CHECK(split(support::chain({})).empty());  // It returns its input.
  CHECK(split(support::chain({0, 0}), 0).size() == 1);

  graph g = support::chain({4});
  g.values.push_back({.name = "spare", .bytes = 5, .kind = value_kind::weight});
  CHECK(support::weights_of(split(g, 4)) == byte_list{4});
  g.outputs = {3, 2, 3, 1};
  CHECK(support::weights_of(split(g, 9)) == byte_list{9});
  CHECK(split(g, 9)[0].outputs == std::vector<value_id>{3, 2, 1});
  CHECK(split(g, 5).size() == 2);
  CHECK_REFUSES(split(g, 4), budget_error, "the output 'spare' needs 5 B");
  g.nodes[0].inputs.push_back(2);
  CHECK_REFUSES(split(g), cycle_error, "'layer0'");
}

TEST_CASE("each module that a kept pattern matches stays whole") {
  graph g = support::chain({4, 4, 4, 4});
  for (std::size_t i = 0; i < 4; ++i) g.nodes[i].module = detail::concat("h.", i / 2, ".fc", i);
  CHECK(split(g, 12, greedy{})[0].weight_bytes == 12);
  CHECK(split(g, {.budgets = {12}, .keep = {"h.*"}}, greedy{})[0].weight_bytes == 8);
  CHECK_REFUSES(split(g, {.budgets = {12}, .keep = {"h"}}), budget_error, "the kept module 'h'");
  CHECK_REFUSES(split(g, {.keep = {"h.1.fx2"}}), input_error, "did you mean 'h.1.fc2'");
  CHECK_REFUSES(split(g, {.keep = {"h.1"}, .cut_after = {"layer2"}}), constraint_error,
                "the cut after 'layer2' would divide the kept module 'h.1'");
}

TEST_CASE("a forced cut holds, and one that conflicts with the count is refused") {
  const graph g = support::chain({6, 1, 1, 1});
  CHECK(support::weights_of(split(g, {.cut_after = {"layer1"}})) == byte_list{7, 2});
  CHECK(split(g, {.cut_after = {"layer?"}}).size() == 4);
  CHECK_REFUSES(split(g, {.cut_after = {"layr2"}}), input_error, "did you mean 'layer2'");
  CHECK_REFUSES(split(g, {.shards = 1, .cut_after = {"layer1"}}), constraint_error, "forced cuts");
  CHECK_REFUSES(split(g, {.shards = 5}), constraint_error, "only 4 parts");
  CHECK_REFUSES(split(g, {.shards = 0}), input_error, "at least 1");
  CHECK_REFUSES(split(g, {.budgets = {6}, .shards = 1}), budget_error, "(9 bytes)");
}

TEST_CASE("a chain of 200,000 nodes needs no deep stack, even backward and grouped") {
  graph g = support::chain(byte_list(200'000, 1));
  std::ranges::reverse(g.nodes);
  CHECK(split(g, 2000, ordered{}).size() == 100);
  g.nodes.front().group = g.nodes.back().group = 0;
  CHECK(splitter(g).least_budget() == 200'000);
}
