#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "support/graphs.hpp"
#include "support/net.hpp"

// Large graphs in the shapes of real models, with seeded sizes. Each has about `nodes` nodes.

namespace support {

class net_maker {
 public:
  Net net;
  dice roll{1};

  int tensor(std::size_t size, bool frozen = false) {
    net.tensors.push_back({size, frozen});
    return static_cast<int>(net.tensors.size() - 1);
  }
  int plain(std::vector<int> inputs, std::size_t result) {
    net.ops.push_back({std::move(inputs), {tensor(result)}});
    return net.ops.back().out[0];
  }
  int layer(std::vector<int> inputs, std::size_t result) {
    inputs.push_back(tensor(1000 + roll.below(3000), true));
    return plain(std::move(inputs), result);
  }
  std::size_t any_size() { return 100 + roll.below(900); }
};

inline Net transformer(std::size_t nodes) {
  net_maker make;
  const int mask = make.plain({make.tensor(10)}, 10);
  for (int x = make.layer({make.tensor(10)}, 100); make.net.ops.size() < nodes;) {
    const int normed = make.layer({x}, 100);
    std::vector<int> attended{mask};
    while (attended.size() < 4) attended.push_back(make.plain({make.layer({normed}, 100)}, 100));
    x = make.plain({x, make.layer({make.plain(attended, 100)}, 100)}, 100);
    const int wide = make.plain({make.layer({make.layer({x}, 100)}, 400)}, 400);
    x = make.plain({x, make.layer({wide}, 100)}, 100);
  }
  return make.net;
}

inline Net mixture_of_experts(std::size_t nodes, std::size_t experts = 64) {
  net_maker make;
  for (int x = make.tensor(100); make.net.ops.size() < nodes;) {
    const int routed = make.layer({x}, 100);
    std::vector<int> results{x};
    while (results.size() <= experts) {
      const std::size_t tokens = 1 + make.roll.below(20);
      const int wide = make.layer({make.plain({routed}, tokens)}, 4 * tokens);
      results.push_back(make.layer({make.plain({wide}, 4 * tokens)}, tokens));
    }
    x = make.plain(results, 100);
  }
  return make.net;
}

/// Each level has a skip connection with a layer of its own, which could run at any time between.
inline Net u_net(std::size_t nodes) {
  net_maker make;
  std::vector<int> skips;
  int x = make.tensor(100);
  while (skips.size() < nodes / 5) {
    x = make.plain({make.layer({x}, make.any_size())}, make.any_size());
    skips.push_back(make.layer({x}, make.any_size()));
  }
  for (; !skips.empty(); skips.pop_back()) {
    x = make.layer({make.plain({x, skips.back()}, make.any_size())}, make.any_size());
  }
  return make.net;
}

/// Independent towers, listed a storey at a time: the worst order to cut.
inline Net towers(std::size_t nodes, std::size_t count) {
  net_maker make;
  std::vector<int> tops(count, make.tensor(100));
  while (make.net.ops.size() < nodes) {
    for (int& top : tops) top = make.plain({make.layer({top}, make.any_size())}, make.any_size());
  }
  return make.net;
}

}  // namespace support
