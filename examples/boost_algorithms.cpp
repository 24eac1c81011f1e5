// Runs Boost's dominators and a critical path on an exported PyTorch model.

#include <algorithm>
#include <boost/graph/dag_shortest_paths.hpp>
#include <boost/graph/dominator_tree.hpp>
#include <cstdint>
#include <iostream>
#include <vector>

#include <fxgraph/boost/view.hpp>
#include <fxgraph/formats/load.hpp>

namespace {

using model_view = fxgraph::boost_view<fxgraph::graph>;

/// The nodes from `first` to `last`, given the one before each.
std::vector<std::size_t> path_between(std::size_t first, std::size_t last,
                                      const std::vector<std::size_t>& before) {
  std::vector<std::size_t> path{last};
  while (path.back() != first) path.push_back(before[path.back()]);
  std::ranges::reverse(path);
  return path;
}

// [dominators]
/// The nodes that every path from `first` to `last` goes through.
std::vector<std::size_t> bottlenecks(const model_view& view, std::size_t first, std::size_t last) {
  std::vector<std::size_t> dominator(num_vertices(view), model_view::null_vertex());
  // The short form would number the nodes that `first` cannot reach as if they were `first`.
  std::vector<std::size_t> number(num_vertices(view), SIZE_MAX);
  std::vector<std::size_t> parent = dominator;
  std::vector<std::size_t> by_number = dominator;
  const auto index = get(boost::vertex_index, view);
  const auto map_of = [&](auto& ids) { return make_iterator_property_map(ids.begin(), index); };
  boost::lengauer_tarjan_dominator_tree(view, first, index, map_of(number), map_of(parent),
                                        by_number, map_of(dominator));
  return path_between(first, last, dominator);
}
// [/dominators]

// [critical]
/// The path from `first` to `last` that carries the most bytes: the shortest, with sizes negated.
std::vector<std::size_t> critical_path(const model_view& view, std::size_t first,
                                       std::size_t last) {
  const auto negated = boost::make_function_property_map<fxgraph::dependency>(
      [&](auto link) { return -static_cast<std::int64_t>(get(boost::edge_weight, view, link)); });
  std::vector<std::size_t> before(num_vertices(view));
  boost::dag_shortest_paths(view, first, boost::weight_map(negated).predecessor_map(before.data()));
  return path_between(first, last, before);
}
// [/critical]

}  // namespace

int main() {
  // [view]
  const fxgraph::model model = fxgraph::load_model("tests/fixtures/tiny_lm.pt2");
  const fxgraph::graph& graph = model.select().graph;
  const fxgraph::boost_view view(graph);
  // [/view]
  const auto embedding =
      std::ranges::find(graph.nodes, fxgraph::op_family::embedding, &fxgraph::node::family);
  const auto first = static_cast<std::size_t>(embedding - graph.nodes.begin());
  const std::size_t last = fxgraph::wire(graph).writer[graph.outputs.front()];

  std::cout << num_vertices(view) << " nodes, " << num_edges(view) << " edges\n";
  std::cout << "every path from the embedding to the output goes through:\n";
  for (const std::size_t id : bottlenecks(view, first, last)) {
    const fxgraph::node& node = graph.nodes[id];
    std::cout << "  " << node.name << (node.module.empty() ? "" : " in ") << node.module << '\n';
  }
  std::cout << "the critical path has " << critical_path(view, first, last).size() << " nodes\n";
}
