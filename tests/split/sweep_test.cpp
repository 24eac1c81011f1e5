#include <doctest/doctest.h>

#include <fxgraph/analysis/operation_counts.hpp>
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

TEST_CASE("a shard keeps its products, nested bodies and buffers") {
  graph_builder builder;
  const auto add = [&](const char* name, value_kind kind, shape dims, bool is_buffer = false) {
    return builder.add_value({.name = name,
                              .kind = kind,
                              .dtype = dtype::float32,
                              .shape = std::move(dims),
                              .is_buffer = is_buffer});
  };
  const auto x = add("x", value_kind::input, {2, 3});
  const auto w = add("w", value_kind::weight, {3, 5});
  const auto bias = add("bias", value_kind::weight, {5}, true);
  const auto y = add("y", value_kind::activation, {2, 5});
  builder.add_node({.inputs = {x, w, bias},
                    .outputs = {y},
                    .op = "addmm",
                    .family = op_family::matmul,
                    .products = {{.along = 0}}});
  builder.add_node({.inputs = {y},
                    .op = "if",
                    .family = op_family::control_flow,
                    .bodies = {{.nodes = {{.op = "relu", .family = op_family::elementwise}}}}});
  const graph g = builder.build();

  const partition parts = split(g);
  const auto [macs, counts, operators] =
      analyze(shard_graph(g, parts[0]), multiply_accumulates{}, parameters{}, operator_counts{});
  CHECK(macs.total == 2 * 3 * 5);
  CHECK(counts.total == 15);
  CHECK(counts.buffers == 5);
  CHECK(operators == named_counts{{"addmm", 1}, {"if", 1}, {"relu", 1}});
}
