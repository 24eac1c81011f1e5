// Queries, and analyzers chosen at run time, each beside a hand-written loop with the same result.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <random>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>
#include <vector>

#include <fxgraph/analysis/query.hpp>
#include <fxgraph/analysis/total_weight.hpp>
#include <fxgraph/config/analyzer_list.hpp>
#include <fxgraph/core/builder.hpp>

#include "jobs.hpp"
#include "timing.hpp"

namespace {

using namespace fxgraph;

/// A chain in 1,000 modules. As from any reader, each weight names its storage and gives its size.
graph make_chain(std::size_t layers) {
  std::mt19937 random(1);
  graph_builder builder;
  value_id last = builder.input("x", 64);
  for (std::size_t i = 0; i < layers; ++i) {
    const std::string name = "m" + std::to_string(i * 1000 / layers) + ".n" + std::to_string(i);
    const byte_count bytes = random() % 1'000'000;
    const value_id weight = builder.add_value({.name = name,
                                               .bytes = bytes,
                                               .kind = value_kind::weight,
                                               .dtype = i % 4 == 0 ? dtype::int8 : dtype::float32,
                                               .storage = storage_info{i, bytes}});
    last = builder.call(name, {last, weight}, random() % 1000);
  }
  return builder.build();
}

void each_storage_by_hand(const graph& model, auto visit) {
  std::vector<bool> seen(model.nodes.size());
  for (const value& weight : model.values) {
    if (weight.kind != value_kind::weight || seen[weight.storage->id]) continue;
    seen[weight.storage->id] = true;
    visit(weight);
  }
}

auto largest_by_hand(const graph& model) {
  using ranked = accumulators::ranked<std::uint64_t>;
  std::unordered_map<std::string_view, std::vector<ranked>> modules;
  each_storage_by_hand(model, [&](const value& weight) {
    if (weight.dtype != dtype::float32) return;
    auto& best = modules[weight.module];
    if (best.size() == 10 && *weight.bytes <= best.back().value) return;
    if (best.size() == 10) best.pop_back();
    best.insert(std::ranges::upper_bound(best, *weight.bytes, std::greater(), &ranked::value),
                {weight.name, *weight.bytes});
  });
  grouped<std::string, std::vector<ranked>> sorted(modules.begin(), modules.end());
  std::ranges::sort(sorted, {}, [](const auto& row) { return std::string_view(row.first); });
  return sorted;
}

auto totals_by_hand(const graph& model) {
  std::uint64_t weights = 0;
  std::uint64_t edges = 0;
  std::size_t joins = 0;
  each_storage_by_hand(model, [&](const value& weight) { weights += *weight.bytes; });
  for (const node& call : model.nodes) {
    edges += call.inputs.size();
    joins += call.inputs.size() > 1 ? 1U : 0U;
  }
  return std::tuple(weights, edges, joins);
}

auto three_queries() {
  return std::tuple(each_weight.measure(of::stored_bytes),
                    each_node.measure([](const auto& n) { return n.inputs().size(); }),
                    each_node.where([](const auto& n) { return n.inputs().size() > 1; }).count());
}

}  // namespace

void bench::largest_weights(const arguments& given) {
  const graph model = make_chain(std::stoul(given.at(0)));
  const auto largest = each_weight.where(equals(of::dtype, dtype::float32))
                           .group_by(of::module)
                           .measure(of::bytes, accumulators::top(10));
  time_equals([&] { return analyze(model, largest); }, [&] { return largest_by_hand(model); });
}

void bench::composed_queries(const arguments& given) {
  const graph model = make_chain(std::stoul(given.at(0)));
  const auto run_all = [&](const auto&... queries) { return analyze(model, queries...); };
  time_equals([&] { return std::apply(run_all, three_queries()); },
              [&] { return totals_by_hand(model); });
}

void bench::registered_queries(const arguments& given) {
  const graph model = make_chain(std::stoul(given.at(0)));
  const auto [weights, edges, joins] = three_queries();
  const auto chosen = make_analyzers(
      registry(with_key<"weights">(weights), with_key<"edges">(edges), with_key<"joins">(joins)),
      R"([{"key": "weights"}, {"key": "edges"}, {"key": "joins"}])");
  const auto run_chosen = [&] {
    const json found = analyze(model, chosen);
    return decltype(totals_by_hand(model))(found[0]["result"], found[1]["result"],
                                           found[2]["result"]);
  };
  time_equals(run_chosen, [&] { return totals_by_hand(model); });
}
