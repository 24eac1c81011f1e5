#include <iostream>

#include <fxgraph/fxgraph.hpp>

using namespace fxgraph::literals;

/// Layers of 3 MiB in a row.
fxgraph::graph layers(int count) {
  fxgraph::graph_builder builder;
  auto x = builder.input("x", 1_KiB);
  for (int i = 0; i < count; ++i) {
    const std::string name = "layer" + std::to_string(i);
    x = builder.call(name, {x, builder.weight(name + ".weight", 3_MiB)}, 1_KiB);
  }
  builder.output(x);
  return builder.build();
}

int main() {
  const fxgraph::graph encoder = layers(2);
  const fxgraph::graph decoder = layers(4);

  // [build]
  fxgraph::plan_builder builder({.budgets = {8_MiB}}, ".bin");
  const auto audio = builder.external("audio", fxgraph::dtype::float32, fxgraph::shape{1, 256});
  auto latest = builder.call("encoder", encoder, {audio}, "encode");
  for (std::size_t step = 0; step < 2; ++step) {
    latest = builder.call("decoder", decoder, latest, "decode", step);
  }
  const fxgraph::plan plan = builder.finish({{"text", latest[0]}});
  // [/build]

  for (const auto& action : plan.actions) {
    std::cout << action.phase << ' ' << action.step << ": " << action.model << '\n';
  }
}
