// a backend needs `std::vector<Tensor> run(
#include <fxgraph/plan/executor.hpp>

struct by_value {
  int load(const fxgraph::plan_shard&);
  float read(const fxgraph::external&);
  std::vector<float> run(int, std::vector<float> inputs);
};

int main() {
  fxgraph::executor executor(fxgraph::plan{}, by_value{});
  executor.supply("x", 1.0F);
  executor.run();
}
