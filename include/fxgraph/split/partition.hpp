#pragma once

#include <cstddef>
#include <vector>

#include <fxgraph/core/bytes.hpp>
#include <fxgraph/split/strategy.hpp>

namespace fxgraph {

/// A part of a graph that can run alone.
struct shard {
  std::vector<node_id> nodes{};     ///< In running order. A pure node may be in several shards.
  std::vector<value_id> weights{};  ///< What it must store.
  std::vector<value_id> inputs{};   ///< Graph inputs, and outputs of earlier shards.
  std::vector<value_id> outputs{};  ///< What later shards read, and what the graph returns.
  byte_count weight_bytes = 0;      ///< Each storage once.
  byte_count budget = 0;
  byte_count traffic_bytes = 0;       ///< The known bytes that it takes from earlier shards.
  std::size_t unknown_crossings = 0;  ///< Tensors of unknown size that it takes from them.
  bool oversized = false;             ///< Over its budget, by `split_options::allow_oversized`.
};

/// The result of `split`. It is also a range of its shards.
struct partition {
  std::vector<shard> shards{};
  byte_count traffic_bytes = 0;
  std::size_t unknown_crossings = 0;  ///< Above zero, `traffic_bytes` is only a lower bound.
  byte_count duplicated_bytes = 0;    ///< Weight stored again because several shards use it.
  optimality optimal = optimality::unproven;
  std::size_t least_shards = 0;  ///< No split under these budgets, in any order, has fewer.

  std::size_t size() const { return shards.size(); }
  bool empty() const { return shards.empty(); }
  auto begin() const { return shards.begin(); }
  auto end() const { return shards.end(); }
  const shard& operator[](std::size_t index) const { return shards[index]; }
};

}  // namespace fxgraph
