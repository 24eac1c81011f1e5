#include <doctest/doctest.h>

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include <fxgraph/formats/in_place.hpp>
#include <fxgraph/split/split.hpp>

#include "support/graphs.hpp"

using namespace fxgraph;

namespace {

/// A program of fresh results, views and in-place writes, in which a tensor is one number.
struct aliasing_program {
  graph code;
  std::vector<memory_effects> effects;

  using tensors = std::map<value_id, std::shared_ptr<std::uint64_t>>;

  void run(node_id id, tensors& alive) const {
    const node& call = code.nodes[id];
    std::uint64_t mixed = id + 1;
    for (const value_id input : call.inputs) {
      if (alive.contains(input)) mixed = mixed * 1000003 + *alive.at(input);
    }
    const bool is_fresh = effects[id].views.empty();
    alive[call.outputs[0]] =
        is_fresh ? std::make_shared<std::uint64_t>(mixed) : alive.at(call.inputs[0]);
    if (!effects[id].writes.empty()) *alive.at(call.inputs[0]) = mixed;
  }

  /// Copies every tensor that enters or leaves a shard.
  std::vector<std::uint64_t> run(const std::vector<shard>& shards) const {
    std::map<value_id, std::uint64_t> passed{{code.inputs[0], 42}};
    for (const shard& part : shards) {
      tensors alive;
      for (const value_id id : part.inputs)
        alive[id] = std::make_shared<std::uint64_t>(passed.at(id));
      for (const node_id id : part.nodes) run(id, alive);
      for (const value_id id : part.outputs) passed[id] = *alive.at(id);
    }
    std::vector<std::uint64_t> results;
    results.reserve(code.outputs.size());
    for (const value_id id : code.outputs) results.push_back(passed.at(id));
    return results;
  }
};

aliasing_program random_program(support::dice& roll) {
  graph_builder builder;
  std::vector<memory_effects> effects;
  std::vector<value_id> names{builder.input("x", 1)};
  const auto recent = [&] {
    return names[names.size() - 1 - roll.below(std::min<std::size_t>(names.size(), 4))];
  };
  for (auto count = 3 + roll.below(12); count > 0; --count) {
    const value_id first = recent();
    const value_id result =
        builder.call("n", {first, recent(), builder.weight("w", 1)}, roll.below(9));
    memory_effects& effect = effects.emplace_back();
    if (roll.one_in(2)) effect.views = {{result, first}};
    if (!effect.views.empty() && roll.one_in(2)) effect.writes = {first};
    names.push_back(result);
  }
  builder.output(names.back());
  builder.output(names[1 + roll.below(names.size() - 1)]);
  return {builder.build(), effects};
}

}  // namespace

TEST_CASE("shards of a program with views and writes compute what the whole does") {
  std::size_t cuts = 0;
  for (std::uint64_t seed = 0; seed < 2000; ++seed) {
    CAPTURE(seed);
    support::dice roll(seed);
    aliasing_program program = random_program(roll);
    const auto expected = program.run(split(program.code, 1_MiB, greedy{}).shards);
    in_place_analysis::apply(program.code, program.effects);
    const partition parts =
        split(program.code, splitter(program.code).least_budget() + roll.below(2));
    REQUIRE(program.run(parts.shards) == expected);
    cuts += parts.size() - 1;
  }
  CHECK(cuts > 3000);
}

TEST_CASE("a write whose older name is never read again ties nothing") {
  graph g = support::chain({1, 1, 1});
  std::vector<memory_effects> effects(3);
  effects[1] = {.writes = {g.nodes[1].inputs[0]},
                .views = {{g.nodes[1].outputs[0], g.nodes[1].inputs[0]}}};
  in_place_analysis::apply(g, effects);
  CHECK(split(g, 1).size() == 3);
}
