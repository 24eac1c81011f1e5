#include <doctest/doctest.h>

#include <range/v3/view/filter.hpp>
#include <range/v3/view/transform.hpp>

#include <fxgraph/analysis/analyze.hpp>
#include <fxgraph/analysis/total_weight.hpp>
#include <fxgraph/plan/make_plan.hpp>
#include <fxgraph/split/split.hpp>

#include "support/errors.hpp"
#include "support/net.hpp"

using namespace fxgraph;

namespace {

/// Four layers that exist only as arithmetic, so every trait must return by value. Value `2n` goes
/// into layer `n`, and value `2n + 1` is its weight. The first and last weights are tied.
struct Formula {};

struct by_value {
  static std::vector<std::size_t> of(const std::vector<int>& ids) {
    return {ids.begin(), ids.end()};
  }
};
struct std_view {
  static auto of(const std::vector<int>& ids) {
    return ids | std::views::take_while([](int) { return true; }) |
           std::views::filter([](int id) { return id >= 0; });
  }
};
struct v3_view {
  static auto of(const std::vector<int>& ids) {
    return ids | ranges::views::filter([](int id) { return id >= 0; }) |
           ranges::views::transform([](int id) { return static_cast<short>(id); });
  }
};
template <class Style>
struct Styled : Net {};

struct Wide {
  std::vector<std::uint64_t> read;
};

Net two_layers() {
  return {{{{0, 1}, {2}}, {{2, 3}, {4}}},
          {{4, false}, {10, true}, {7, false}, {20, true}, {4, false}}};
}

}  // namespace

template <>
struct fxgraph::graph_traits<Formula> {
  using G = Formula;
  using id = std::size_t;
  static int node_count(const G&) { return 4; }
  static int value_count(const G&) { return 9; }
  static auto inputs(const G&, id n) { return std::array{2 * n, 2 * n + 1}; }
  static auto outputs(const G&, id n) { return std::views::single(2 * n + 2); }
  static value_info value(const G&, id v) { return {v % 2 == 1 ? 100 : 8, v % 2 == 1}; }

  static auto graph_inputs(const G&) { return std::array{0}; }
  static auto graph_outputs(const G&) { return std::vector{8, 4}; }
  static std::string node_name(const G&, id n) { return detail::concat("a_long_node_name_", n); }
  static const char* op(const G&, id n) { return n == 0 ? "linear" : nullptr; }
  static op_family family(const G&, id) { return op_family::matmul; }
  static std::string module(const G&, id n) { return detail::concat("a.long.path.block", n / 2); }
  static std::vector<attribute> attributes(const G&, id) { return {{"bias", "false"}}; }
  static std::vector<Net> bodies(const G&, id) { return {two_layers()}; }
  static bool pure(const G&, id n) { return n == 0; }
  static std::vector<int> after(const G&, id n) { return std::vector<int>(n == 3 ? 1 : 0, 1); }
  static std::optional<id> group(const G&, id n) { return n == 3 ? 5 : std::optional<id>(); }
  static std::string value_name(const G&, id v) { return detail::concat("a_long_value_name_", v); }
  static std::string_view value_module(const G&, id) { return "owner"; }
  static auto dtype(const G&, id) { return fxgraph::dtype::float32; }
  static std::vector<long> shape(const G&, id) { return {-1, 2}; }
  static storage_info storage(const G&, id v) { return {v % 6}; }
  static bool may_cross(const G&, id v) { return v != 6; }
  static const char* literal(const G&, id v) { return v == 0 ? "null" : ""; }
};

template <class Style>
struct fxgraph::graph_traits<Styled<Style>> : graph_traits<Net> {
  static auto inputs(const Net& g, std::size_t n) { return Style::of(g.ops[n].in); }
  static auto outputs(const Net& g, std::size_t n) { return Style::of(g.ops[n].out); }
};

template <>
struct fxgraph::graph_traits<Wide> {
  static int node_count(const Wide&) { return 1; }
  static int value_count(const Wide&) { return 1; }
  static auto& inputs(const Wide& g, std::size_t) { return g.read; }
  static auto outputs(const Wide&, std::size_t) { return std::views::empty<int>; }
  static value_info value(const Wide&, std::size_t) { return {}; }
};

TEST_CASE("without optional traits, every default is the safe one") {
  const Net net = two_layers();
  const graph_view view(net);
  CHECK(view.inputs() == std::vector<value_id>{0});
  CHECK(view.outputs() == std::vector<value_id>{4});
  const auto n = view.node(1);
  CHECK(n.label() == "#1");
  CHECK((n.op().empty() && n.module().empty() && n.attributes().empty() && n.bodies().empty()));
  CHECK((n.family() == op_family::other && !n.pure() && n.after().empty() && !n.group()));
  const auto v = view.value(3);
  CHECK((v.name().empty() && v.module().empty() && v.literal().empty()));
  CHECK((v.dtype() == dtype::unknown && !v.shape() && !v.storage() && v.may_cross()));
}

TEST_CASE("every optional trait reaches its view") {
  const Formula formula;
  const graph_view view(formula);
  CHECK(view.inputs() == std::vector<value_id>{0});
  CHECK(view.outputs() == std::vector<value_id>{8, 4});
  const auto n = view.node(3);
  CHECK(n.label() == "'a_long_node_name_3'");
  CHECK((view.node(0).op() == "linear" && n.op().empty()));
  CHECK(n.family() == op_family::matmul);
  CHECK(n.module() == "a.long.path.block1");
  CHECK(n.attributes()[0].name == "bias");
  CHECK(analyze(n.bodies()[0], total_weight{}).bytes == 30);
  CHECK((view.node(0).pure() && !n.pure()));
  CHECK(n.after()[0].id() == 1);
  CHECK(n.group() == 5U);
  const auto v = view.value(6);
  CHECK(v.name() == "a_long_value_name_6");
  CHECK((v.module() == "owner" && v.dtype() == dtype::float32 && !v.may_cross()));
  CHECK(v.shape() == shape{-1, 2});
  CHECK(view.value(7).storage()->id == 1);
  CHECK(view.value(0).literal() == "null");
}

TEST_CASE("traits that return by value serve analysis, splitting and planning") {
  const Formula formula;
  CHECK(analyze(formula, total_weight{}).bytes == 300);
  const partition parts = split(formula, {.budgets = {200}, .keep = {"*.block0"}});
  const plan steps = make_plan(formula, parts);
  REQUIRE(steps.shards.size() == 2);
  CHECK(steps.shards[1].nodes ==
        std::vector<std::string>{"a_long_node_name_2", "a_long_node_name_3"});
  CHECK(steps.duplicated_bytes == 100);
  CHECK(split(formula, {.cut_after = {"a_long_value_name_2"}}).size() == 2);
  CHECK_REFUSES(split(formula, {.cut_after = {"a_long_valeu_name_4"}}), input_error,
                "did you mean 'a_long_value_name_4'");
  CHECK_REFUSES(split(formula, {.keep = {"block1"}}), input_error, "'a.long.path.block1'");
}

TEST_CASE_TEMPLATE("ids may come by value or through views", Style, by_value, std_view, v3_view) {
  const Styled<Style> net{two_layers()};
  const auto inputs = graph_view(net).node(1).inputs();
  static_assert(std::ranges::forward_range<decltype(inputs)>);
  CHECK(inputs.size() == 2);
  CHECK(inputs[1].bytes() == 20U);
  CHECK(split(net, 20, greedy{}).traffic_bytes == 7);
}

TEST_CASE("an id past 32 bits is not mistaken for a small one") {
  CHECK(wire(Wide{{0}}).order.size() == 1);
  CHECK_REFUSES(wire(Wide{{std::uint64_t{1} << 32}}), input_error, "does not exist");
}
