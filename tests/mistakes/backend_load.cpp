// a backend needs `Shard load(
#include <fxgraph/plan/executor.hpp>

struct keeps_the_shard {
  void load(const fxgraph::plan_shard&);
};

int main() { fxgraph::executor(fxgraph::plan{}, keeps_the_shard{}).run(); }
