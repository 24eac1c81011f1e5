// Compares the strategies on generated graphs of a million nodes; or, given a folder, on the graphs
// that its best-known.jsonl lists.

#include <algorithm>
#include <cstdio>
#include <limits>
#include <string>

#include <fxgraph/split/split.hpp>

#include "support/architectures.hpp"
#include "support/known_splits.hpp"
#include "timing.hpp"

using namespace fxgraph;

namespace {

double least_milliseconds(auto work) {
  double least = std::numeric_limits<double>::infinity();
  for (int round = 0; round < 3; ++round) least = std::min(least, bench::milliseconds(work));
  return least;
}

/// Times the strategies alone, and then with the preparation and checks that `split` adds.
void compare(const std::string& name, const auto& model, byte_count budget) {
  const splitter prepared(model, {.budgets = {budget}});
  const partition found = prepared.run(best{});
  std::printf("| %s | %s ", name.c_str(), format_bytes(budget).c_str());
  for (const partition& parts : {prepared.run(greedy{}), prepared.run(ordered{}), found}) {
    std::printf("| %zu, %s ", parts.size(), std::to_string(parts.traffic_bytes).c_str());
  }
  std::printf("| %s | %zu | %.1f, %.1f | %.1f, %.1f |\n", name_of(found.optimal).data(),
              found.least_shards, least_milliseconds([&] { return ordered{}(prepared.problem()); }),
              least_milliseconds([&] { return best{}(prepared.problem()); }),
              least_milliseconds([&] { return split(model, budget, ordered{}); }),
              least_milliseconds([&] { return split(model, budget, best{}); }));
}

void compare_generated(const std::string& name, const Net& net) {
  byte_count weight = 0;
  for (const auto& tensor : net.tensors) weight += tensor.frozen ? tensor.size : 0;
  compare(name, net, weight * 10 / 75);
  compare(name, net, weight / 1000);
}

}  // namespace

int main(int argc, char** argv) {
  std::puts(
      "| Graph | Budget | greedy: shards, traffic | ordered | best | Optimal | Least shards "
      "| Strategy: ordered, best (ms) | split: ordered, best (ms) |\n"
      "|---|---|---|---|---|---|---|---|---|");
  if (argc > 1) {
    for (const auto& row : support::known_splits(argv[1])) compare(row.name, row.graph, row.budget);
    return 0;
  }
  constexpr std::size_t nodes = 1'000'000;
  compare_generated("transformer", support::transformer(nodes));
  compare_generated("64 experts", support::mixture_of_experts(nodes));
  compare_generated("U-Net", support::u_net(nodes));
  compare_generated("1,000 towers", support::towers(nodes, 1000));
}
