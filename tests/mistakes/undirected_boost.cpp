// this Boost graph is undirected
#include <boost/graph/adjacency_list.hpp>

#include <fxgraph/adapt/boost_graph.hpp>

struct Vertex {
  unsigned bytes;
};

int main() {
  const boost::adjacency_list<boost::vecS, boost::vecS, boost::undirectedS, Vertex> g;
  fxgraph::from_boost(g, &Vertex::bytes, &Vertex::bytes);
}
