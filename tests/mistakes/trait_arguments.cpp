// the trait may_cross has the wrong signature
#include <fxgraph/split/split.hpp>

#include "support/net.hpp"

struct Confined : Net {};

template <>
struct fxgraph::graph_traits<Confined> : graph_traits<Net> {
  static bool may_cross(Confined&, std::size_t) { return false; }
};

int main() { fxgraph::split(Confined{}); }
