#include <doctest/doctest.h>

#include <forward_list>
#include <list>
#include <memory>
#include <range/v3/view/filter.hpp>
#include <range/v3/view/iota.hpp>
#include <range/v3/view/zip.hpp>

#include <fxgraph/adapt/edge_list.hpp>
#include <fxgraph/adapt/layers.hpp>
#include <fxgraph/split/split.hpp>

#include "support/errors.hpp"
#include "support/graphs.hpp"

using namespace fxgraph;

namespace {

/// Cannot be copied, so an adapter that tried would not compile.
struct Layer {
  Layer(byte_count weight_bytes, byte_count output_bytes)
      : weight(weight_bytes), out(output_bytes) {}
  Layer(const Layer&) = delete;
  byte_count output() const { return out; }
  byte_count weight;
  byte_count out;
};

/// The weights are 4, 4 and 4, and the narrow place, of 1 byte, is after the first node.
void check_narrow_cut(const auto& adapted) {
  const partition parts = split(adapted, 8, ordered{});
  CHECK(support::weights_of(parts) == std::vector<byte_count>{4, 8});
  CHECK(parts.traffic_bytes == 1);
}

}  // namespace

TEST_CASE("an edge list is read in place") {
  std::vector<byte_count> weights{4, 4, 4};
  std::list<edge> edges{{0, 1, 1}, {1, 2, 50}};
  const auto adapted = from_edges(weights, edges);
  check_narrow_cut(adapted);
  edges.front().bytes = std::nullopt;
  CHECK(split(adapted, 8, ordered{}).traffic_bytes == 50);
  weights[2] = 0;
  CHECK(split(adapted, 8, ordered{}).size() == 1);
}

TEST_CASE("edge lists may be temporaries, tuples, or views of either library") {
  using triple = std::tuple<int, int, unsigned>;
  check_narrow_cut(
      from_edges(std::vector{4U, 4U, 4U}, std::forward_list<triple>{{1, 2, 50}, {0, 1, 1}}));
  const std::vector<byte_count> sizes{1, 50};
  check_narrow_cut(
      from_edges(std::views::iota(0, 3) | std::views::transform([](int) { return 4U; }),
                 ranges::views::zip(ranges::views::iota(0), ranges::views::iota(1), sizes)));
}

TEST_CASE("a bad edge list is refused") {
  const std::vector<byte_count> weights{1, 1};
  CHECK_REFUSES(from_edges(weights, std::vector<edge>{{0, 1, 1}, {0, 2, 1}}), input_error,
                "edge 1 names a node that does not exist");
  const auto cyclic = from_edges(weights, std::vector<edge>{{0, 1, 1}, {1, 0, 1}});
  CHECK_THROWS_AS(wire(cyclic), cycle_error);
}

TEST_CASE("layers are read in place, through members, functions and pointers") {
  std::list<Layer> layers;
  for (const byte_count out : {1U, 50U, 9U}) layers.emplace_back(4, out);
  const auto adapted = from_layers(layers, &Layer::weight, &Layer::output);
  check_narrow_cut(adapted);
  check_narrow_cut(from_layers(layers | ranges::views::filter([](const Layer&) { return true; }),
                               &Layer::weight, [](const Layer& layer) { return layer.out; }));

  std::vector<std::unique_ptr<Layer>> owned;
  for (const Layer& layer : layers) owned.push_back(std::make_unique<Layer>(4, layer.out));
  check_narrow_cut(from_layers(std::move(owned), &Layer::weight, &Layer::output));

  layers.front().out = 2;
  CHECK(split(adapted, 8, ordered{}).traffic_bytes == 2);
}

TEST_CASE("a copy of an adapter over a view outlives the original") {
  const std::vector<byte_count> outputs{1, 0, 50, 9};
  const auto four = [](byte_count) { return 4U; };
  const auto same = [](byte_count out) { return out; };
  auto original = std::optional(from_layers(outputs | std::views::filter(same), four, same));
  const auto copy = *original;
  original.reset();
  check_narrow_cut(copy);
}
