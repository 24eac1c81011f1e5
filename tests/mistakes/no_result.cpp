// an analyzer needs a result()
#include <fxgraph/analysis/analyze.hpp>

#include "support/net.hpp"

struct silent {
  void on_node(const auto&) {}
};

int main() { const auto [bytes, unknown] = fxgraph::analyze(Net{}, silent{}); }
