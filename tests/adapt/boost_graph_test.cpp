#include <doctest/doctest.h>

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/compressed_sparse_row_graph.hpp>
#include <boost/graph/filtered_graph.hpp>
#include <map>

#include <fxgraph/adapt/boost_graph.hpp>
#include <fxgraph/split/split.hpp>

using namespace fxgraph;

namespace {

struct Vertex {
  byte_count bytes = 0;
  byte_count result = 0;
};
struct Edge {
  byte_count bytes = 0;
};

template <class Vertices, class Direction>
using Bundled = boost::adjacency_list<Vertices, Vertices, Direction, Vertex, Edge>;
using Vectors = Bundled<boost::vecS, boost::directedS>;
using Lists = Bundled<boost::listS, boost::directedS>;
using TwoWay = Bundled<boost::vecS, boost::bidirectionalS>;

/// A node of 8 bytes feeds two of 4, along edges of 3 and 5 bytes; its own result is 6 bytes.
template <class G>
G forked() {
  G g;
  const auto left = add_vertex(Vertex{4, 1}, g);
  const auto root = add_vertex(Vertex{8, 6}, g);
  add_edge(root, left, Edge{3}, g);
  add_edge(root, add_vertex(Vertex{4, 1}, g), Edge{5}, g);
  return g;
}

byte_count traffic_of(const auto& adapted) { return split(adapted, 8, greedy{}).traffic_bytes; }
byte_count bytes_of(const Vertex& vertex) { return vertex.bytes; }

}  // namespace

TEST_CASE_TEMPLATE("bundled properties are read in place", G, Vectors, Lists, TwoWay) {
  G g = forked<G>();
  const auto by_edge = from_boost(g, &Vertex::bytes, &Edge::bytes);
  CHECK(traffic_of(by_edge) == 8);
  CHECK(traffic_of(from_boost(g, &Vertex::bytes, &Vertex::result)) == 6);
  CHECK(g[by_edge.source().vertex(1)].bytes == 8);
  CHECK(by_edge.source().node_of(by_edge.source().vertex(2)) == 2);
  g[*edges(g).first].bytes = 100;
  CHECK(traffic_of(by_edge) == 105);
}

TEST_CASE("sizes may come from property maps, arrays and functions") {
  const auto g = forked<Vectors>();
  CHECK(traffic_of(from_boost(g, get(&Vertex::bytes, g), get(&Edge::bytes, g))) == 8);
  CHECK(traffic_of(from_boost(g, bytes_of, [](const Edge& e) { return 2 * e.bytes; })) == 16);
  const std::array<byte_count, 3> weights{4, 8, 4};
  std::map<std::size_t, byte_count> results{{1, 11}};
  CHECK(traffic_of(from_boost(g, weights.data(), boost::make_assoc_property_map(results))) == 11);

  boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, boost::no_property,
                        boost::property<boost::edge_weight_t, unsigned>>
      interior(3);
  add_edge(1, 0, 13U, interior);
  CHECK(traffic_of(from_boost(interior, weights.data(), get(boost::edge_weight, interior))) == 13);
}

TEST_CASE("a compressed sparse row graph is adapted") {
  const std::vector<std::pair<std::size_t, std::size_t>> links{{0, 1}, {0, 2}};
  const std::vector<Edge> sizes{{3}, {5}};
  boost::compressed_sparse_row_graph<boost::directedS, Vertex, Edge> g(
      boost::edges_are_sorted, links.begin(), links.end(), sizes.begin(), 3);
  for (std::size_t v = 0; v < 3; ++v) g[v].bytes = v == 0 ? 8 : 4;
  CHECK(traffic_of(from_boost(g, &Vertex::bytes, &Edge::bytes)) == 8);
}

TEST_CASE("a filtered graph is renumbered without gaps") {
  struct all_but_first {
    bool operator()(std::size_t vertex) const { return vertex != 0; }
  };
  const auto g = forked<Vectors>();
  const boost::filtered_graph filtered(g, boost::keep_all(), all_but_first());
  const auto adapted = from_boost(filtered, &Vertex::bytes, &Edge::bytes);
  CHECK(graph_view(adapted).node_count() == 2);
  CHECK(adapted.source().node_of(2) == 1);
  CHECK(traffic_of(adapted) == 5);
}
