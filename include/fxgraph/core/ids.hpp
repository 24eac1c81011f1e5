#pragma once

#include <cstddef>
#include <cstdint>

namespace fxgraph {

/// Nodes, values and shards are numbered from zero, without gaps.
using node_id = std::uint32_t;
using value_id = std::uint32_t;
using shard_id = std::uint32_t;

/// Stands for "none" wherever an id is expected.
inline constexpr std::uint32_t no_id = UINT32_MAX;

/// The most nodes, values or edges in one graph.
inline constexpr std::size_t max_count = std::size_t{1} << 31;

}  // namespace fxgraph
