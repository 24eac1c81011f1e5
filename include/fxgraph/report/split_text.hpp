#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <range/v3/range/conversion.hpp>
#include <range/v3/view/filter.hpp>
#include <range/v3/view/take.hpp>

#include <fxgraph/config/json.hpp>
#include <fxgraph/core/graph.hpp>
#include <fxgraph/plan/plan.hpp>
#include <fxgraph/report/table.hpp>
#include <fxgraph/split/sweep.hpp>

namespace fxgraph {
namespace detail {

/// The first and last modules whose weights a shard holds; failing that, its first and last nodes.
inline std::string span_of(const graph& whole, const shard& part) {
  const auto is_weight = [&](value_id id) { return whole.values[id].kind == value_kind::weight; };
  auto ends = part.nodes | ranges::views::filter([&](node_id id) {
                const node& call = whole.nodes[id];
                return !call.module.empty() && std::ranges::any_of(call.inputs, is_weight);
              }) |
              ranges::to_vector;
  const auto label = ends.empty() ? &node::name : &node::module;
  if (ends.empty()) ends = part.nodes;
  if (ends.empty()) return "";
  const std::string& first = whole.nodes[ends.front()].*label;
  const std::string& last = whole.nodes[ends.back()].*label;
  return first == last ? first : first + " .. " + last;
}

/// The largest few of the tensors that a shard takes from earlier ones.
inline std::string crossings_of(const graph& whole, const shard& part) {
  constexpr std::size_t most = 3;
  auto crossing = part.inputs | ranges::views::filter([&](value_id id) {
                    return whole.values[id].kind != value_kind::input;
                  }) |
                  ranges::to_vector;
  std::ranges::stable_sort(crossing, std::greater(), [&](value_id id) {
    return whole.values[id].bytes.value_or(UINT64_MAX);
  });
  std::string text;
  for (const value_id id : crossing | ranges::views::take(most)) {
    const value& tensor = whole.values[id];
    text += (text.empty() ? "" : ", ") + tensor.name;
    if (tensor.shape) text += " " + format_shape(*tensor.shape);
  }
  return crossing.size() > most ? concat(text, " and ", crossing.size() - most, " more") : text;
}

inline std::string cost_of(const partition& parts) {
  return counted(parts.size(), "shard") + ", " +
         format_total({parts.traffic_bytes, parts.unknown_crossings}) + " of traffic";
}

inline std::string proof_of(const partition& parts) {
  if (parts.optimal == optimality::all_orders) return "optimal over all orders";
  std::string claim =
      parts.optimal == optimality::this_order ? "optimal for this order" : "not proved optimal";
  if (parts.least_shards >= parts.size()) return claim;
  return claim + "; any order needs at least " + counted(parts.least_shards, "shard");
}

inline std::string budgets_of(const partition& parts) {
  std::size_t count = parts.size();
  while (count > 1 && parts[count - 1].budget == parts[count - 2].budget) --count;
  std::string text;
  for (const shard& part : parts.shards | ranges::views::take(count)) {
    text += concat(text.empty() ? "" : ", then ", format_bytes(part.budget), " (", part.budget,
                   " bytes)");
  }
  return text;
}

/// One row for each shard. `steps` is the plan that was made from `parts`.
inline table shard_table(const graph& whole, const partition& parts, const plan& steps) {
  table shards{{{"Shard", align::right},
                {"Weight", align::right},
                {"Activations", align::right},
                {"Nodes", align::right},
                {"Modules"},
                {"Receives", align::right},
                {"Tensors"}}};
  shards.bars_after = 1;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const shard& part = parts[i];
    shards.rows.push_back(
        {std::to_string(i), (part.oversized ? "oversized " : "") + format_bytes(part.weight_bytes),
         format_total(steps.shards[i].peak_activations), format_count(part.nodes.size()),
         span_of(whole, part), format_total({part.traffic_bytes, part.unknown_crossings}),
         crossings_of(whole, part)});
    shards.bars.push_back(part.weight_bytes);
  }
  return shards;
}

}  // namespace detail

/// A split as `fxgraph split` prints it, beside what `greedy` gives, if that finds a split.
inline std::string split_text(const graph& whole, const partition& parts, const plan& steps,
                              const std::optional<partition>& by_greedy,
                              const table_look& look = {}) {
  if (parts.empty()) return "The graph computes nothing, so it needs no shard.\n";
  std::string text = table_text(detail::shard_table(whole, parts, steps), look) + "\n";
  const auto add_line = [&](const char* label, const std::string& content) {
    text += label + printable(content) + "\n";
  };
  add_line("Budget:  ", detail::budgets_of(parts));
  for (const dim& assumed : steps.dims) {
    if (assumed.size) add_line("Assumed: ", detail::concat(assumed.symbol, "=", *assumed.size));
  }
  add_line("Plan:    ", detail::cost_of(parts) + " (" + detail::proof_of(parts) + ")");
  add_line("Greedy:  ", by_greedy ? detail::cost_of(*by_greedy) : "finds no split");
  if (parts.duplicated_bytes > 0) {
    add_line("Shared:  ", format_bytes(parts.duplicated_bytes) + " of weights are duplicated");
  }
  return text;
}

/// The result of `sweep` as a table, with a row for each budget.
inline table sweep_table(const std::vector<sweep_point>& points) {
  table cells{{{"Budget", align::right},
               {"Shards", align::right},
               {"Largest", align::right},
               {"Traffic", align::right},
               {"Duplicated", align::right},
               {"Optimal"}}};
  cells.bars_after = 3;
  for (const sweep_point& point : points) {
    cells.rows.push_back({format_bytes(point.budget), format_count(point.shards),
                          format_bytes(point.largest_shard), format_total(point.traffic),
                          format_bytes(point.duplicated_bytes),
                          std::string(name_of(point.optimal))});
    cells.bars.push_back(point.traffic.bytes);
  }
  return cells;
}

/// The result of `sweep` as JSON: an object with the list "sweep".
inline json sweep_json(const std::vector<sweep_point>& points) {
  return {{"sweep", json_list(points, [](const sweep_point& point) {
             return json{{"budget", point.budget},
                         {"shards", point.shards},
                         {"largest_shard_bytes", point.largest_shard},
                         {"traffic_bytes", point.traffic.bytes},
                         {"traffic_partial", point.traffic.unknown > 0},
                         {"duplicated_bytes", point.duplicated_bytes},
                         {"optimal", name_of(point.optimal)}};
           })}};
}

}  // namespace fxgraph
