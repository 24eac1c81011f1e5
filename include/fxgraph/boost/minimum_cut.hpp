#pragma once

#include <boost/config.hpp>
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/breadth_first_search.hpp>
#include <boost/graph/filtered_graph.hpp>
#include <boost/graph/push_relabel_max_flow.hpp>
#include <cstddef>
#include <vector>

#include <fxgraph/boost/cut_problem.hpp>

namespace fxgraph::detail {

/// A size times a price. Both may be near 2^60, and rounding would lose the proof.
using priced_bytes = boost::int128_type;

/// What a byte on the link costs, and a byte of weight on the device.
struct cut_prices {
  priced_bytes sent = 1;
  priced_bytes stored = 0;
};

/// A flow network, of which Boost finds the maximum flow.
class flow_network {
 public:
  static constexpr priced_bytes infinite = priced_bytes{1} << 124;

  explicit flow_network(std::size_t vertices) : network_(vertices) {}

  void add_arc(std::size_t from, std::size_t to, priced_bytes capacity) {
    const auto forward = add_edge(from, to, arc{capacity}, network_).first;
    const auto backward = add_edge(to, from, arc{0, 0, forward}, network_).first;
    network_[forward].reverse = backward;
  }

  /// Marks the smallest source side of a minimum cut: all that a maximum flow can still reach.
  std::vector<bool> source_side(std::size_t source, std::size_t sink) {
    boost::push_relabel_max_flow(network_, source, sink, get(&arc::capacity, network_),
                                 get(&arc::residual, network_), get(&arc::reverse, network_),
                                 get(boost::vertex_index, network_));
    std::vector<boost::default_color_type> colors(num_vertices(network_));
    boost::breadth_first_search(boost::filtered_graph(network_, has_room{&network_}), source,
                                boost::color_map(colors.data()));
    std::vector<bool> reached(colors.size());
    for (std::size_t v = 0; v < colors.size(); ++v) reached[v] = colors[v] != boost::white_color;
    return reached;
  }

 private:
  using arc_id =
      boost::adjacency_list_traits<boost::vecS, boost::vecS, boost::directedS>::edge_descriptor;
  struct arc {
    priced_bytes capacity = 0;
    priced_bytes residual = 0;
    arc_id reverse{};
  };
  using network =
      boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, boost::no_property, arc>;
  struct has_room {
    const network* arcs = nullptr;
    bool operator()(arc_id id) const { return (*arcs)[id].residual > 0; }
  };

  network network_;
};

/// Marks the tasks of the smallest device side that is cheapest at these prices. Each tensor is a
/// vertex, so that it is paid for once however many tasks use it. One maximum flow.
inline std::vector<bool> minimum_cut(const cut_problem& problem, cut_prices prices) {
  const task_id sink = problem.sink();
  std::vector<std::size_t> vertex_of(problem.tensor_count());
  std::size_t vertices = problem.task_count();
  for (const adjacency* uses : {&problem.reads, &problem.weights}) {
    for (const auto tensor : uses->flat()) {
      if (vertex_of[tensor] == 0) vertex_of[tensor] = vertices++;
    }
  }

  flow_network network(vertices);
  for (std::size_t tensor = 0; tensor < vertex_of.size(); ++tensor) {
    if (vertex_of[tensor] == 0) continue;
    if (problem.producer[tensor] != no_id) {
      network.add_arc(problem.producer[tensor], vertex_of[tensor],
                      prices.sent * problem.size[tensor]);
    } else {
      network.add_arc(vertex_of[tensor], sink, prices.stored * problem.size[tensor]);
    }
  }
  // An infinite arc says: if its tail is on the device, so is its head.
  const auto require = [&](std::size_t tail, std::size_t head) {
    if (tail != sink) network.add_arc(tail, head, flow_network::infinite);
  };
  for (task_id task = 1; task <= sink; ++task) {
    for (const auto tensor : problem.reads[task]) require(vertex_of[tensor], task);
    for (const auto storage : problem.weights[task]) require(task, vertex_of[storage]);
    problem.for_each_predecessor(task, [&](task_id earlier) { require(task, earlier); });
  }

  std::vector<bool> on_device = network.source_side(cut_problem::source, sink);
  on_device.resize(problem.task_count());
  return on_device;
}

}  // namespace fxgraph::detail
