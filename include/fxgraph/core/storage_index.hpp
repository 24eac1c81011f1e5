#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include <fxgraph/core/graph_view.hpp>
#include <fxgraph/core/sort.hpp>

namespace fxgraph {

/// Which weights share a storage. A storage goes by the id of its first value, its leader.
/// Building takes O(V log V), and nothing at all for a graph without the `storage` trait.
template <computation_graph G>
class storage_index {
  static constexpr bool may_share =
      requires(const G& g, std::size_t value) { graph_traits<G>::storage(g, value); };

 public:
  explicit storage_index(const G& graph) : graph_(graph) {
    if constexpr (may_share) find_leaders();
  }

  /// The first weight on the same storage.
  value_id leader(value_id weight) const {
    return !may_share || leaders_.empty() ? weight : leaders_[weight];
  }

  /// The size of the whole storage that `weight` is in, if it is known.
  std::optional<byte_count> bytes(value_id weight) const {
    return own_bytes(!may_share || largest_.empty() ? weight : largest_[leader(weight)]);
  }

 private:
  std::optional<byte_count> own_bytes(value_id weight) const {
    const auto value = graph_.value(weight);
    const auto storage = value.storage();
    return storage && storage->bytes ? storage->bytes : value.bytes();
  }

  void find_leaders() {
    std::vector<std::pair<std::size_t, value_id>> stored;
    for (const auto value : graph_.values()) {
      if (!value.is_weight()) continue;
      if (const auto storage = value.storage()) stored.emplace_back(storage->id, value.id());
    }
    if (!std::is_sorted(stored.begin(), stored.end())) detail::sort_for<G>(stored);
    for (std::size_t i = 1; i < stored.size(); ++i) {
      if (stored[i].first == stored[i - 1].first) share(stored[i - 1].second, stored[i].second);
    }
  }

  void share(value_id earlier, value_id later) {
    if (leaders_.empty()) {
      leaders_.resize(graph_.value_count());
      for (value_id id = 0; id < leaders_.size(); ++id) leaders_[id] = id;
      largest_ = leaders_;
    }
    leaders_[later] = leaders_[earlier];
    value_id& largest = largest_[leaders_[later]];
    // An unknown size counts as the largest: the storage's size is then unknown too.
    if (own_bytes(later).value_or(UINT64_MAX) > own_bytes(largest).value_or(UINT64_MAX)) {
      largest = later;
    }
  }

  graph_view<G> graph_;
  std::vector<value_id> leaders_;  // Both stay empty while nothing is shared.
  std::vector<value_id> largest_;
};

}  // namespace fxgraph
