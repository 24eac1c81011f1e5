// the trait storage has the wrong signature
#include <fxgraph/analysis/analyze.hpp>
#include <fxgraph/analysis/total_weight.hpp>

#include "support/net.hpp"

struct Tied : Net {};

template <>
struct fxgraph::graph_traits<Tied> : graph_traits<Net> {
  static std::size_t storage(const Tied&, std::size_t) { return 0; }
};

int main() { fxgraph::analyze(Tied{}, fxgraph::total_weight{}); }
