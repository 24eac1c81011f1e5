// Splits three kinds of graph that fxgraph has never seen, without copying any of them.

#include <boost/graph/adjacency_list.hpp>
#include <iostream>
#include <vector>

#include <fxgraph/fxgraph.hpp>

namespace {

using namespace fxgraph::literals;

void show(const char* title, const fxgraph::partition& parts) {
  std::cout << title << ": shards of";
  for (const auto& shard : parts) std::cout << ' ' << fxgraph::format_bytes(shard.weight_bytes);
  std::cout << ", with " << fxgraph::format_bytes(parts.traffic_bytes) << " between them\n";
}

void boost_graph() {
  // [boost]
  struct Vertex {
    std::size_t bytes;
  };
  struct Edge {
    std::size_t bytes;
  };
  boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, Vertex, Edge> g;
  const auto first = add_vertex({3_MiB}, g);
  add_edge(first, add_vertex({2_MiB}, g), {256}, g);
  show("Boost graph", fxgraph::split(fxgraph::from_boost(g, &Vertex::bytes, &Edge::bytes), 4_MiB));
  // [/boost]
}

void edge_list() {
  // [edges]
  const std::vector<fxgraph::byte_count> weights{3_MiB, 1_MiB, 1_MiB};
  const std::vector<fxgraph::edge> edges{{0, 1, 256}, {0, 2, 16}, {1, 2, 32}};
  show("edge list", fxgraph::split(fxgraph::from_edges(weights, edges), 4_MiB));
  // [/edges]
}

void layer_range() {
  // [layers]
  struct Layer {
    std::size_t weight, output;
  };
  const std::vector<Layer> layers{{2_MiB, 8}, {2_MiB, 4096}, {2_MiB, 40}};
  const auto chain = fxgraph::from_layers(layers, &Layer::weight, &Layer::output);
  show("layers", fxgraph::split(chain, 4_MiB));
  // [/layers]
}

}  // namespace

int main() {
  boost_graph();
  edge_list();
  layer_range();
}
