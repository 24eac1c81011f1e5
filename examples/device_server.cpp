// Finds where to stop computing on a device, and hand over to a server.

#include <iostream>

#include <fxgraph/boost/device_cuts.hpp>
#include <fxgraph/core/builder.hpp>

int main() {
  fxgraph::graph_builder builder;
  const auto x = builder.input("x", 100);
  const auto stem = builder.call("stem", {x, builder.weight("stem.weight", 10)}, 95);
  const auto left = builder.call("left", {stem, builder.weight("left.weight", 20)}, 10);
  const auto right = builder.call("right", {stem, builder.weight("right.weight", 60)}, 30);
  builder.output(builder.call("head", {left, right, builder.weight("head.weight", 200)}, 4));
  const fxgraph::graph model = builder.build();

  // [cuts]
  const fxgraph::device_cuts cuts(model);
  for (const fxgraph::cut_point& point : cuts.front()) {
    std::cout << point.device_bytes << " on the device sends " << point.sent_bytes << '\n';
  }

  const fxgraph::device_cut chosen = cuts.cheapest(128);
  std::cout << "with room for 128, send:";
  for (const fxgraph::value_id id : chosen.sent) std::cout << ' ' << model.values[id].name;
  // [/cuts]
  std::cout << '\n';
}
