// where needs a function from the item to bool
#include <fxgraph/analysis/query.hpp>

int main() { fxgraph::each_weight.where(true).count(); }
