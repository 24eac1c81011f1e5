// The tutorial: adapts a graph type, analyzes it and splits it.

#include <algorithm>
#include <iostream>
#include <vector>

#include <fxgraph/fxgraph.hpp>

// [adapted]
// [type]
struct Op {
  std::vector<int> in, out;
};
struct Tensor {
  std::size_t size;
  bool frozen;
};
struct Net {
  std::vector<Op> ops;
  std::vector<Tensor> tensors;
};
// [/type]

// [traits]
template <>
struct fxgraph::graph_traits<Net> {
  static auto node_count(const Net& g) { return g.ops.size(); }
  static auto value_count(const Net& g) { return g.tensors.size(); }
  static auto& inputs(const Net& g, std::size_t n) { return g.ops[n].in; }
  static auto& outputs(const Net& g, std::size_t n) { return g.ops[n].out; }
  static value_info value(const Net& g, std::size_t v) {
    return {.bytes = g.tensors[v].size, .weight = g.tensors[v].frozen};
  }
};
// [/traits]
// [/adapted]

// [analyzer]
struct heaviest_weight {
  fxgraph::byte_count most = 0;
  void on_weight(const auto& weight) { most = std::max(most, weight.bytes().value()); }
  fxgraph::byte_count result() const { return most; }
};
// [/analyzer]

int main() {
  // [graph]
  using namespace fxgraph::literals;
  enum { x, w0, a, w1, b, w2, c, y };
  const Net net{.ops = {{{x, w0}, {a}}, {{a, w1}, {b}}, {{b, w2}, {c}}, {{a, c}, {y}}},
                .tensors = {{64, false},     // x
                            {3_MiB, true},   // w0
                            {256, false},    // a
                            {2_MiB, true},   // w1
                            {4096, false},   // b
                            {2_MiB, true},   // w2
                            {256, false},    // c
                            {256, false}}};  // y
  // [/graph]

  // [analyze]
  const auto [total, heaviest] = fxgraph::analyze(net, fxgraph::total_weight{}, heaviest_weight{});
  std::cout << fxgraph::format_bytes(total.bytes) << " of weights; the heaviest is "
            << fxgraph::format_bytes(heaviest) << '\n';
  // [/analyze]

  // [split]
  const fxgraph::partition parts = fxgraph::split(net, 5_MiB);
  for (const fxgraph::shard& part : parts) {
    std::cout << "a shard of " << fxgraph::format_bytes(part.weight_bytes) << " runs";
    for (const fxgraph::node_id op : part.nodes) std::cout << " op" << op;
    std::cout << " and receives " << part.traffic_bytes << " bytes\n";
  }
  // [/split]
}
