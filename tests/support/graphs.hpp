#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include <fxgraph/core/builder.hpp>
#include <fxgraph/split/partition.hpp>

namespace support {

/// Layers "layer0", "layer1", ... in a row, each with one weight and a result of `activation`.
inline fxgraph::graph chain(const std::vector<fxgraph::byte_count>& weights,
                            fxgraph::byte_count activation = 4) {
  fxgraph::graph_builder builder;
  auto x = builder.input("x", activation);
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const std::string name = "layer" + std::to_string(i);
    x = builder.call(name, {x, builder.weight(name + ".weight", weights[i])}, activation);
  }
  builder.output(x);
  return builder.build();
}

inline std::vector<fxgraph::byte_count> weights_of(const fxgraph::partition& parts) {
  std::vector<fxgraph::byte_count> weights;
  for (const auto& part : parts) weights.push_back(part.weight_bytes);
  return weights;
}

/// Seeded, and the same on every platform, which the standard distributions are not.
class dice {
 public:
  explicit dice(std::uint64_t seed) : engine_(seed) {}
  std::uint32_t below(std::size_t bound) { return static_cast<std::uint32_t>(engine_() % bound); }
  bool one_in(std::size_t odds) { return below(odds) == 0; }

 private:
  std::mt19937_64 engine_;
};

/// Nodes "n0", "n1", ... in a valid order, with reused and tied weights, several results, skips
/// and a few unknown sizes. No node weighs more than 16.
inline fxgraph::graph random_graph(dice& roll, std::size_t nodes) {
  fxgraph::graph_builder builder;
  std::vector<fxgraph::value_id> activations{builder.input("x", 5)};
  std::vector<fxgraph::value_id> weights;
  for (std::size_t i = 0; i < nodes; ++i) {
    fxgraph::node added{.name = "n" + std::to_string(i)};
    for (auto reads = 1 + roll.below(2); reads > 0; --reads) {
      added.inputs.push_back(roll.one_in(2) ? activations.back()
                                            : activations[roll.below(activations.size())]);
    }
    for (auto uses = roll.below(3); uses > 0; --uses) {
      if (weights.empty() || !roll.one_in(5)) {
        weights.push_back(builder.weight("w" + std::to_string(weights.size()), 1 + roll.below(8)));
        if (roll.one_in(4)) builder.draft().values.back().storage = {roll.below(2), 6};
        added.inputs.push_back(weights.back());
      } else {
        added.inputs.push_back(weights[roll.below(weights.size())]);
      }
    }
    for (auto results = roll.one_in(5) ? 2 : 1; results > 0; --results) {
      fxgraph::value result{.name = "v" + std::to_string(activations.size())};
      if (!roll.one_in(12)) result.bytes = roll.below(20);
      activations.push_back(builder.add_value(result));
      added.outputs.push_back(activations.back());
    }
    builder.add_node(added);
  }
  builder.output(activations.back());
  return builder.build();
}

}  // namespace support
