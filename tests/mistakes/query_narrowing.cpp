// would drop the fraction or the sign
#include <fxgraph/analysis/query.hpp>

int main() {
  fxgraph::each_node.measure([](const auto&) { return 0.5; });
}
