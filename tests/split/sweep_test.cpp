#include <doctest/doctest.h>

#include <fxgraph/analysis/peak_activations.hpp>
#include <fxgraph/split/shard_graph.hpp>
#include <fxgraph/split/sweep.hpp>

#include "support/graphs.hpp"

using namespace fxgraph;

TEST_CASE("a sweep runs from the least budget to one shard") {
  const graph g = support::chain({5_MiB, 2_MiB, 2_MiB, 2_MiB});
  std::vector<std::pair<byte_count, std::size_t>> found;
  for (const sweep_point& point : sweep(g)) found.emplace_back(point.budget, point.shards);
  CHECK(found == decltype(found){{5_MiB, 3}, {6_MiB, 2}, {8_MiB, 2}, {12_MiB, 1}});
  CHECK(sweep(support::chain({})).size() == 1);
}

TEST_CASE("peak activations count a skip while it is alive, in the whole graph and in a shard") {
  graph_builder builder;
  const auto x = builder.input("x", 1);
  const auto a = builder.call("a", {x, builder.weight("wa", 8)}, 10);
  const auto b = builder.call("b", {a}, 100);
  const auto c = builder.call("c", {b, b}, 20);
  builder.output(builder.call("d", {a, c, builder.weight("wd", 8)}, std::nullopt));
  const graph g = builder.build();
  CHECK(analyze(g, peak_activations{}) == byte_total{130, 1});

  const partition parts = split(g, {.budgets = {8}, .cut_after = {"c"}});
  CHECK(analyze(shard_graph(g, parts[0]), peak_activations{}) == byte_total{130, 0});
  CHECK(analyze(shard_graph(g, parts[1]), peak_activations{}) == byte_total{30, 1});
}
