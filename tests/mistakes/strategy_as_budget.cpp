// the second argument of split is a budget
#include <fxgraph/split/split.hpp>

#include "support/net.hpp"

int main() { fxgraph::split(Net{}, fxgraph::greedy{}); }
