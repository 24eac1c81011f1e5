#include <doctest/doctest.h>

#include <fxgraph/boost/device_cuts.hpp>
#include <fxgraph/plan/make_plan.hpp>

#include "every_cut.hpp"
#include "support/constrained_graph.hpp"
#include "support/errors.hpp"
#include "support/net.hpp"

using namespace fxgraph;

namespace {

using point_list = std::vector<cut_point>;

/// Float32 layers without bias, at batch one.
graph perceptron(const std::vector<byte_count>& widths) {
  graph_builder builder;
  auto x = builder.input("x", 4 * widths[0]);
  for (std::size_t i = 1; i < widths.size(); ++i) {
    const std::string name = detail::concat("fc", i);
    const auto weight = builder.weight(name + ".weight", 4 * widths[i - 1] * widths[i]);
    x = builder.call(name, {x, weight}, 4 * widths[i]);
  }
  builder.output(x);
  return builder.build();
}

/// Makes values shrink along the graph, as they must for a front to be long.
void taper(graph& g, support::dice& roll) {
  for (std::size_t id = 0; id < g.values.size(); ++id) {
    value& changed = g.values[id];
    if (changed.kind == value_kind::weight || !changed.bytes) continue;
    *changed.bytes += (g.values.size() - id) * (id == 0 ? 12 : 1 + roll.below(6));
  }
}

void check_cuts_match_front(const graph& g, const device_cuts<graph>& cuts) {
  for (std::size_t i = 0; i < cuts.front().size(); ++i) {
    const device_cut chosen = cuts.cut(i);
    REQUIRE(chosen.point == cuts.front()[i]);
    verify(g, chosen.parts);
  }
}

/// The points that lie strictly below the line between any lighter and any heavier one.
point_list hull_corners(const point_list& front) {
  point_list corners;
  for (const cut_point& c : front) {
    for (; corners.size() > 1; corners.pop_back()) {
      const cut_point& a = corners[corners.size() - 2];
      const cut_point& b = corners.back();
      if ((a.sent_bytes - b.sent_bytes) * (c.device_bytes - a.device_bytes) >
          (a.sent_bytes - c.sent_bytes) * (b.device_bytes - a.device_bytes)) {
        break;
      }
    }
    corners.push_back(c);
  }
  return corners;
}

}  // namespace

TEST_CASE("the narrow layer is the place to cut") {
  const graph g = perceptron({256, 512, 8, 512, 10});
  const device_cuts cuts(g);
  CHECK(cuts.baseline() == cut_point{0, 1024});
  CHECK(cuts.front() == point_list{{0, 1024}, {540'672, 32}});
  CHECK(cuts.proven());

  const device_cut narrow = cuts.cheapest(540'672);
  CHECK(narrow.point == cut_point{540'672, 32});
  CHECK(narrow.server_bytes == 36'864);
  CHECK((narrow.device == 0U && narrow.server == 1U));
  CHECK(narrow.sent == g.nodes[1].outputs);
  CHECK(make_plan(g, narrow.parts).shards[1].nodes == std::vector<std::string>{"fc3", "fc4"});
}

TEST_CASE("a side with nothing to do has no shard") {
  const graph g = perceptron({16, 32, 2});
  const device_cuts cuts(g);
  const device_cut remote = cuts.cheapest(100);
  CHECK((!remote.device && remote.server == 0U && remote.parts.size() == 1));
  CHECK(remote.sent == g.inputs);
  const device_cut local = cuts.cheapest();
  CHECK((local.device == 0U && !local.server && local.parts.size() == 1));
  CHECK(local.sent == g.outputs);

  const Net nothing;
  CHECK(device_cuts(nothing).cheapest().parts.empty());
}

TEST_CASE("a kept module stays on one side, and an unknown size is worse than any known") {
  graph g = perceptron({256, 512, 8, 512, 10});
  g.nodes[1].module = g.nodes[2].module = "middle";
  CHECK(device_cuts(g, {.keep = {"middle"}}).front().back() == cut_point{577'536, 40});
  CHECK_REFUSES(device_cuts(g, {.keep = {"midle"}}), input_error, "did you mean 'middle'");
  g.values[0].bytes = std::nullopt;
  CHECK(device_cuts(g).front() == point_list{{0, 0, 1}, {524'288, 2048}, {540'672, 32}});
}

TEST_CASE("a constant is made on each side that reads it, and a literal is never sent") {
  graph_builder builder;
  const auto x = builder.input("x", 100);
  const auto flag = builder.add_value({.kind = value_kind::input, .literal = "true"});
  const auto table = builder.call("dequantize", {builder.weight("w", 8)}, 500);
  const auto code = builder.call("encode", {x, table}, 3);
  builder.output(builder.call("decode", {code, table, flag}, 100));
  builder.draft().nodes[0].pure = true;
  const graph g = builder.build();
  const device_cut chosen = device_cuts(g).cheapest();
  CHECK(chosen.point == cut_point{8, 3});
  CHECK(chosen.parts.duplicated_bytes == 8);
}

TEST_CASE("the front equals brute force") {
  std::size_t points = 0;
  for (std::uint64_t seed = 0; seed < 1000; ++seed) {
    CAPTURE(seed);
    support::dice roll(seed);
    graph g = support::random_graph(roll, 1 + roll.below(9));
    if (!roll.one_in(4)) taper(g, roll);
    const device_cuts cuts(g);
    const auto point_for = [&](std::size_t mask) { return every_cut::by_definition(g, mask); };
    REQUIRE(cuts.front() == every_cut::front(g.nodes.size(), point_for));
    CHECK((cuts.proven() && cuts.baseline() == point_for(0)));
    check_cuts_match_front(g, cuts);
    points += cuts.front().size();
  }
  CHECK(points > 2000);
}

TEST_CASE("the front equals brute force with groups, orderings, constants and confined values") {
  for (std::uint64_t seed = 0; seed < 1000; ++seed) {
    CAPTURE(seed);
    support::dice roll(seed);
    graph g = support::constrained_graph(roll, 1 + roll.below(10));
    if (!roll.one_in(4)) taper(g, roll);
    std::vector<std::string> keep;
    if (roll.one_in(5)) keep.push_back(g.nodes[0].module);
    const splitter prepared(g, {.keep = keep});
    const device_cuts cuts(g, {.keep = keep});
    REQUIRE(cuts.front() == every_cut::front(prepared.problem().task_count(), [&](auto mask) {
              return every_cut::by_splitting(prepared, g, mask);
            }));
    check_cuts_match_front(g, cuts);
  }
}

TEST_CASE("past the cap, the front is unproven but has every corner of the hull") {
  std::size_t inner_corners = 0;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    support::dice roll(seed);
    graph g = support::constrained_graph(roll, 10 + roll.below(20));
    const byte_count scale = seed % 2 == 0 ? 1 : 64_KiB;
    for (value& changed : g.values) changed.bytes = changed.bytes.value_or(1);
    taper(g, roll);
    for (value& changed : g.values) *changed.bytes *= scale;
    const device_cuts capped(g, {.work = roll.below(3)});
    CHECK(!capped.proven());
    check_cuts_match_front(g, capped);
    const point_list corners = hull_corners(device_cuts(g).front());
    REQUIRE(hull_corners(capped.front()) == corners);
    inner_corners += std::max<std::size_t>(corners.size(), 2) - 2;
  }
  CHECK(inner_corners > 100);
}

TEST_CASE("prices times sizes may pass 64 bits") {
  graph g = support::chain({1ULL << 50, 1ULL << 58}, 1);
  g.values[0].bytes = 1ULL << 58;
  g.values[2].bytes = 1ULL << 40;
  CHECK(device_cuts(g, {.work = 0}).front() == device_cuts(g).front());
  CHECK(device_cuts(g).front().size() == 3);
}

TEST_CASE("dead ends and shared constants do not multiply the work") {
  graph_builder builder;
  auto x = builder.input("x", 5000);
  const auto mask = builder.call("mask", {}, 100);
  builder.draft().nodes[0].pure = true;
  for (byte_count layer = 1; layer <= 2000; ++layer) {
    const auto weight = builder.call("transpose", {builder.weight("w", 10)}, 10);
    builder.draft().nodes.back().pure = true;
    x = builder.call("layer", {x, weight, mask}, 5000 - layer);
    builder.add_node({.name = "assertion", .inputs = {x}});
  }
  builder.output(x);
  const graph g = builder.build();
  const device_cuts cuts(g, {.work = 20'000});
  CHECK(cuts.proven());
  CHECK(cuts.front().size() == 2001);
  CHECK(cuts.cheapest(12'345).point == cut_point{12'340, 5000 - 1234});
}
