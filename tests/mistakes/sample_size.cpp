// an analyzer does not take this sample
#include <fxgraph/analysis/samples.hpp>

struct tensor {};

int main() { fxgraph::analyzable(fxgraph::file_size_analyzer{}).analyze(tensor{}); }
