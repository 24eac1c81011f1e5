#include <doctest/doctest.h>

#include <set>

#include <fxgraph/plan/make_plan.hpp>
#include <fxgraph/split/split.hpp>

#include "support/graphs.hpp"
#include "support/net.hpp"

using namespace fxgraph;

namespace {

std::string names_of(const std::vector<port>& ports) {
  std::string names;
  for (const port& each : ports) names += each.name + " ";
  return names;
}

bool reads_after(const plan& steps, std::size_t index, tensor_id tensor) {
  const auto has = [&](const auto& ports) {
    return std::ranges::contains(ports, tensor, &port::tensor);
  };
  while (++index < steps.actions.size()) {
    if (has(steps.actions[index].inputs)) return true;
  }
  return has(steps.outputs);
}

}  // namespace

TEST_CASE("a plan keeps the model's inputs and outputs, and a skip bypasses a shard") {
  graph_builder builder;
  const auto late = builder.input("late", 4);
  const auto x = builder.input("x", 4);
  const auto constant = builder.weight("constant", 1);
  const auto a = builder.call("a", {x, builder.weight("wa", 8)}, 4);
  const auto b = builder.call("b", {a, builder.weight("wb", 8)}, 4);
  const auto c = builder.call("c", {b, a, late, builder.weight("wc", 8)}, 4);
  const auto skip = builder.add_value({.name = "skip", .bytes = 4});
  builder.draft().nodes[0].outputs.push_back(skip);
  builder.draft().nodes[2].inputs[1] = skip;
  const auto none = builder.add_value({.name = "none", .literal = "null"});
  for (const auto returned : {x, c, c, constant, none}) builder.output(returned);
  const graph g = builder.build();

  const plan steps = make_plan(g, split(g, 9, ordered{}), ".bin");
  CHECK(steps.files == std::vector<std::string>{"shard-0.bin", "shard-1.bin", "shard-2.bin"});
  CHECK(names_of(steps.outputs) == "x c c constant none ");
  REQUIRE(steps.externals.size() == 3);
  CHECK(steps.externals[0].tensor.name == "late");
  CHECK(steps.externals[1].tensor.tensor == steps.outputs[0].tensor);
  CHECK(steps.externals[2].kind == "literal");
  CHECK(steps.externals[2].literal == "null");
  CHECK(names_of(steps.actions[0].inputs) == "x ");
  CHECK(names_of(steps.actions[1].inputs) == "a ");
  CHECK(names_of(steps.actions[2].inputs) == "late b skip ");
  CHECK(names_of(steps.actions[2].outputs) == "c constant ");
  CHECK(steps.actions[0].release.empty());
  CHECK(steps.budget == 9);
  CHECK(steps.traffic_bytes == 12);
}

TEST_CASE("unnamed nodes and values go by their ids") {
  const Net net{{{{0}, {1}}}, {{4, false}, {4, false}}};
  const plan steps = make_plan(net, split(net, 1, greedy{}));
  CHECK(steps.shards[0].nodes == std::vector<std::string>{"n0"});
  CHECK(names_of(steps.outputs) == "v1 ");
}

TEST_CASE("a tensor is released exactly when nothing will read it again") {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    support::dice roll(seed);
    const graph g = support::random_graph(roll, 1 + roll.below(25));
    const plan steps = make_plan(g, split(g, 16, ordered{}));
    std::set<tensor_id> live;
    for (const external& given : steps.externals) live.insert(given.tensor.tensor);
    for (std::size_t index = 0; index < steps.actions.size(); ++index) {
      const action& step = steps.actions[index];
      for (const port& input : step.inputs) REQUIRE(live.contains(input.tensor));
      for (const port& output : step.outputs) REQUIRE(live.insert(output.tensor).second);
      for (const tensor_id dead : step.release) REQUIRE(live.erase(dead) == 1);
      for (const tensor_id kept : live) CHECK(reads_after(steps, index, kept));
    }
    for (const port& output : steps.outputs) CHECK(live.contains(output.tensor));
  }
}
