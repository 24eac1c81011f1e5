#pragma once

#include <cstddef>
#include <iterator>
#include <map>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/core/bytes.hpp>
#include <fxgraph/core/deferred.hpp>
#include <fxgraph/plan/plan.hpp>

namespace fxgraph::detail {

/// Chooses the shards that stay loaded while a checked plan runs over and over.
///
/// A plan is a cycle, so the shard used least recently is the one needed soonest, and evicting it
/// would reload every shard in every run. The future is known, so this follows Belady's rule: evict
/// the shard whose next call is furthest off.
template <class Owner>
class residency {
 public:
  residency(const plan& steps, byte_count budget)
      : budget_(budget), first_call_(steps.shards.size()), gap_(steps.actions.size()) {
    std::map<deferred<Owner, std::string_view>, std::size_t> index_of;
    for (const plan_shard& part : steps.shards) {
      index_of.emplace(part.model, weight_.size());
      weight_.push_back(part.weight_bytes);
    }
    for (const action& step : steps.actions) shard_of_.push_back(index_of.at(step.model));
    // Backward over two runs, so that a shard's last call sees its first in the following run.
    const std::size_t count = shard_of_.size();
    for (std::size_t time = 2 * count; time-- > 0;) {
      std::size_t& following = first_call_[shard_of_[time % count]];
      if (time < count) gap_[time] = following - time;
      following = time;
    }
  }

  std::size_t shard_of(std::size_t action) const { return shard_of_[action]; }

  /// Before an action: the shards to unload, so that its own fits beside the rest.
  std::vector<std::size_t> make_room(std::size_t action) {
    const std::size_t wanted = shard_of_[action];
    if (idle_.erase({now_, wanted}) > 0) idle_bytes_ -= weight_[wanted];
    const auto is_over = [&](byte_count more) {
      return budget_ == 0 || idle_bytes_ + weight_[wanted] + more > budget_;
    };
    std::vector<entry> victims;
    while (!idle_.empty() && is_over(0)) {
      victims.push_back(idle_.extract(std::prev(idle_.end())).value());
      idle_bytes_ -= weight_[victims.back().second];
    }
    // A large victim may have made room for the small ones that were taken before it.
    std::vector<std::size_t> unload;
    for (auto i = victims.size(); i-- > 0;) {
      if (is_over(weight_[victims[i].second])) {
        unload.push_back(victims[i].second);
      } else {
        keep(victims[i]);
      }
    }
    return unload;
  }

  /// After an action has run: whether its shard stays. One that is over the budget stays only for
  /// the very next action of this run.
  bool keeps(std::size_t action) {
    const std::size_t used = shard_of_[action];
    const std::size_t next_call = now_++ + gap_[action];
    const bool is_called_next = gap_[action] == 1 && action + 1 < gap_.size();
    if (!is_called_next && (budget_ == 0 || weight_[used] > budget_)) return false;
    keep({next_call, used});
    return true;
  }

  /// Goes back to the first action.
  void rewind() {
    now_ = idle_bytes_ = 0;
    for (const entry& idle : std::exchange(idle_, {}))
      keep({first_call_[idle.second], idle.second});
  }

 private:
  using entry = std::pair<std::size_t, std::size_t>;  // The time of the next call, and the shard.

  void keep(entry idle) {
    idle_.insert(idle);
    idle_bytes_ += weight_[idle.second];
  }

  byte_count budget_;
  std::vector<byte_count> weight_;       // By shard.
  std::vector<std::size_t> first_call_;  // By shard.
  std::vector<std::size_t> shard_of_;    // By action.
  std::vector<std::size_t> gap_;         // By action: how many actions until its shard's next call.
  std::set<deferred<Owner, entry>> idle_;
  byte_count idle_bytes_ = 0;
  std::size_t now_ = 0;
};

}  // namespace fxgraph::detail
