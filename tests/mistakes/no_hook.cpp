// this analyzer has no hook
#include <fxgraph/analysis/analyze.hpp>

#include "support/net.hpp"

struct idle {
  int result() const { return 0; }
};

int main() { return fxgraph::analyze(Net{}, idle{}); }
