// Times the dependency-free core on generated graphs, each figure beside its baseline.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <iterator>
#include <random>
#include <string>
#include <tuple>
#include <vector>

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/topological_sort.hpp>
#include <fxgraph/fxgraph.hpp>

#include "support/net.hpp"
#include "timing.hpp"

namespace {

/// A chain in which half of the nodes have a weight and a quarter also read a recent result.
Net residual_chain(std::size_t nodes) {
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

struct weight_bytes {
  std::size_t sum = 0;
  void on_value(const auto& v) { sum += v.is_weight() ? v.bytes().value_or(0) : 0; }
  auto result() const { return sum; }
};
struct largest_value {
  std::size_t most = 0;
  void on_value(const auto& v) { most = std::max<std::size_t>(most, v.bytes().value_or(0)); }
  auto result() const { return most; }
};
struct widest_fan_in {
  std::size_t most = 0;
  void on_node(const auto& n) { most = std::max(most, n.inputs().size()); }
  auto result() const { return most; }
};
struct edge_count {
  std::size_t count = 0;
  void on_node(const auto& n) { count += n.inputs().size() + n.outputs().size(); }
  auto result() const { return count; }
};
struct bytes_read {
  std::size_t sum = 0;
  void on_node(const auto& n) {
    for (const auto v : n.inputs()) sum += v.bytes().value_or(0);
  }
  auto result() const { return sum; }
};

[[gnu::noinline]] auto composed(const Net& net) {
  return fxgraph::analyze(net, weight_bytes{}, largest_value{}, widest_fan_in{}, edge_count{},
                          bytes_read{});
}

[[gnu::noinline]] auto by_hand(const Net& net) {
  std::size_t weights = 0;
  std::size_t largest = 0;
  std::size_t fan_in = 0;
  std::size_t edges = 0;
  std::size_t read = 0;
  for (const auto& tensor : net.tensors) {
    weights += tensor.frozen ? tensor.size : 0;
    largest = std::max(largest, tensor.size);
  }
  for (const auto& op : net.ops) {
    fan_in = std::max(fan_in, op.in.size());
    edges += op.in.size() + op.out.size();
    for (const int id : op.in) read += net.tensors[static_cast<std::size_t>(id)].size;
  }
  return std::tuple(weights, largest, fan_in, edges, read);
}

auto as_boost(const Net& net) {
  const auto writer = fxgraph::wire(net).writer;
  boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS> result(net.ops.size());
  for (std::size_t n = 0; n < net.ops.size(); ++n) {
    for (const int id : net.ops[n].in) {
      const auto from = writer[static_cast<std::size_t>(id)];
      if (from != fxgraph::no_id) boost::add_edge(from, n, result);
    }
  }
  return result;
}

bool run(std::size_t nodes) {
  const Net net = residual_chain(nodes);
  const std::string size = ", " + std::to_string(nodes) + " nodes";
  if (composed(net) != by_hand(net)) return false;
  bench::compare(("Five analyzers against one loop" + size).c_str(), [&] { return composed(net); },
                 [&] { return by_hand(net); });

  const auto boost_graph = as_boost(net);
  const auto boost_sort = [&] {
    std::vector<std::size_t> order;
    order.reserve(nodes);
    boost::topological_sort(boost_graph, std::back_inserter(order));
    return order;
  };
  const auto total = fxgraph::analyze(net, fxgraph::total_weight{}).bytes;
  for (const std::size_t shards : {2U, 16U, 1000U}) {
    const auto budget = std::max<std::size_t>(65536, total * 2 / (2 * shards - 1));
    const auto label = "`ordered` into " + std::to_string(shards) + " against `topological_sort`";
    bench::compare((label + size).c_str(),
                   [&] { return fxgraph::split(net, budget, fxgraph::ordered{}); }, boost_sort, 7);
  }
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  std::puts("| Benchmark | fxgraph | Baseline | Ratio |\n|---|---|---|---|");
  return run(argc > 1 ? std::stoul(argv[1]) : 1'000'000) ? EXIT_SUCCESS : EXIT_FAILURE;
}
