#pragma once

#include <cstddef>
#include <vector>

#include <fxgraph/core/traits.hpp>

/// A user's graph, with only the required traits.
struct Net {
  struct Op {
    std::vector<int> in, out;
  };
  struct Tensor {
    std::size_t size;
    bool frozen;
  };
  std::vector<Op> ops;
  std::vector<Tensor> tensors;
};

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
