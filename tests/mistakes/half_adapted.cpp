// graph_traits needs static inputs
#include <fxgraph/split/split.hpp>

#include "support/net.hpp"

struct Half : Net {};

template <>
struct fxgraph::graph_traits<Half> {
  static auto node_count(const Half& g) { return g.ops.size(); }
  static auto value_count(const Half& g) { return g.tensors.size(); }
  static value_info value(const Half&, std::size_t) { return {}; }
};

int main() { fxgraph::split(Half{}); }
