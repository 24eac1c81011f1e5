#pragma once

#include <algorithm>
#include <cstddef>
#include <random>
#include <vector>

#include "support/net.hpp"

namespace bench {

/// A chain in which half of the nodes have a weight and a quarter also read a recent result.
inline Net residual_chain(std::size_t nodes) {
  std::mt19937_64 random(nodes);
  Net net;
  const auto add_tensor = [&](bool frozen) {
    net.tensors.push_back({1 + random() % 65536, frozen});
    return static_cast<int>(net.tensors.size() - 1);
  };
  std::vector<int> results{add_tensor(false)};
  for (std::size_t n = 0; n < nodes; ++n) {
    std::vector<int> inputs{results.back()};
    if (random() % 4 == 0)
      inputs.push_back(results[n - std::min<std::size_t>(n, 1 + random() % 16)]);
    if (random() % 2 == 0) inputs.push_back(add_tensor(true));
    results.push_back(add_tensor(false));
    net.ops.push_back({inputs, {results.back()}});
  }
  return net;
}

}  // namespace bench
