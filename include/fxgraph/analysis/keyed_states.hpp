#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace fxgraph {

/// What grouping gives: a result for each key, by rising key.
template <class Key, class Result>
using grouped = std::vector<std::pair<Key, Result>>;

namespace detail {

/// A `State` for each key, found in constant time on average. It stands in for
/// `std::unordered_map`, whose header is slow to compile. Text keys are looked up without a copy.
template <class Key, class State>
class keyed_states {
  using lookup = std::conditional_t<std::is_same_v<Key, std::string>, std::string_view, Key>;

 public:
  /// The state of `key`, which starts as a copy of `fresh`. Valid until the next call.
  State& at(const lookup& key, const State& fresh = {}) {
    // A model lists a module's parts together, so the key is mostly that of the last call.
    if (last_ < rows_.size() && rows_[last_].first == key) return rows_[last_].second;
    if (2 * rows_.size() >= slots_.size()) grow();
    std::size_t& slot = slot_of(key);
    if (slot == 0) {
      rows_.emplace_back(key, fresh);
      slot = rows_.size();
    }
    last_ = slot - 1;
    return rows_[last_].second;
  }

  /// `finish(state)` for each key.
  auto sorted(auto finish) const {
    grouped<Key, std::remove_cvref_t<decltype(finish(rows_[0].second))>> results;
    results.reserve(rows_.size());
    for (const auto& [key, state] : rows_) results.emplace_back(key, finish(state));
    std::sort(results.begin(), results.end(),
              [](const auto& a, const auto& b) { return a.first < b.first; });
    return results;
  }
  grouped<Key, State> sorted() const {
    return sorted([](const State& state) { return state; });
  }

 private:
  std::size_t& slot_of(const lookup& key) {
    // An integer hashes to itself, so sizes, which share their low bits, need stirring.
    std::uint64_t at = std::hash<lookup>()(key) * 0x9E3779B97F4A7C15U >> 32;
    for (;; ++at) {
      std::size_t& slot = slots_[at & (slots_.size() - 1)];
      if (slot == 0 || rows_[slot - 1].first == key) return slot;
    }
  }

  void grow() {
    slots_.assign(std::max<std::size_t>(16, 2 * slots_.size()), 0);
    for (std::size_t row = 0; row < rows_.size(); ++row) slot_of(rows_[row].first) = row + 1;
  }

  std::vector<std::pair<Key, State>> rows_;
  std::vector<std::size_t> slots_;  // One more than an index into `rows_`, or 0 if free.
  std::size_t last_ = 0;
};

}  // namespace detail
}  // namespace fxgraph
