// Five analyzers of a user's own, beside one hand-written loop with the same results.

#include <algorithm>
#include <cstddef>
#include <string>
#include <tuple>

#include <fxgraph/analysis/analyze.hpp>

#include "jobs.hpp"
#include "residual_chain.hpp"
#include "timing.hpp"

namespace {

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

}  // namespace

void bench::five_analyzers(const arguments& given) {
  const Net net = residual_chain(std::stoul(given.at(0)));
  time_equals([&] { return composed(net); }, [&] { return by_hand(net); });
}
