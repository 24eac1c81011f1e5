#include <cstdlib>
#include <vector>

#include <fxgraph/fxgraph.hpp>

#if !defined(FXGRAPH_VERSION_MAJOR) || !defined(FXGRAPH_VERSION_PATCH)
#error "fxgraph does not give its version"
#endif

int main() {
  const std::vector<int> weights{3, 1, 3};
  const std::vector<fxgraph::edge> edges{{0, 1, 10}, {1, 2, 99}};
  const auto parts = fxgraph::split(fxgraph::from_edges(weights, edges), 4);
  return parts.size() == 2 && parts.traffic_bytes == 10 ? EXIT_SUCCESS : EXIT_FAILURE;
}
