// this type is not adapted as a graph
#include <fxgraph/analysis/analyze.hpp>
#include <fxgraph/analysis/total_weight.hpp>

struct Unadapted {};

int main() {
  const auto [a, b] =
      fxgraph::analyze(Unadapted{}, fxgraph::total_weight{}, fxgraph::total_weight{});
}
