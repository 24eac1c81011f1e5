#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include <fxgraph/core/sort.hpp>
#include <fxgraph/split/partition.hpp>
#include <fxgraph/split/tasks.hpp>

namespace fxgraph::detail {

/// Works out, from the shard of each task, what every shard runs, stores, takes and gives. Linear.
template <computation_graph G>
class accountant {
 public:
  /// Requires that `shard_of` gives each task a shard below `shard_count`, or `copied`.
  accountant(const task_layout<G>& layout, const std::vector<shard_id>& shard_of,
             std::size_t shard_count)
      : layout_(layout),
        shard_of_(shard_of),
        seen_in_(layout.graph.value_count(), no_id),
        charged_in_(layout.graph.value_count(), no_id),
        exported_(layout.graph.value_count()) {
    result_.shards.resize(shard_count);
  }

  partition settle() {
    place_nodes();
    for (shard_id id = 0; id < result_.size(); ++id) settle_shard(id);
    for (const value_id output : layout_.outputs) export_output(output);
    return std::move(result_);
  }

 private:
  shard_id home_of(node_id node) const {
    const task_id task = layout_.task_of[node];
    return task == no_id ? copied : shard_of_[task];
  }

  void place_nodes() {
    std::vector<std::size_t> counts(result_.size());
    for (const shard_id id : shard_of_) {
      if (id != copied) ++counts[id];
    }
    for (shard_id id = 0; id < result_.size(); ++id) result_.shards[id].nodes.reserve(counts[id]);
    for (const node_id node : layout_.wires.order) {
      if (home_of(node) != copied) result_.shards[home_of(node)].nodes.push_back(node);
    }
    for (auto task = shard_of_.size() - layout_.returned_weights.size(); task < shard_of_.size();
         ++task) {
      returned_.emplace_back(shard_of_[task], layout_.returned_weight(static_cast<task_id>(task)));
    }
    detail::sort_for<G>(returned_);
  }

  void settle_shard(shard_id id) {
    shard& part = result_.shards[id];
    const std::size_t own_nodes = part.nodes.size();
    // NOLINTNEXTLINE(modernize-loop-convert): copies join the list as it is read.
    for (std::size_t i = 0; i < part.nodes.size(); ++i) {
      for (const auto value : layout_.graph.node(part.nodes[i]).inputs()) supply(id, value);
    }
    for (; next_returned_ < returned_.size() && returned_[next_returned_].first == id;
         ++next_returned_) {
      supply(id, layout_.graph.value(returned_[next_returned_].second));
    }
    if (part.nodes.size() > own_nodes) restore_order(part.nodes);
    detail::sort_for<G>(part.inputs);
    result_.traffic_bytes += part.traffic_bytes;
    result_.unknown_crossings += part.unknown_crossings;
  }

  /// Makes `value` available in a shard: stored, passed in, recomputed or computed there anyway.
  void supply(shard_id id, value_view<G> value) {
    if (std::exchange(seen_in_[value.id()], id) == id) return;
    shard& part = result_.shards[id];
    const node_id writer = layout_.wires.writer[value.id()];
    if (writer == no_id) {
      if (value.is_weight()) return store(id, value.id());
      return part.inputs.push_back(value.id());
    }
    const shard_id home = home_of(writer);
    if (home == id) return;
    if (home == copied || layout_.recomputed[writer]) {
      for (const auto result : layout_.graph.node(writer).outputs()) seen_in_[result.id()] = id;
      return part.nodes.push_back(writer);
    }
    part.inputs.push_back(value.id());
    part.traffic_bytes += value.bytes().value_or(0);
    part.unknown_crossings += value.bytes() ? 0U : 1U;
    export_from(home, value.id());
  }

  void store(shard_id id, value_id weight) {
    shard& part = result_.shards[id];
    part.weights.push_back(weight);
    const shard_id holder = std::exchange(charged_in_[layout_.storages.leader(weight)], id);
    if (holder == id) return;
    const byte_count bytes = layout_.storages.bytes(weight).value_or(0);  // Known by now.
    part.weight_bytes += bytes;
    if (holder != no_id) result_.duplicated_bytes = checked_sum(result_.duplicated_bytes, bytes);
  }

  void export_from(shard_id id, value_id value) {
    if (!exported_[value]) result_.shards[id].outputs.push_back(value);
    exported_[value] = true;
  }

  void export_output(value_id output) {
    const node_id writer = layout_.wires.writer[output];
    if (writer != no_id) return export_from(home_of(writer), output);
    if (!layout_.graph.value(output).is_weight()) return;
    const shard_id holder = charged_in_[layout_.storages.leader(output)];
    supply(holder, layout_.graph.value(output));
    export_from(holder, output);
  }

  void restore_order(std::vector<node_id>& nodes) {
    const auto& order = layout_.wires.order;
    if (place_of_.empty()) {
      place_of_.resize(order.size());
      for (node_id place = 0; place < order.size(); ++place) place_of_[order[place]] = place;
    }
    for (node_id& node : nodes) node = place_of_[node];
    detail::sort_for<G>(nodes);
    for (node_id& place : nodes) place = order[place];
  }

  const task_layout<G>& layout_;
  const std::vector<shard_id>& shard_of_;
  partition result_;
  std::vector<shard_id> seen_in_;     // By value: the last shard that was given it.
  std::vector<shard_id> charged_in_;  // By storage: the last shard that holds it.
  std::vector<bool> exported_;
  std::vector<std::pair<shard_id, value_id>> returned_;
  std::size_t next_returned_ = 0;
  std::vector<node_id> place_of_;
};

}  // namespace fxgraph::detail
