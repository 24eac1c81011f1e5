#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include <fxgraph/split/partition.hpp>

// The results of `device_cuts`. They need no Boost header, so neither does what prints them.

namespace fxgraph {

/// What a cut between a device and a server costs.
struct cut_point {
  byte_count device_bytes = 0;    ///< The weight on the device.
  byte_count sent_bytes = 0;      ///< The known bytes that it sends on each run.
  std::size_t unknown_sizes = 0;  ///< Above zero, `sent_bytes` is only a lower bound.

  bool operator==(const cut_point&) const = default;
};

/// One cut, ready to be planned and written.
struct device_cut {
  cut_point point{};
  byte_count server_bytes = 0;
  std::vector<value_id> sent{};  ///< Rising: activations, and the graph's inputs and outputs.
  partition parts{};             ///< Verified. A side with nothing to do has no shard.
  std::optional<shard_id> device{};
  std::optional<shard_id> server{};
};

}  // namespace fxgraph
