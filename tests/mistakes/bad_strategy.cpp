// a strategy is called with a const split_problem&
#include <fxgraph/split/split.hpp>

#include "support/net.hpp"

int main() {
  fxgraph::split(Net{}, 1024, [](const Net&) { return 0; });
}
