// on_node has the wrong signature
#include <fxgraph/analysis/analyze.hpp>
#include <fxgraph/analysis/total_weight.hpp>

#include "support/net.hpp"

struct counter {
  void on_value(const auto&) {}
  void on_node(const auto&, int) {}
  int result() const { return 0; }
};

int main() {
  const auto [weight, count] = fxgraph::analyze(Net{}, fxgraph::total_weight{}, counter{});
  return count;
}
