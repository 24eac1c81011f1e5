#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <fxgraph/core/bytes.hpp>

namespace fxgraph {

/// The most weight in a shard unless a budget or a count is given.
inline constexpr byte_count default_budget = 256_MiB;

/// What a split must meet.
struct split_options {
  /// The most weight in the first shard, the second, and so on; the last budget repeats. With none,
  /// it is `default_budget`, or the least that works if `shards` is given.
  std::vector<byte_count> budgets{};

  /// Exactly this many shards, in place of the fewest.
  std::optional<std::size_t> shards{};

  /// Module paths, with `*` and `?`. Each module that matches stays in one shard.
  std::vector<std::string> keep{};

  /// Names of nodes or values, or module paths. A shard ends after each: all that runs up to there
  /// in the graph's own order comes before the cut, and the rest after it.
  std::vector<std::string> cut_after{};

  /// Gives a node that is over the budget a flagged shard of its own, in place of an error.
  bool allow_oversized = false;
};

}  // namespace fxgraph
