#include <doctest/doctest.h>

#include <vector>

#include <fxgraph/analysis/registry.hpp>

#include "support/errors.hpp"

using namespace fxgraph;

namespace {

struct apple {
  static constexpr std::string_view key = "apple";
  int price = 1;
};
struct pear {
  static constexpr std::string_view key = "pear";
  int price = 2;
};
constexpr auto price_of = [](const auto& fruit) { return fruit.price; };

}  // namespace

TEST_CASE("a registry finds an entry by key, at compile time too") {
  constexpr registry<apple, pear> fruits;
  static_assert(fruits.visit("pear", price_of) == 2);
  static_assert(decltype(fruits)::contains("apple") && !decltype(fruits)::contains("app"));
  CHECK(fruits.visit(std::string("apple"), price_of) == 1);
  CHECK_REFUSES(fruits.visit("plum", price_of), input_error, "'plum' is not one of: apple, pear");
}

TEST_CASE("a registry grows by value, and keeps its entries' state and order") {
  const auto fruits = registry<>().with(pear{7}).with(apple{5});
  std::vector<int> prices;
  fruits.for_each([&](const auto& fruit) { prices.push_back(fruit.price); });
  CHECK(prices == std::vector{7, 5});
  CHECK(decltype(fruits)::key_list() == "pear, apple");
}
