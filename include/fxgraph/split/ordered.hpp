#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/split/difference_tree.hpp>
#include <fxgraph/split/fill.hpp>

namespace fxgraph {
namespace detail {

/// Zero, then the end of each shard; and the traffic that those cuts cost.
struct ordered_cuts {
  std::vector<task_id> cuts;
  traffic_cost cost = 0;
};

/// A dynamic programme over where each cut falls. Filling from both ends confines each cut to a
/// band, and the best way to reach a place in one band draws only on the band before.
template <class Problem>
class ordered_search {
 public:
  explicit ordered_search(const Problem& problem) : problem_(problem), load_(problem) {}

  /// Throws `no_split`.
  ordered_cuts run() {
    find_bands();
    find_previous_touches();
    costs_ = {0};
    for (std::size_t shard = 0; shard + 1 < bands_.size(); ++shard) advance(shard);
    if (costs_[0] >= unreachable) throw no_split();

    std::vector<task_id> cuts(bands_.size(), problem_.task_count());
    std::size_t offset = starts_.size();
    for (std::size_t cut = bands_.size() - 1; cut > 0; --cut) {
      offset -= bands_[cut].size();
      cuts[cut - 1] = starts_[offset + cuts[cut] - bands_[cut].first];
    }
    return {std::move(cuts), costs_[0]};
  }

 private:
  using cost_list = decltype(Problem::size);
  using cost_tree = difference_tree<typename cost_list::value_type>;

  static constexpr traffic_cost unreachable = traffic_cost{1} << 61;
  static constexpr std::size_t most_places = std::size_t{1} << 29;

  /// The places where one cut may fall, both ends included.
  struct band {
    task_id first = 0;
    task_id last = 0;
    std::size_t size() const { return last - first + 1; }
  };

  void find_bands() {
    const task_id count = problem_.task_count();
    std::vector<task_id> furthest = furthest_cuts(problem_, load_);
    const std::size_t shards = problem_.shards.value_or(furthest.size() - 1);
    if (shards < furthest.size() - 1) throw no_split();
    furthest.resize(shards + 1, count);

    bands_.resize(shards + 1);
    std::size_t places = 0;
    task_id earliest = count;
    for (auto cut = static_cast<task_id>(shards); cut > 0; --cut) {
      // No shard is empty, so each needs a task.
      bands_[cut] = {std::max(earliest, cut),
                     std::min(furthest[cut], count - static_cast<task_id>(shards - cut))};
      if (bands_[cut].first > bands_[cut].last) throw no_split();
      places += bands_[cut].size();
      if (cut > 1) earliest = fill_backward(problem_, load_, earliest, cut - 1);
    }
    if (problem_.shards && places > most_places) {
      throw constraint_error(shards, " shards leave over 2^29 places to cut; ask for fewer shards");
    }
    starts_.reserve(places);
  }

  /// For each read, the last task before it that wrote or read the same tensor.
  void find_previous_touches() {
    std::vector<task_id> touched = problem_.producer;
    previous_.reserve(problem_.reads.flat().size());
    for (task_id task = 0; task < problem_.task_count(); ++task) {
      for (const auto tensor : problem_.reads[task]) {
        previous_.push_back(std::exchange(touched[tensor], task));
      }
    }
  }

  /// A read costs the shards that start after the tensor's previous touch and at or before the
  /// reader. Calls `charge(from, to, cost)` for those starts, counted from the first of `starts`.
  void charge_reads(task_id task, band starts, auto charge) const {
    std::size_t read = problem_.reads.start_of(task);
    for (const auto tensor : problem_.reads[task]) {
      const task_id from = std::max(previous_[read++] + 1, starts.first);
      const task_id to = std::min(task, starts.last) + 1;
      if (from < to) charge(from - starts.first, to - starts.first, problem_.size[tensor]);
    }
  }

  /// Fills the tree: for each start, the cost of reaching it plus that of a shard up to `end`.
  void price_starts(band starts, task_id end) {
    auto& differences = tree_.differences;
    differences.assign(starts.size() + 1, 0);
    for (std::size_t i = 0; i < starts.size(); ++i) {
      differences[i] += costs_[i];
      differences[i + 1] -= costs_[i];
    }
    for (task_id task = starts.first; task < end; ++task) {
      charge_reads(task, starts, [&](std::size_t from, std::size_t to, traffic_cost cost) {
        differences[from] += cost;
        differences[to] -= cost;
      });
    }
    tree_.build();
  }

  /// Turns the least costs of the places where `shard` may start into those where it may end.
  void advance(std::size_t shard) {
    const band starts = bands_[shard];
    const band ends = bands_[shard + 1];
    price_starts(starts, ends.first - 1);
    costs_.clear();

    task_id first = starts.first;  // The earliest start that fits. It never moves back.
    for (task_id task = first; task + 1 < ends.first; ++task) load_.add(task);
    std::optional<typename cost_tree::minimum> best;  // Kept for as long as it must still be best.
    for (task_id task = ends.first - 1; task < ends.last; ++task) {
      if (task >= first) load_.add(task);
      const task_id section = problem_.section_begin(task);  // The last forced cut.
      while (first <= task && (first < section || !load_.fits(shard))) load_.remove(first++);
      charge_reads(task, starts, [&](std::size_t from, std::size_t to, traffic_cost cost) {
        tree_.add_from(from, cost);
        tree_.add_from(to, -cost);
        best.reset();
      });

      const task_id last = std::min(task, starts.last);
      // The best start stays so until a cost changes, a new start opens, or it no longer fits.
      if (first > last) {
        best = {unreachable, 0};
      } else if (!best || task <= starts.last || starts.first + best->at < first) {
        best = tree_.least(first - starts.first, last + 1 - starts.first);
      }
      costs_.push_back(std::min(best->value, unreachable));
      starts_.push_back(starts.first + best->at);
    }
    load_.clear(std::min(first, ends.last), ends.last);
  }

  const Problem& problem_;
  shard_load load_;
  cost_tree tree_;
  std::vector<band> bands_;
  std::vector<task_id> previous_;
  cost_list costs_;              // By place in the current band.
  std::vector<task_id> starts_;  // By band, then place: where the shard that ends there starts.
};

}  // namespace detail

/// The strategy that finds the exact optimum for the given order: the fewest shards, then the least
/// traffic. O(E log n) at worst and close to linear in practice; each shard beyond the fewest adds
/// as much again.
struct ordered {
  static constexpr std::string_view key = "ordered";

  // A template only so that nothing is compiled until the strategy is used.
  template <std::same_as<split_problem> Problem>
  proposal operator()(const Problem& problem) const {
    return {detail::shards_between(detail::ordered_search(problem).run().cuts),
            optimality::this_order};
  }
};

}  // namespace fxgraph
