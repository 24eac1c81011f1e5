#include <doctest/doctest.h>

#include <boost/graph/dag_shortest_paths.hpp>
#include <boost/graph/graph_concepts.hpp>
#include <boost/graph/reverse_graph.hpp>
#include <boost/graph/topological_sort.hpp>
#include <boost/range/iterator_range.hpp>
#include <set>

#include <fxgraph/adapt/boost_graph.hpp>
#include <fxgraph/boost/view.hpp>
#include <fxgraph/split/split.hpp>

#include "support/constrained_graph.hpp"
#include "support/errors.hpp"
#include "support/net.hpp"

using namespace fxgraph;

namespace {

template <class View>
struct models_boost_concepts {
  BOOST_CONCEPT_ASSERT((boost::BidirectionalGraphConcept<View>));
  BOOST_CONCEPT_ASSERT((boost::VertexListGraphConcept<View>));
  BOOST_CONCEPT_ASSERT((boost::EdgeListGraphConcept<View>));
  BOOST_CONCEPT_ASSERT((boost::AdjacencyGraphConcept<View>));
  BOOST_CONCEPT_ASSERT(
      (boost::ReadablePropertyGraphConcept<View, std::size_t, boost::vertex_index_t>));
  BOOST_CONCEPT_ASSERT(
      (boost::ReadablePropertyGraphConcept<View, dependency, boost::edge_weight_t>));
  BOOST_CONCEPT_ASSERT(
      (boost::ReadablePropertyMapConcept<decltype(std::declval<View>().weights()), std::size_t>));
  BOOST_CONCEPT_ASSERT(
      (boost::ReadablePropertyMapConcept<decltype(std::declval<View>().bytes()), dependency>));
};
template struct models_boost_concepts<boost_view<graph>>;
template struct models_boost_concepts<boost_view<Net>>;

std::multiset<dependency> dependencies_of(const graph& g) {
  std::multiset<dependency> found;
  for (node_id to = 0; to < g.nodes.size(); ++to) {
    for (node_id from = 0; from < to; ++from) {
      if (std::ranges::contains(g.nodes[to].after, from)) found.insert({from, to, no_id});
      for (const value_id id : g.nodes[from].outputs) {
        if (std::ranges::contains(g.nodes[to].inputs, id)) found.insert({from, to, id});
      }
    }
  }
  return found;
}

}  // namespace

TEST_CASE("the view has each dependency once, from every side") {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    support::dice roll(seed);
    const graph g = support::constrained_graph(roll, 1 + roll.below(20));
    const boost_view view(g);
    std::multiset<dependency> leaving;
    std::multiset<dependency> entering;
    for (const auto v : boost::make_iterator_range(vertices(view))) {
      auto neighbour = adjacent_vertices(v, view).first;
      for (const auto link : boost::make_iterator_range(out_edges(v, view))) {
        CHECK((source(link, view) == v && target(link, view) == *neighbour++));
        leaving.insert(link);
      }
      for (const auto link : boost::make_iterator_range(in_edges(v, view))) {
        CHECK(target(link, view) == v);
        entering.insert(link);
      }
    }
    const auto expected = dependencies_of(g);
    CHECK((leaving == expected && entering == expected && num_edges(view) == expected.size()));
    CHECK(std::ranges::equal(boost::make_iterator_range(edges(view)), expected));
  }
}

TEST_CASE("Boost's algorithms and adaptors run on a user's type") {
  const Net net{{{{0}, {1}}, {{}, {0}}, {{0, 1}, {}}}, {{9, false}, {2, false}}};
  const boost_view view(net);
  std::vector<std::size_t> order;
  const auto reversed = boost::make_reverse_graph(view);
  boost::topological_sort(reversed, std::back_inserter(order));
  CHECK(order == std::vector<std::size_t>{1, 0, 2});
  std::vector<byte_count> distance(3);
  boost::dag_shortest_paths(view, 0, boost::distance_map(distance.data()));
  CHECK(distance[2] == 2);
  CHECK(degree(0, view) == 2);
}

TEST_CASE("the maps count a storage once, and never take an unknown size for zero") {
  graph g = support::chain({10, 20, 30}, 7);
  g.values[1].storage = g.values[3].storage = storage_info{0};
  g.nodes[1].inputs.push_back(1);
  g.values[4].bytes = g.values[5].bytes = std::nullopt;
  const boost_view view(g);
  CHECK(get(view.weights(), 1U) == 20U);
  CHECK(!get(view.weights(), 2U));
  CHECK(get(boost::edge_weight, view, *out_edges(0, view).first) == 7);
  const dependency unsized = *out_edges(1, view).first;
  CHECK(!get(view.bytes(), unsized));
  CHECK_REFUSES(get(boost::edge_weight, view, unsized), input_error, "'layer1' has no known size");
}

TEST_CASE("a view adapts back to a graph that splits alike") {
  const graph g = support::chain({4, 4, 4}, 7);
  const boost_view view(g);
  const partition parts = split(from_boost(view, view.weights(), view.bytes()), 4);
  CHECK(parts.size() == 3);
  CHECK(parts.traffic_bytes == 14);
}
