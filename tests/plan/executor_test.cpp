#include <doctest/doctest.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <fxgraph/plan/executor.hpp>
#include <fxgraph/plan/make_plan.hpp>
#include <fxgraph/split/split.hpp>

#include "support/errors.hpp"
#include "support/graphs.hpp"

using namespace fxgraph;

namespace {

/// What a toy device has done, and what it holds.
struct device {
  byte_count weights = 0;
  byte_count most_weights = 0;
  std::size_t tensors = 0;
  std::size_t reads = 0;
  std::string loads{};
  std::string failing{};
};

/// Tensors are numbers. Output i of a shard is its inputs' sum, times its weight, plus i. Neither
/// tensors nor shards can be copied.
struct toy_backend {
  struct free_tensor {
    device* on;
    void operator()(const byte_count* number) const {
      --on->tensors;
      delete number;
    }
  };
  struct unload {
    device* on;
    void operator()(const plan_shard* part) const { on->weights -= part->weight_bytes; }
  };
  using number = std::unique_ptr<const byte_count, free_tensor>;
  using loaded = std::unique_ptr<const plan_shard, unload>;

  device* on;

  number make(byte_count value) const {
    ++on->tensors;
    return {new byte_count(value), {on}};
  }
  loaded load(const plan_shard& part) const {
    on->loads += part.model;
    on->most_weights = std::max(on->most_weights, on->weights += part.weight_bytes);
    return {&part, {on}};
  }
  number read(const external& given) const {
    ++on->reads;
    return make(std::stoul(given.path.empty() ? given.literal : given.path));
  }
  std::vector<number> run(loaded& part, const action& step,
                          std::span<const number* const> inputs) const {
    REQUIRE(part->model == step.model);
    if (step.model == on->failing) throw error("the device is busy");
    byte_count sum = 0;
    for (const number* input : inputs) sum += **input;
    std::vector<number> outputs;
    while (outputs.size() < step.outputs.size()) {
      outputs.push_back(make(sum * part->weight_bytes + outputs.size()));
    }
    return outputs;
  }
};
static_assert(plan_backend<toy_backend>);
static_assert(!plan_backend<device>);

/// A chain that calls a shard for each letter.
plan chain_of(std::string_view calls, const std::map<char, byte_count>& weights = {}) {
  plan steps{.externals = {{.tensor = {"x", 0}}}};
  for (const char name : std::set(calls.begin(), calls.end())) {
    steps.shards.push_back({{name}, weights.contains(name) ? weights.at(name) : 10});
  }
  tensor_id last = 0;
  for (const char name : calls) {
    steps.actions.push_back({.model = {name},
                             .inputs = {{"x", last}},
                             .outputs = {{"y", last + 1}},
                             .release = {last}});
    ++last;
  }
  steps.outputs = {{"y", last}};
  return steps;
}

byte_count call_with(executor<toy_backend>& machine, device& on, byte_count input) {
  std::vector<toy_backend::number> inputs;
  inputs.push_back(toy_backend{&on}.make(input));
  return **machine(std::move(inputs)).at(0);
}

device after_runs(const plan& steps, byte_count budget, int runs) {
  device on;
  executor machine(steps, toy_backend{&on}, {budget});
  while (runs-- > 0) call_with(machine, on, 1);
  return on;
}

/// The fewest loads for shards of one size, by trying every eviction.
std::size_t fewest_loads(std::string_view calls, std::size_t slots, std::string held = "") {
  if (calls.empty()) return 0;
  if (held.contains(calls[0])) return fewest_loads(calls.substr(1), slots, held);
  if (held.size() < slots) return 1 + fewest_loads(calls.substr(1), slots, held + calls[0]);
  std::size_t best = SIZE_MAX;
  for (char& slot : held) {
    const char evicted = std::exchange(slot, calls[0]);
    best = std::min(best, 1 + fewest_loads(calls.substr(1), slots, held));
    slot = evicted;
  }
  return best;
}

/// An encoder, then two steps of a decoder that has a cache and is given a token for each.
plan decoding_plan() {
  const auto decode = [](std::size_t step, tensor_id token, tensor_id cache, tensor_id made) {
    return action{.model = "d",
                  .phase = "decode",
                  .step = step,
                  .inputs = {{"memory", 5}, {"token", token}, {"cache", cache}},
                  .outputs = {{"logits", made}, {"cache_next", made + 1}},
                  .release = {token, cache, made}};
  };
  return {.externals = {{.tensor = {"x", 0}},
                        {.tensor = {"bias", 1}, .kind = "constant", .path = "4"},
                        {.tensor = {"cache", 2}, .kind = "state", .path = "100", .next = 9},
                        {.tensor = {"token", 3}, .kind = "sampled"},
                        {.tensor = {"token", 4}, .kind = "sampled"}},
          .shards = {{"e", 3}, {"d", 2}},
          .actions = {{.model = "e",
                       .phase = "encode",
                       .inputs = {{"x", 0}, {"bias", 1}},
                       .outputs = {{"y", 5}},
                       .release = {0, 1}},
                      decode(0, 3, 2, 6),
                      decode(1, 4, 7, 8)},
          .outputs = {{"memory", 5}, {"cache", 9}}};
}

}  // namespace

TEST_CASE("an executor holds one shard, and only the tensors that are alive") {
  device on;
  executor machine(chain_of("abbca", {{'a', 2}, {'b', 3}, {'c', 5}}), toy_backend{&on});
  CHECK(on.loads.empty());
  CHECK(call_with(machine, on, 7) == 7 * 2 * 3 * 3 * 5 * 2);
  CHECK(on.loads == "abca");
  CHECK(on.most_weights == 5);
  CHECK(on.weights == 0);
  CHECK(on.tensors == 0);
}

TEST_CASE("a plan from any split gives what its actions give when nothing is ever freed") {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    CAPTURE(seed);
    support::dice roll(seed);
    const graph g = support::random_graph(roll, 1 + roll.below(25));
    const plan steps = make_plan(g, split(g, 16, ordered{}));
    device on;
    const byte_count budget = roll.below(64);
    executor machine(steps, toy_backend{&on}, {budget});
    std::map<tensor_id, byte_count> values;
    for (const external& given : steps.externals) {
      const tensor_id id = given.tensor.tensor;
      machine.supply(id, toy_backend{&on}.make(values[id] = roll.below(1000)));
    }
    for (std::size_t i = 0; i < steps.actions.size(); ++i) {
      byte_count sum = 0;
      for (const port& input : steps.actions[i].inputs) sum += values.at(input.tensor);
      sum *= steps.shards[i].weight_bytes;
      for (const port& output : steps.actions[i].outputs) values[output.tensor] = sum++;
    }
    machine.run();
    for (const port& output : steps.outputs) {
      CHECK(**machine.get(output.tensor) == values.at(output.tensor));
    }
    CHECK(on.most_weights <= std::max<byte_count>(budget, 16));
  }
}

TEST_CASE("shards stay loaded within the budget") {
  CHECK(after_runs(chain_of("abcd"), 40, 3).loads == "abcd");
  CHECK(after_runs(chain_of("abcd"), max_bytes, 3).loads == "abcd");
  // Evicting the least recently used would load all twelve.
  CHECK(after_runs(chain_of("abcd"), 39, 3).loads == "abcdcb");
  CHECK(after_runs(chain_of("abcd"), 39, 3).most_weights == 30);
  // The small shard is needed last, but there is room for it once the large one has gone.
  CHECK(after_runs(chain_of("sabas", {{'s', 1}}), 11, 1).loads == "saba");
  const device heavy = after_runs(chain_of("ab", {{'b', 50}}), 20, 2);
  CHECK(heavy.most_weights == 50);
  CHECK(heavy.weights == 0);
}

TEST_CASE("with shards of one size, no choice of evictions loads fewer") {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    support::dice roll(seed);
    std::string calls;
    while (calls.size() < 6) calls += "abcde"[roll.below(5)];
    const std::size_t slots = 1 + roll.below(3);
    CAPTURE(calls);
    CHECK(after_runs(chain_of(calls), slots * 10, 2).loads.size() ==
          fewest_loads(calls + calls, slots));
  }
}

TEST_CASE("a decoding loop reads each step's result and supplies the next") {
  device on;
  const toy_backend backend{&on};
  executor machine(decoding_plan(), backend, {5});
  const auto generate = [&] {
    // [decoding]
    machine.supply("x", backend.make(1));
    machine.run_phase("encode");
    byte_count token = 0;
    while (const action* next = machine.upcoming()) {
      machine.supply("token", backend.make(token));
      machine.run_step("decode", next->step);
      token = **machine.get("logits") % 7;
    }
    // [/decoding]
    return **machine.get("cache");
  };
  // The memory is (1 + 4) * 3. The logits are (15 + 0 + 100) * 2 = 230, so the token is 6.
  CHECK(generate() == (15 + 6 + 231) * 2 + 1);
  CHECK(on.tensors == 4);  // The constant, the two outputs, and the last logits.
  CHECK_REFUSES(machine.get(6), input_error, "t6 is not alive");
  CHECK_REFUSES(machine.get(2), input_error, "t2 is not alive");
  machine.next_run();
  CHECK(on.tensors == 2);
  CHECK(generate() == (15 + 1040 % 7 + 1041) * 2 + 1);
  CHECK(on.reads == 2);

  machine.reset();
  machine.supply("x", backend.make(9));
  machine.run_phase("encode");
  machine.reset();
  CHECK(generate() == 505);
  machine.reset();
  machine.supply(2, backend.make(505));
  CHECK(generate() == 2121);
  CHECK(on.loads == "ed");
}

TEST_CASE("a run that is stopped goes on from where it stood") {
  device on;
  const toy_backend backend{&on};
  executor machine(decoding_plan(), backend, {5});
  CHECK_REFUSES(machine({}), input_error, "takes 3 inputs, but 0");
  CHECK_REFUSES(machine.run_phase("decode"), input_error, "next is step 0 of the phase 'encode'");
  CHECK_REFUSES(machine.supply(1, backend.make(0)), input_error, "t1 is not an external that");
  CHECK_REFUSES(machine.supply("y", backend.make(0)), input_error, "no input called 'y'");
  CHECK_REFUSES(machine.get("logits"), input_error, "no tensor called 'logits' yet");
  machine.supply("x", backend.make(1));
  CHECK_REFUSES(machine.run(), input_error, "the sampled 'token' (t3) has not been supplied");
  CHECK_REFUSES(machine.supply(0, backend.make(0)), input_error, "already been used");
  CHECK_REFUSES(machine.next_run(), input_error, "not over");
  CHECK_REFUSES(machine({}), input_error, "under way");
  machine.supply("token", backend.make(0));
  machine.supply("token", backend.make(6));
  on.failing = "d";
  CHECK_REFUSES(machine.run(), error, "busy");
  CHECK(on.weights == 3);
  on.failing.clear();
  machine.run_phase("decode");
  CHECK(**machine.outputs().at(1) == 505);
  CHECK_REFUSES(machine.run_step("decode", 2), input_error, "the run is over");
}

TEST_CASE("an executor refuses a damaged plan, and a shard that gives too few outputs") {
  device on;
  plan steps = chain_of("ab");
  steps.actions[1].inputs[0].tensor = 0;
  CHECK_REFUSES(executor(steps, toy_backend{&on}), input_error, "has released");

  struct mute_backend {
    static int load(const plan_shard&) { return 0; }
    static int read(const external&) { return 0; }
    static std::vector<int> run(int, const action&, std::span<const int* const>) { return {}; }
  };
  CHECK_REFUSES(executor(chain_of("a"), mute_backend{})({1}), input_error,
                "actions[0] (a) gave 0 outputs, but the plan lists 1");
}
