#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <fxgraph/core/graph_view.hpp>
#include <fxgraph/core/sort.hpp>
#include <fxgraph/core/storage_index.hpp>
#include <fxgraph/split/partition.hpp>

namespace fxgraph {
namespace detail {

/// Plays a partition through as a device would. It knows nothing of tasks or strategies.
template <computation_graph G>
class verifier {
 public:
  explicit verifier(const G& graph)
      : graph_(graph),
        storages_(graph),
        present_in_(graph_.value_count(), no_id),
        stored_in_(graph_.value_count(), no_id),
        history_(graph_.value_count()),
        ran_in_(graph_.node_count(), no_id) {}

  void check(const partition& parts) {
    for (current_ = 0; current_ < parts.size(); ++current_) {
      const shard& part = parts[current_];
      if (part.nodes.empty() && part.outputs.empty()) fail("is empty");
      load_weights(part);
      take_inputs(part);
      for (const node_id id : part.nodes) run(id);
      for (const value_id id : part.outputs) {
        if (present_in_[checked(id)] != current_) fail("gives ", label(id), ", which it lacks");
        history_[id] |= offered;
      }
    }
    check_totals(parts);
    check_completeness();
    check_groups();
  }

 private:
  enum event : std::uint8_t { written = 1, offered = 2, taken_from_caller = 4 };

  [[noreturn]] void fail(const auto&... parts) const {
    throw partition_error("shard ", current_, " ", parts...);
  }
  std::string label(value_id id) const { return "value " + graph_.value(id).label(); }
  value_id checked(value_id id) const {
    if (id >= history_.size()) fail("names a value that does not exist");
    return id;
  }

  void load_weights(const shard& part) {
    byte_count weight = 0;
    for (const value_id id : part.weights) {
      const auto bytes = storages_.bytes(checked(id));
      if (!graph_.value(id).is_weight() || !bytes) fail("cannot store ", label(id));
      present_in_[id] = current_;
      const shard_id holder = std::exchange(stored_in_[storages_.leader(id)], current_);
      if (holder == current_) continue;
      weight += *bytes;
      if (holder != no_id) duplicated_ += *bytes;
    }
    if (weight != part.weight_bytes) fail("weighs ", weight, " bytes, not ", part.weight_bytes);
    if (weight > part.budget && !part.oversized) {
      fail("weighs ", weight, " bytes, which is over its budget of ", part.budget);
    }
  }

  void take_inputs(const shard& part) {
    for (const value_id id : part.inputs) {
      const auto value = graph_.value(checked(id));
      if (value.is_weight()) fail("takes the weight ", value.label(), " as an input");
      if (std::exchange(present_in_[id], current_) == current_) fail("takes ", label(id), " twice");
      if ((history_[id] & written) == 0) {
        history_[id] |= taken_from_caller;
        continue;
      }
      if ((history_[id] & offered) == 0) fail("takes ", label(id), ", which no shard gives");
      if (!value.may_cross()) fail("takes ", label(id), ", which may not cross");
    }
  }

  /// Figures are checked after the run, so that a value flowing backward is reported as such.
  void check_totals(const partition& parts) {
    byte_count traffic = 0;
    std::size_t unknown = 0;
    for (current_ = 0; current_ < parts.size(); ++current_) {
      check_traffic(parts[current_]);
      traffic += parts[current_].traffic_bytes;
      unknown += parts[current_].unknown_crossings;
    }
    if (traffic != parts.traffic_bytes || unknown != parts.unknown_crossings) {
      throw partition_error("the total traffic is not the sum of the shards'");
    }
    if (duplicated_ != parts.duplicated_bytes) {
      throw partition_error(duplicated_, " bytes are duplicated, not ", parts.duplicated_bytes);
    }
  }

  void check_traffic(const shard& part) const {
    byte_count traffic = 0;
    std::size_t unknown = 0;
    for (const value_id id : part.inputs) {
      if ((history_[id] & written) == 0) continue;
      traffic += graph_.value(id).bytes().value_or(0);
      unknown += graph_.value(id).bytes() ? 0U : 1U;
    }
    if (traffic != part.traffic_bytes || unknown != part.unknown_crossings) {
      fail("receives ", traffic, " bytes and ", unknown, " unknown sizes, not what it states");
    }
  }

  void run(node_id id) {
    if (id >= ran_in_.size()) fail("names a node that does not exist");
    const auto node = graph_.node(id);
    if (ran_in_[id] == current_ || (ran_in_[id] != no_id && !node.pure())) {
      fail("runs node ", node.label(), " again");
    }
    for (const auto earlier : node.after()) {
      if (ran_in_[earlier.id()] == no_id) fail("runs ", node.label(), " before ", earlier.label());
    }
    for (const auto value : node.inputs()) {
      if (present_in_[value.id()] != current_) fail("lacks ", label(value.id()));
    }
    for (const auto value : node.outputs()) {
      if ((history_[value.id()] & taken_from_caller) != 0) {
        fail("writes ", label(value.id()), ", which an earlier shard reads");
      }
      present_in_[value.id()] = current_;
      history_[value.id()] |= written;
    }
    if (const auto group = node.group()) grouped_.emplace_back(*group, id);
    ran_in_[id] = current_;
  }

  void check_completeness() const {
    for (const auto node : graph_.nodes()) {
      if (ran_in_[node.id()] == no_id) throw partition_error("no shard runs node ", node.label());
    }
    for (const value_id id : graph_.outputs()) {
      const bool from_shard = (history_[id] & written) != 0 || graph_.value(id).is_weight();
      if (from_shard && (history_[id] & offered) == 0) {
        throw partition_error("no shard gives the output ", label(id));
      }
    }
  }

  void check_groups() {
    detail::sort_for<G>(grouped_);
    for (std::size_t i = 1; i < grouped_.size(); ++i) {
      const auto [group, a] = grouped_[i - 1];
      const node_id b = grouped_[i].second;
      if (group != grouped_[i].first || ran_in_[a] == ran_in_[b]) continue;
      throw partition_error("nodes ", graph_.node(a).label(), " and ", graph_.node(b).label(),
                            " are in one group but different shards");
    }
  }

  graph_view<G> graph_;
  storage_index<G> storages_;
  shard_id current_ = 0;
  byte_count duplicated_ = 0;
  std::vector<shard_id> present_in_;
  std::vector<shard_id> stored_in_;
  std::vector<std::uint8_t> history_;
  std::vector<shard_id> ran_in_;
  std::vector<std::pair<std::size_t, node_id>> grouped_;
};

}  // namespace detail

/// Checks a partition against the graph alone: every node runs, with all that it needs at hand and
/// its order and group respected; only what may cross does; the budgets hold; and the stated
/// weights and traffic are true. Throws `partition_error` at the first fault. Linear. Requires
/// that the graph's own ids are in range, which `wire` checks.
template <computation_graph G>
void verify(const G& graph, const partition& parts) {
  detail::verifier<G>(graph).check(parts);
}

}  // namespace fxgraph
