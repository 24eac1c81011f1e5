#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <fxgraph/split/best/bounds.hpp>
#include <fxgraph/split/best/frontier.hpp>
#include <fxgraph/split/best/incumbent.hpp>
#include <fxgraph/split/best/lattice.hpp>

// A shortest path through the lattice of ideals, one task at a time. A label is one way to have
// split an ideal, with the last shard still being filled. Each ideal keeps only the labels that no
// other dominates, and those are few.

namespace fxgraph::detail {

/// Whether a split gains from losing a shard: no count is required, and no later budget is larger.
bool fewer_shards_never_hurt(const auto& problem) {
  return !problem.shards && std::is_sorted(problem.budgets.rbegin(), problem.budgets.rend());
}

enum class empty_shards : std::uint8_t { forbidden, allowed };

/// Finds the fewest shards, then the least traffic; or, if the problem asks to minimise the budget,
/// just the least largest shard.
template <class Problem>
class label_search {
 public:
  struct outcome {
    bool finished = false;
    std::vector<task_id> order{};  ///< Empty if nothing beats the bound.
    std::size_t shards = 0;
    std::int64_t cost = 0;
  };

  /// Requires that every tensor is used, and that the lattice has a barrier at each forced cut.
  label_search(const Problem& problem, const ideal_lattice<Problem>& lattice, empty_shards empty,
               split_score to_beat, work_cap& work)
      : problem_(problem),
        lattice_(lattice),
        touches_(problem),
        may_be_empty_(empty == empty_shards::allowed),
        fewer_is_better_(fewer_shards_never_hurt(problem)),
        most_shards_(problem.shards.value_or(std::min(to_beat.shards, max_count))),
        cost_to_beat_(to_beat.traffic),
        work_(work),
        bit_of_(problem.tensor_count()) {}

  outcome run() {
    std::vector<state> smaller(1);
    std::vector<state> larger;
    start(smaller[0]);
    for (task_id size = 1; size <= problem_.task_count(); ++size) {
      const std::uint32_t first = lattice_.first_of_size(size);
      const std::uint32_t count = lattice_.first_of_size(size + 1) - first;
      if (larger.size() < count) larger.resize(count);
      for (std::uint32_t i = 0; i < count; ++i) {
        if (!reach(first + i, larger[i], smaller, lattice_.first_of_size(size - 1))) return {};
        if (size < problem_.task_count()) cut(larger[i], problem_.section_begin(size) == size);
      }
      std::swap(smaller, larger);
    }
    return finish(smaller[0]);
  }

 private:
  struct label {
    std::int64_t cost = 0;  // Traffic, with one more crossing paid for each open tensor not held.
    byte_count load = 0;    // The weight of the last shard.
    open_set held = 0;      // The open tensors that are in the last shard.
    shard_id shard = 0;
    std::uint32_t trail = no_id;
    task_id task = no_id;  // The last one added, until it is written to the trail.
  };

  struct state {
    frontier<Problem> open;
    std::vector<label> labels;
  };

  void start(state& empty) {
    for (std::size_t id = 0; id < problem_.tensor_count(); ++id) {
      if (problem_.producer[id] != no_id) continue;
      empty.open.untouched_weight += static_cast<byte_count>(problem_.size[id]);
    }
    begin_shard({}, empty.open, empty.labels);
  }

  /// Gathers the labels of an ideal from those one task smaller. False if the search must stop.
  bool reach(std::uint32_t ideal, state& to, const std::vector<state>& smaller,
             std::uint32_t first_smaller) {
    to.labels.clear();
    bool is_known = false;
    for (const auto [source, task] : lattice_.steps_into(ideal)) {
      const state& from = smaller[source - first_smaller];
      if (from.labels.empty()) continue;
      if (!work_.spend((1 + from.open.size()) * (1 + touches_.tensors[task].size()) / 4))
        return false;
      if (!is_known && !to.open.advance(from.open, task, problem_, touches_)) return false;
      is_known = true;
      extend(from, task, to);
    }
    for (label& kept : to.labels) {
      trail_.emplace_back(kept.trail, kept.task);
      kept.trail = static_cast<std::uint32_t>(trail_.size() - 1);
    }
    return work_.spend(1 + 4 * to.labels.size());
  }

  /// Adds `task` to the last shard of each label where it fits.
  void extend(const state& from, task_id task, state& to) {
    const auto renamed = rename_bits(from.open, to.open);
    const open_set touched = to.open.among(touches_.tensors[task]);
    const open_set shared = from.open.among(problem_.weights[task]);
    const byte_count weight = problem_.weight_of(task);
    for (const label& old : from.labels) {
      label next{old.cost, old.load + weight, touched, old.shard, old.trail, task};
      next.load -= static_cast<byte_count>(from.open.size_of(old.held & shared));
      const bool oversized =
          problem_.allow_oversized && old.load == 0 && weight > problem_.budgets.back();
      if (weight > 0 && next.load > problem_.budget_of(next.shard) && !oversized) continue;
      if (problem_.minimise_budget) next.cost = std::max(old.cost, std::int64_t(next.load));
      for (open_set rest = old.held; rest != 0; rest &= rest - 1) {
        next.held |= renamed[from.open.first_of(rest)];
      }
      keep(next, to.open, to.labels);
    }
  }

  /// For each bit of `from`, the bit of the same tensor in `to`, or zero if it has closed.
  auto rename_bits(const frontier<Problem>& from, const frontier<Problem>& to) {
    std::array<open_set, frontier<Problem>::capacity> bits;
    for (std::size_t i = 0; i < from.size(); ++i) bit_of_[from.tensor_at(i)] = 0;
    for (std::size_t i = 0; i < to.size(); ++i) bit_of_[to.tensor_at(i)] = open_set{1} << i;
    for (std::size_t i = 0; i < from.size(); ++i) bits[i] = bit_of_[from.tensor_at(i)];
    return bits;
  }

  /// Adds the labels that end a shard here. Every activation that it holds must be sent on.
  void cut(state& at, bool is_forced) {
    fresh_.clear();
    for (const label& old : at.labels) {
      const std::int64_t cost = old.cost + cost_to_send(old.held, at.open);
      begin_shard({.cost = cost, .shard = old.shard + 1, .trail = old.trail}, at.open, fresh_);
    }
    if (is_forced) at.labels.clear();
    at.labels.insert(at.labels.end(), fresh_.begin(), fresh_.end());
  }

  /// An empty shard is of use only on the way to another budget.
  void begin_shard(label next, const frontier<Problem>& open, std::vector<label>& labels) {
    do {
      keep(next, open, labels);
    } while (may_be_empty_ && ++next.shard < problem_.budgets.size());
  }

  std::int64_t cost_to_send(open_set tensors, const frontier<Problem>& open) const {
    return problem_.minimise_budget ? 0 : open.size_of(tensors & open.activations);
  }

  void keep(const label& next, const frontier<Problem>& open, std::vector<label>& labels) {
    work_.spend(2 + labels.size() / 2);
    for (const label& kept : labels) {
      if (dominates(kept, next, open)) return;
    }
    if (is_hopeless(next, open)) return;
    std::erase_if(labels, [&](const label& kept) { return dominates(next, kept, open); });
    labels.push_back(next);
  }

  /// Whether `a` can follow every step of `b` and end no worse. It may have to load the storages
  /// that only `b` holds, and to send on the activations that only it holds itself.
  bool dominates(const label& a, const label& b, const frontier<Problem>& open) const {
    const bool fewer = fewer_is_better_ && a.shard < b.shard;
    if (a.load > b.load || (!fewer && (a.shard != b.shard || a.cost > b.cost))) return false;
    const auto to_load = static_cast<byte_count>(open.size_of(b.held & ~a.held & open.storages));
    return a.load + to_load <= b.load &&
           (fewer || a.cost + cost_to_send(a.held & ~b.held, open) <= b.cost);
  }

  bool is_hopeless(const label& next, const frontier<Problem>& open) const {
    const byte_count to_load =
        open.untouched_weight + static_cast<byte_count>(open.size_of(open.storages & ~next.held));
    const std::size_t least =
        next.shard + shards_to_hold(problem_, next.shard, next.load + to_load);
    if (least > most_shards_) return true;
    return next.cost >= cost_to_beat_ && (problem_.shards || least == most_shards_);
  }

  outcome finish(const state& full) const {
    outcome best{.finished = true, .shards = SIZE_MAX};
    std::uint32_t trail = no_id;
    for (const label& last : full.labels) {
      const std::size_t shards = problem_.shards.value_or(last.shard + 1);
      if (!may_be_empty_ && shards != last.shard + 1) continue;
      if (std::pair(shards, last.cost) >= std::pair(best.shards, best.cost)) continue;
      best.shards = shards;
      best.cost = last.cost;
      trail = last.trail;
    }
    for (; trail != no_id; trail = trail_[trail].first) best.order.push_back(trail_[trail].second);
    std::ranges::reverse(best.order);
    return best;
  }

  const Problem& problem_;
  const ideal_lattice<Problem>& lattice_;
  touches<Problem> touches_;
  bool may_be_empty_;
  bool fewer_is_better_;
  std::size_t most_shards_;
  std::int64_t cost_to_beat_;
  work_cap& work_;
  std::vector<std::pair<std::uint32_t, task_id>> trail_;  // The entry before, and a task.
  std::vector<open_set> bit_of_;
  std::vector<label> fresh_;
};

}  // namespace fxgraph::detail
