// a hook is misspelt
#include <fxgraph/analysis/analyze.hpp>

#include "support/net.hpp"

struct counter {
  void on_value(const auto&) {}
  void on_nodes(const auto&) {}
  int result() const { return 0; }
};

int main() { return fxgraph::analyze(Net{}, counter{}); }
