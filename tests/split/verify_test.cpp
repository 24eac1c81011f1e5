#include <doctest/doctest.h>

#include <fxgraph/split/split.hpp>

#include "support/errors.hpp"
#include "support/graphs.hpp"

using namespace fxgraph;

TEST_CASE("the verifier rejects each kind of tampering") {
  // Values: x 0, then weight and result 1 and 2, 3 and 4, 5 and 6.
  graph g = support::chain({4, 4, 4}, 10);
  partition parts = split(g, 8, greedy{});
  REQUIRE_NOTHROW(verify(g, parts));
  shard& first = parts.shards[0];
  shard& second = parts.shards[1];
  const char* fault = "";
  const auto expect = [&](const char* message, auto&&...) { fault = message; };

  SUBCASE("weight") { expect("weighs 8 bytes, not 7", first.weight_bytes = 7); }
  SUBCASE("budget") { expect("over its budget of 7", first.budget = 7); }
  SUBCASE("traffic") { expect("receives 10 bytes", second.traffic_bytes = 9); }
  SUBCASE("unknown") { expect("0 unknown sizes", second.unknown_crossings = 1); }
  SUBCASE("total") { expect("total traffic", parts.traffic_bytes = 0); }
  SUBCASE("duplicates") { expect("0 bytes are duplicated", parts.duplicated_bytes = 4); }
  SUBCASE("lost weight") { expect("lacks value 'layer2.weight'", second.weights = {3}); }
  SUBCASE("stored activation") { expect("cannot store", second.weights = {4}); }
  SUBCASE("weight as input") { expect("takes the weight", second.inputs = {4, 1}); }
  SUBCASE("lost input") { expect("lacks value 'x'", first.inputs = {}); }
  SUBCASE("repeated input") { expect("twice", first.inputs = {0, 0}); }
  SUBCASE("lost output") { expect("which no shard gives", first.outputs = {}); }
  SUBCASE("lost result") { expect("no shard gives the output", second.outputs = {}); }
  SUBCASE("foreign output") { expect("which it lacks", second.outputs = {6, 2}); }
  SUBCASE("bad value") { expect("value that does not exist", second.inputs = {99}); }
  SUBCASE("bad node") { expect("node that does not exist", second.nodes = {99}); }
  SUBCASE("order") { expect("lacks value 'layer0'", first.nodes = {1, 0}); }
  SUBCASE("repeat") { expect("runs node 'layer1' again", second.nodes = {1, 2}); }
  SUBCASE("empty") { expect("shard 2 is empty", parts.shards.emplace_back()); }
  SUBCASE("dropped node") { expect("no shard runs node #3", g.nodes.emplace_back()); }
  SUBCASE("after") { expect("runs 'layer0' before 'layer2'", g.nodes[0].after = {2}); }
  SUBCASE("confined") { expect("may not cross", g.values[4].may_cross = false); }
  SUBCASE("group") { expect("one group", g.nodes[0].group = g.nodes[2].group = 1); }
  SUBCASE("backward") {
    std::swap(first, second);
    expect("which an earlier shard reads", first.traffic_bytes = 0);
  }
  CHECK_REFUSES(verify(g, parts), partition_error, fault);
}
