// this is not a property of the item
#include <fxgraph/analysis/query.hpp>

int main() { fxgraph::each_node.measure(fxgraph::of::bytes); }
