#include <doctest/doctest.h>

#include <map>
#include <memory>
#include <random>

#include <fxgraph/analysis/analyze.hpp>
#include <fxgraph/analysis/total_weight.hpp>

#include "support/graphs.hpp"
#include "support/net.hpp"

using namespace fxgraph;

namespace {

/// Writes each call into a shared log, so that the order across analyzers shows.
struct hook_logger {
  std::string* log;
  void on_graph(const auto&) const { *log += "g "; }
  void on_value(const auto& value) const { *log += detail::concat("v", value.id(), " "); }
  void on_weight(const auto& weight) const { *log += detail::concat("w", weight.id(), " "); }
  void on_node(const auto& node) const { *log += detail::concat("n", node.id(), " "); }
  std::size_t result() const { return log->size(); }
};

template <bool InRunOrder>
struct visit_order {
  static constexpr bool in_run_order = InRunOrder;
  std::vector<node_id> ids;
  void on_node(const auto& node) { ids.push_back(node.id()); }
  const std::vector<node_id>& result() const { return ids; }
};

struct move_only_counter final {
  std::unique_ptr<int> count = std::make_unique<int>();
  void on_node(node_view<Net>) const { ++*count; }
  std::unique_ptr<int> result() { return std::move(count); }
};

}  // namespace

TEST_CASE("all analyzers share one pass: graph, values and weights, then nodes") {
  const Net net{{{{0}, {1}}}, {{4, true}, {4, false}}};
  std::string log;
  analyze(net, hook_logger{&log}, hook_logger{&log});
  CHECK(log == "g g v0 v0 w0 w0 v1 v1 n0 n0 ");
}

TEST_CASE("nodes come by id, unless an analyzer asks for the running order") {
  const Net net{{{{0}, {1}}, {{}, {0}}}, {{4, false}, {4, false}}};
  CHECK(analyze(net, visit_order<false>{}) == std::vector<node_id>{0, 1});
  const auto [ids, count] = analyze(net, visit_order<true>{}, move_only_counter{});
  CHECK(ids == std::vector<node_id>{1, 0});
  CHECK(*count == 2);
  CHECK_THROWS_AS(analyze(Net{{{{0}, {0}}}, {{4, false}}}, visit_order<true>{}), cycle_error);
}

TEST_CASE("an analyzer is a graph-specific concept") {
  static_assert(analyzer<move_only_counter, Net>);
  static_assert(!analyzer<move_only_counter, graph>);
  static_assert(!analyzer<int, Net>);
  CHECK(analyze(Net{}, total_weight{}) == byte_total{});
}

TEST_CASE("the total weight counts a storage once, and an unknown size apart") {
  graph g = support::chain({10, 10, 5, 1});
  const auto weight = [&](std::size_t layer) -> value& {
    return g.values[g.nodes[layer].inputs[1]];
  };
  weight(0).storage = weight(1).storage = storage_info{0};
  weight(3).bytes = std::nullopt;
  CHECK(analyze(g, total_weight{}) == byte_total{15, 1});
  weight(2).bytes = max_bytes;
  CHECK_THROWS_AS(analyze(g, total_weight{}), input_error);
}

TEST_CASE("each storage is seen once, whether or not it has a small id and states its size") {
  std::mt19937 random(3);
  for (int round = 0; round < 200; ++round) {
    fxgraph::graph model;
    std::map<std::size_t, fxgraph::byte_count> expected;
    for (int i = 0; i < 8; ++i) {
      const std::size_t id = random() % 10;  // 8 and 9 are past the count of values.
      const fxgraph::byte_count bytes = 1 + random() % 50;
      const auto stated = id % 5 == 4 ? std::nullopt : std::optional<fxgraph::byte_count>(100 + id);
      model.values.push_back(
          {.bytes = bytes, .kind = fxgraph::value_kind::weight, .storage = {{id, stated}}});
      expected[id] = std::max(expected[id], stated.value_or(bytes));
    }
    fxgraph::byte_count total = 0;
    for (const auto& [id, bytes] : expected) total += bytes;
    CHECK(fxgraph::analyze(model, fxgraph::total_weight{}).bytes == total);
  }
}
