#pragma once

#include <cstddef>
#include <cstdint>

namespace fxgraph {

/// A node's number. Nodes, values and shards are each numbered from zero, without gaps.
using node_id = std::uint32_t;
/// A value's number.
using value_id = std::uint32_t;
/// A shard's number, in running order.
using shard_id = std::uint32_t;

/// The id that stands for "none".
inline constexpr std::uint32_t no_id = UINT32_MAX;

/// The most nodes, values or edges in one graph.
inline constexpr std::size_t max_count = std::size_t{1} << 31;

}  // namespace fxgraph
