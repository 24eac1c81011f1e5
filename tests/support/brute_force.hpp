#pragma once

#include <algorithm>
#include <compare>
#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <fxgraph/core/graph.hpp>
#include <fxgraph/split/options.hpp>
#include <fxgraph/split/partition.hpp>

// The splitting problem, restated from its definition with none of the library's machinery.

namespace support {

struct score {
  fxgraph::byte_count largest = 0;  // Only when the largest shard is what is minimised.
  std::size_t shards = 0;
  std::size_t unknown = 0;
  fxgraph::byte_count bytes = 0;

  auto operator<=>(const score&) const = default;
};

inline bool minimises_largest(const fxgraph::split_options& options) {
  return options.shards && options.budgets.empty();
}

inline score score_of(const fxgraph::partition& parts, const fxgraph::split_options& options) {
  score result{0, parts.size(), parts.unknown_crossings, parts.traffic_bytes};
  if (!minimises_largest(options)) return result;
  for (const auto& part : parts) result.largest = std::max(result.largest, part.weight_bytes);
  return result;
}

/// The weight of each shard, and how many of its nodes have any.
inline std::vector<std::pair<fxgraph::byte_count, std::size_t>> loads_of(
    const fxgraph::graph& g, const std::vector<std::size_t>& shard_of, std::size_t shards) {
  std::vector<std::pair<fxgraph::byte_count, std::size_t>> loads(shards);
  std::set<std::pair<std::size_t, std::size_t>> held;
  for (std::size_t n = 0; n < g.nodes.size(); ++n) {
    bool weighted = false;
    for (const auto id : g.nodes[n].inputs) {
      const auto& v = g.values[id];
      if (v.kind != fxgraph::value_kind::weight) continue;
      weighted = true;
      if (!held.emplace(shard_of[n], v.storage ? v.storage->id + g.values.size() : id).second)
        continue;
      loads[shard_of[n]].first += (v.storage ? v.storage->bytes : v.bytes).value_or(0);
    }
    loads[shard_of[n]].second += weighted ? 1 : 0;
  }
  return loads;
}

inline bool obeys_forced_cuts(const fxgraph::graph& g, const std::vector<std::size_t>& shard_of,
                              const fxgraph::split_options& options) {
  for (std::size_t n = 0; n + 1 < g.nodes.size(); ++n) {
    if (!std::ranges::contains(options.cut_after, g.nodes[n].name)) continue;
    const auto cut = shard_of.begin() + static_cast<std::ptrdiff_t>(n) + 1;
    if (*std::max_element(shard_of.begin(), cut) >= *std::min_element(cut, shard_of.end())) {
      return false;
    }
  }
  return true;
}

/// The score of putting each node in a given shard, if that meets the options. Requires that no
/// value flows backward.
inline std::optional<score> score_of(const fxgraph::graph& g,
                                     const std::vector<std::size_t>& shard_of,
                                     const fxgraph::split_options& options) {
  score result{.shards = *std::ranges::max_element(shard_of) + 1};
  if (std::set(shard_of.begin(), shard_of.end()).size() != result.shards) return {};
  if (result.shards != options.shards.value_or(result.shards)) return {};
  if (!obeys_forced_cuts(g, shard_of, options)) return {};

  const auto loads = loads_of(g, shard_of, result.shards);
  for (std::size_t s = 0; s < result.shards; ++s) {
    const auto [weight, weighted_nodes] = loads[s];
    if (minimises_largest(options)) {
      result.largest = std::max(result.largest, weight);
    } else if (weight > options.budgets[std::min(s, options.budgets.size() - 1)] &&
               (!options.allow_oversized || weighted_nodes != 1 ||
                weight <= options.budgets.back())) {
      return {};
    }
  }

  std::map<fxgraph::value_id, std::set<std::size_t>> present_in;
  for (std::size_t n = 0; n < g.nodes.size(); ++n) {
    for (const auto id : g.nodes[n].inputs) {
      if (!present_in.contains(id) || !present_in[id].insert(shard_of[n]).second) continue;
      result.bytes += g.values[id].bytes.value_or(0);
      result.unknown += g.values[id].bytes ? 0U : 1U;
    }
    for (const auto id : g.nodes[n].outputs) present_in[id] = {shard_of[n]};
  }
  return result;
}

/// The best score over every way to cut the graph's own order.
inline std::optional<score> best_in_order(const fxgraph::graph& g,
                                          const fxgraph::split_options& options) {
  std::optional<score> best;
  for (std::size_t cuts = 0; cuts < std::size_t{1} << (g.nodes.size() - 1); ++cuts) {
    std::vector<std::size_t> shard_of{0};
    for (std::size_t n = 1; n < g.nodes.size(); ++n) {
      shard_of.push_back(shard_of.back() + (cuts >> (n - 1) & 1));
    }
    const auto found = score_of(g, shard_of, options);
    if (found && (!best || *found < *best)) best = found;
  }
  return best;
}

/// Whether the last node of `shard_of` is behind nothing that it needs, and is with its group.
inline bool last_node_may_run(const fxgraph::graph& g, const std::vector<std::size_t>& shard_of) {
  const fxgraph::node& last = g.nodes[shard_of.size() - 1];
  for (std::size_t n = 0; n + 1 < shard_of.size(); ++n) {
    const bool feeds =
        std::ranges::find_first_of(last.inputs, g.nodes[n].outputs) != last.inputs.end();
    if ((feeds || std::ranges::contains(last.after, n)) && shard_of[n] > shard_of.back())
      return false;
    if (last.group && last.group == g.nodes[n].group && shard_of[n] != shard_of.back())
      return false;
  }
  return true;
}

/// The best score over every way to give each node a shard. Requires the nodes in a valid order.
inline std::optional<score> best_of_all(const fxgraph::graph& g,
                                        const fxgraph::split_options& options) {
  std::optional<score> best;
  std::vector<std::size_t> shard_of;
  const auto place_next = [&](const auto& self, std::size_t shards) -> void {
    if (shard_of.size() == g.nodes.size()) {
      if (std::ranges::max(shard_of) + 1 < shards) return;
      const auto found = score_of(g, shard_of, options);
      if (found && (!best || *found < *best)) best = found;
      return;
    }
    for (shard_of.push_back(0); shard_of.back() < shards; ++shard_of.back()) {
      if (last_node_may_run(g, shard_of)) self(self, shards);
    }
    shard_of.pop_back();
  };
  const std::size_t most = options.shards.value_or(g.nodes.size());
  for (std::size_t shards = options.shards.value_or(1); shards <= most && !best; ++shards) {
    place_next(place_next, shards);
  }
  return best;
}

}  // namespace support
