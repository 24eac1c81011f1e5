// A splitting strategy in a few lines. fxgraph does its accounting, and catches its mistakes.

#include <iostream>
#include <string_view>
#include <vector>

#include <fxgraph/fxgraph.hpp>

// [strategy]
/// Puts two tasks in each shard.
struct in_pairs {
  static constexpr std::string_view key = "pairs";

  std::vector<fxgraph::shard_id> operator()(const fxgraph::split_problem& problem) const {
    std::vector<fxgraph::shard_id> shard_of(problem.task_count());
    for (fxgraph::task_id task = 0; task < shard_of.size(); ++task) shard_of[task] = task / 2;
    return shard_of;
  }
};
// [/strategy]

int main() {
  using namespace fxgraph::literals;
  const std::vector<fxgraph::byte_count> weights{3_MiB, 2_MiB, 1_MiB, 1_MiB};
  const std::vector<fxgraph::edge> edges{{0, 1, 16}, {1, 2, 512}, {2, 3, 4096}};
  const auto model = fxgraph::from_edges(weights, edges);

  // [registry]
  const auto strategies = fxgraph::builtin_strategies().with(in_pairs{});
  for (const std::string_view key : {"greedy", "pairs", "ordered"}) {
    const fxgraph::partition parts = strategies.visit(
        key, [&](const auto& strategy) { return fxgraph::split(model, 6_MiB, strategy); });
    std::cout << key << ": " << parts.size() << " shards, " << parts.traffic_bytes << " bytes\n";
  }
  // [/registry]

  try {
    fxgraph::split(model, 4_MiB, in_pairs{});
  } catch (const fxgraph::partition_error& fault) {
    std::cout << "caught: " << fault.what() << '\n';
  }
}
