// The strategies on generated graphs.

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <stdexcept>
#include <string>
#include <vector>

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/topological_sort.hpp>
#include <fxgraph/analysis/analyze.hpp>
#include <fxgraph/analysis/total_weight.hpp>
#include <fxgraph/split/split.hpp>

#include "jobs.hpp"
#include "residual_chain.hpp"
#include "support/architectures.hpp"
#include "timing.hpp"

namespace {

using namespace fxgraph;

auto as_boost(const Net& net) {
  const auto writer = wire(net).writer;
  boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS> result(net.ops.size());
  for (std::size_t n = 0; n < net.ops.size(); ++n) {
    for (const int id : net.ops[n].in) {
      const auto from = writer[static_cast<std::size_t>(id)];
      if (from != no_id) boost::add_edge(from, n, result);
    }
  }
  return result;
}

Net architecture(const std::string& name, std::size_t nodes) {
  if (name == "transformer") return support::transformer(nodes);
  if (name == "64 experts") return support::mixture_of_experts(nodes, 64);
  if (name == "U-Net") return support::u_net(nodes);
  if (name == "1,000 towers") return support::towers(nodes, 1000);
  throw std::invalid_argument("no architecture is called " + name);
}

/// A budget at which `net` needs about this many shards.
byte_count budget_for(const Net& net, const std::string& shards) {
  return analyze(net, total_weight{}).bytes * 2 / (2 * std::stoul(shards) - 1);
}

}  // namespace

void bench::ordered_split(const arguments& given) {
  const Net net = residual_chain(std::stoul(given.at(0)));
  const byte_count budget = budget_for(net, given.at(1));
  const auto boost_graph = as_boost(net);
  const auto boost_sort = [&] {
    std::vector<std::size_t> order;
    order.reserve(net.ops.size());
    boost::topological_sort(boost_graph, std::back_inserter(order));
    return order;
  };
  time_in_turns([&] { return split(net, budget, ordered{}); }, boost_sort);
}

void bench::best_split(const arguments& given) {
  const Net net = architecture(given.at(1), std::stoul(given.at(0)));
  const byte_count budget = budget_for(net, given.at(2));
  const splitter prepared(net, {.budgets = {budget}});
  time_in_turns(
      [&] { return split(net, budget, best{}); }, [&] { return split(net, budget, ordered{}); },
      [&] { return best{}(prepared.problem()); }, [&] { return ordered{}(prepared.problem()); });
}
