// this type is not adapted as a graph
#include <fxgraph/split/split.hpp>

struct Unadapted {};

int main() { return fxgraph::split(Unadapted{}, 1024).empty() ? 0 : 1; }
