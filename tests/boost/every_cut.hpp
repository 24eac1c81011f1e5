#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <fxgraph/boost/device_cuts.hpp>
#include <fxgraph/core/graph.hpp>

// Device and server cuts by trying every assignment, with none of the search's machinery.

namespace every_cut {

using namespace fxgraph;

inline cut_point point_of(const graph& g, byte_count weight, const std::set<value_id>& sent) {
  cut_point point{weight};
  for (const value_id id : sent) {
    if (g.values[id].kind == value_kind::weight) continue;
    point.sent_bytes += g.values[id].bytes.value_or(0);
    point.unknown_sizes += g.values[id].bytes ? 0U : 1U;
  }
  return point;
}

/// From the definition alone, for a graph without traits that tie or copy nodes.
inline std::optional<cut_point> by_definition(const graph& g, std::size_t device_mask) {
  std::set<value_id> on_device(g.inputs.begin(), g.inputs.end());
  std::set<value_id> sent;
  std::set<std::size_t> storages;
  byte_count weight = 0;
  for (std::size_t n = 0; n < g.nodes.size(); ++n) {
    const bool local = (device_mask >> n & 1) != 0;
    for (const value_id id : g.nodes[n].inputs) {
      const value& read = g.values[id];
      if (read.kind != value_kind::weight) {
        if (local && !on_device.contains(id)) return {};
        if (!local && on_device.contains(id)) sent.insert(id);
      } else if (local && storages.insert(read.storage ? ~read.storage->id : id).second) {
        weight += *(read.storage ? read.storage->bytes : read.bytes);
      }
    }
    if (local) on_device.insert(g.nodes[n].outputs.begin(), g.nodes[n].outputs.end());
  }
  for (const value_id id : g.outputs) {
    if (on_device.contains(id)) sent.insert(id);
  }
  return point_of(g, weight, sent);
}

/// From the shards that splitting makes of an assignment of tasks, if no task precedes its inputs.
inline std::optional<cut_point> by_splitting(const splitter<graph>& prepared, const graph& g,
                                             std::size_t device_mask) {
  const split_problem& problem = prepared.problem();
  std::vector<shard_id> shard_of;
  for (task_id task = 0; task < problem.task_count(); ++task) {
    const bool local = (device_mask >> task & 1) != 0;
    bool valid = !(local && problem.constant[task]);
    problem.for_each_predecessor(
        task, [&](task_id earlier) { valid &= !local || shard_of[earlier] != 1; });
    if (!valid) return {};
    shard_of.push_back(problem.constant[task] ? copied : local ? 0 : 1);
  }
  if (device_mask == 0) std::ranges::replace(shard_of, 1U, 0U);
  const partition parts = prepared.accept(shard_of);
  std::set<value_id> sent;
  if (std::ranges::contains(g.outputs, g.inputs[0])) sent.insert(g.inputs[0]);
  if (device_mask != 0) sent.insert(parts[0].outputs.begin(), parts[0].outputs.end());
  if (device_mask == 0 || parts.size() == 2) {
    sent.insert(parts.shards.back().inputs.begin(), parts.shards.back().inputs.end());
  }
  return point_of(g, device_mask == 0 ? 0 : parts[0].weight_bytes, sent);
}

inline std::vector<cut_point> front(std::size_t parts, auto point_for) {
  std::vector<cut_point> all;
  for (std::size_t mask = 0; mask < std::size_t{1} << parts; ++mask) {
    if (const auto point = point_for(mask)) all.push_back(*point);
  }
  const auto cost = [](const cut_point& p) { return std::pair(p.unknown_sizes, p.sent_bytes); };
  std::ranges::sort(all, {},
                    [&](const cut_point& p) { return std::pair(p.device_bytes, cost(p)); });
  std::vector<cut_point> kept;
  for (const cut_point& point : all) {
    if (kept.empty() || cost(point) < cost(kept.back())) kept.push_back(point);
  }
  return kept;
}

}  // namespace every_cut
