// Runs two analyzers of its own and a built-in one, in a single pass.

#include <algorithm>
#include <iostream>
#include <string>
#include <vector>

#include <fxgraph/fxgraph.hpp>

// [analyzer]
struct widest_fan_in {
  std::size_t most = 0;
  void on_node(const auto& node) { most = std::max(most, node.inputs().size()); }
  std::size_t result() const { return most; }
};
// [/analyzer]

// [ordered]
/// The most nodes on any path.
struct depth {
  static constexpr bool in_run_order = true;
  std::vector<std::size_t> of_value;
  std::size_t deepest = 0;

  void on_graph(const auto& graph) { of_value.resize(graph.value_count()); }
  void on_node(const auto& node) {
    std::size_t own = 1;
    for (const auto input : node.inputs()) own = std::max(own, of_value[input.id()] + 1);
    for (const auto output : node.outputs()) of_value[output.id()] = own;
    deepest = std::max(deepest, own);
  }
  std::size_t result() const { return deepest; }
};
// [/ordered]

int main() {
  fxgraph::graph_builder builder;
  const auto x = builder.input("x", 64);
  const auto left = builder.call("left", {x, builder.weight("left.weight", 4096)}, 64);
  const auto right = builder.call("right", {x, builder.weight("right.weight", 2048)}, 64);
  builder.output(builder.call("sum", {x, left, right}, 64));
  const fxgraph::graph model = builder.build();

  // [run]
  const auto [weight, fan_in, longest] =
      fxgraph::analyze(model, fxgraph::total_weight{}, widest_fan_in{}, depth{});
  // [/run]
  std::cout << "weight " << fxgraph::format_bytes(weight.bytes) << ", widest fan-in " << fan_in
            << ", depth " << longest << '\n';
}
