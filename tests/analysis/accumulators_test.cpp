#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include <doctest/doctest.h>
#include <range/v3/range/conversion.hpp>
#include <range/v3/view/map.hpp>

#include <fxgraph/analysis/query.hpp>
#include <fxgraph/analysis/total_weight.hpp>
#include <fxgraph/core/builder.hpp>

#include "support/errors.hpp"
#include "support/net.hpp"

namespace {

namespace acc = fxgraph::accumulators;
namespace of = fxgraph::of;

/// Feeds the numbers to two copies, cut at `cut`, and merges them.
auto merged(auto first, const std::vector<std::uint64_t>& numbers, std::size_t cut) {
  auto second = first;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    (i < cut ? first : second).add(static_cast<std::uint32_t>(numbers[i]));
  }
  first += second;
  return first.result();
}

fxgraph::graph random_weights(std::mt19937& random) {
  fxgraph::graph_builder builder;
  for (int i = 0; i < 500; ++i) {
    builder.add_value({.name = "m" + std::to_string(random() % 40) + ".w" + std::to_string(i),
                       .bytes = random() % 1000,
                       .kind = fxgraph::value_kind::weight,
                       .dtype = i % 3 == 0 ? fxgraph::dtype::int8 : fxgraph::dtype::float32});
  }
  return builder.build();
}

}  // namespace

TEST_CASE("merged accumulators equal a direct computation, wherever the numbers are cut") {
  std::mt19937 random(1);
  std::vector<std::uint64_t> numbers(40);
  for (auto& number : numbers) number = random() % 30;
  auto sorted = numbers;
  std::ranges::sort(sorted, std::greater());
  const auto total = std::accumulate(numbers.begin(), numbers.end(), std::uint64_t{0});
  const double mean = static_cast<double>(total) / 40;
  double squares = 0;
  for (const auto number : numbers) squares += std::pow(static_cast<double>(number) - mean, 2);

  for (std::size_t cut = 0; cut <= numbers.size(); ++cut) {
    CHECK(merged(acc::count{}, numbers, cut) == 40);
    CHECK(merged(acc::sum{}, numbers, cut) == total);
    CHECK(merged(acc::min_max{}, numbers, cut) ==
          acc::extremes<std::uint64_t>{sorted.back(), sorted.front()});
    CHECK(merged(acc::mean{}, numbers, cut).mean == doctest::Approx(mean));
    CHECK(merged(acc::mean{}, numbers, cut).deviation == doctest::Approx(std::sqrt(squares / 40)));
    const auto best = merged(acc::top(5), numbers, cut);
    REQUIRE(best.size() == 5);
    for (std::size_t i = 0; i < 5; ++i) CHECK(best[i].value == sorted[i]);
    const auto bins = merged(acc::histogram<>({10, 20}), numbers, cut);
    REQUIRE(bins.size() == 3);
    for (std::uint64_t i = 0; i < 3; ++i) {
      CHECK(bins[i].count == std::ranges::count(numbers, i, [](auto n) { return n / 10; }));
    }
  }
}

TEST_CASE("accumulators at their limits") {
  acc::mean narrow;
  for (const double offset : {-1.0, 1.0, -1.0, 1.0}) narrow.add(1e12 + offset);
  CHECK(narrow.result().deviation == doctest::Approx(1).epsilon(1e-3));
  CHECK(std::isnan(acc::mean{}.result().mean));
  CHECK_FALSE(acc::min_max{}.result());
  CHECK(merged(acc::top(0), {1, 2}, 1).empty());

  acc::top ties(2);
  for (const char* name : {"a", "b", "c"}) ties.add(7, name);
  CHECK(ties.result() == std::vector<acc::ranked<std::uint64_t>>{{"a", 7}, {"b", 7}});

  acc::sum<> full{UINT64_MAX};
  CHECK_REFUSES(full.add(1), fxgraph::input_error, "overflows");
  CHECK_REFUSES(acc::histogram<>({2, 2}), fxgraph::input_error, "must rise");
  acc::histogram bins({1, 2});
  CHECK_REFUSES(bins += acc::histogram({1, 3}), fxgraph::input_error, "do not merge");
}

TEST_CASE("the largest float32 weights of each module equal a loop's") {
  std::mt19937 random(2);
  const fxgraph::graph model = random_weights(random);
  std::map<std::string, std::vector<std::uint64_t>> expected;
  for (const fxgraph::value& weight : model.values) {
    if (weight.dtype == fxgraph::dtype::float32) expected[weight.module].push_back(*weight.bytes);
  }

  const auto found = fxgraph::analyze(
      model, fxgraph::each_weight.where(fxgraph::equals(of::dtype, fxgraph::dtype::float32))
                 .group_by(of::module)
                 .measure(of::bytes, acc::top(3)));
  CHECK(ranges::to_vector(found | ranges::views::keys) ==
        ranges::to_vector(expected | ranges::views::keys));
  for (const auto& [module, best] : found) {
    auto& sizes = expected[module];
    std::ranges::sort(sizes, std::greater());
    REQUIRE(best.size() == std::min<std::size_t>(3, sizes.size()));
    for (std::size_t i = 0; i < best.size(); ++i) {
      CHECK(best[i].value == sizes[i]);
      CHECK(best[i].name.starts_with(module + "."));
    }
  }
}

TEST_CASE("groups nest, and queries run on a user's own graph") {
  const Net net{{{{0, 1}, {2}}, {{2}, {3}}, {{2, 3}, {4}}},
                {{4, false}, {100, true}, {8, false}, {8, false}, {4, false}}};
  const auto is_weight = [](const auto& value) { return value.is_weight(); };
  const auto fan_in = [](const auto& node) { return node.inputs().size(); };
  const auto [sizes, fans, weight] = fxgraph::analyze(
      net, fxgraph::each_value.group_by(is_weight).group_by(of::bytes).count(),
      fxgraph::each_node.group_by(fan_in).count(), fxgraph::each_weight.measure(of::stored_bytes));
  using by_size = fxgraph::grouped<std::optional<std::uint64_t>, std::size_t>;
  CHECK(sizes == fxgraph::grouped<bool, by_size>{{false, {{4, 2}, {8, 2}}}, {true, {{100, 1}}}});
  CHECK(fans == fxgraph::grouped<std::size_t, std::size_t>{{1, 1}, {2, 2}});
  CHECK(weight == 100);
}

TEST_CASE("an unknown measure is refused, left out or counted apart, and never taken for zero") {
  fxgraph::graph_builder builder;
  builder.call("f", {builder.input("x", std::nullopt)}, 8);
  const fxgraph::graph model = builder.build();
  using fxgraph::each_value;
  CHECK_REFUSES(analyze(model, each_value.measure(of::bytes)), fxgraph::input_error, "of 'x' is");
  CHECK(analyze(model, each_value.where(fxgraph::known(of::bytes)).measure(of::bytes)) == 8);
  CHECK(analyze(model, each_value.measure(of::bytes, fxgraph::byte_total{})) ==
        fxgraph::byte_total{8, 1});
}

TEST_CASE("modules are grouped by their first components") {
  const fxgraph::graph model{.nodes = {{.module = "a.b.c"}, {.module = "a.b"}, {.module = "a"}}};
  CHECK(fxgraph::analyze(model, fxgraph::each_node.group_by(of::module_at(2)).count()) ==
        fxgraph::grouped<std::string, std::size_t>{{"a", 1}, {"a.b", 2}});
}
