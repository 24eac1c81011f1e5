// this query is not finished
#include <fxgraph/analysis/query.hpp>

#include "support/net.hpp"

int main() { fxgraph::analyze(Net{}, fxgraph::each_weight.group_by(fxgraph::of::module)); }
