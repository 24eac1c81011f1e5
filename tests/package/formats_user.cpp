#include <cstdlib>

#include <fxgraph/formats/load.hpp>

int main(int argc, char** argv) {
  const fxgraph::model loaded = fxgraph::load_model(argv[argc - 1]);
  return loaded.select().graph.nodes.empty() ? EXIT_FAILURE : EXIT_SUCCESS;
}
