#pragma once

#include <concepts>
#include <cstdint>
#include <vector>

#include <fxgraph/core/adjacency.hpp>
#include <fxgraph/core/disjoint_sets.hpp>

namespace fxgraph::detail {

/// Joins the members of each strongly connected component (Kosaraju, without recursion). O(E).
void join_cycles(const std::same_as<adjacency> auto& edges, disjoint_sets& sets) {
  std::vector<std::uint32_t> finished;
  std::vector<bool> pending(edges.size());  // Seen by the first search, but not yet by the second.
  struct visit {
    std::uint32_t vertex, next_edge;
  };
  std::vector<visit> path;
  const auto enter = [&](std::uint32_t vertex) {
    if (!pending[vertex]) path.push_back({vertex, 0});
    pending[vertex] = true;
  };
  for (std::uint32_t root = 0; root < edges.size(); ++root) {
    for (enter(root); !path.empty();) {
      auto& [vertex, next] = path.back();
      if (next < edges[vertex].size()) {
        enter(edges[vertex][next++]);
      } else {
        finished.push_back(vertex);
        path.pop_back();
      }
    }
  }

  // Against the edges, the vertex that finished last can reach only its own component.
  const adjacency reversed = edges.transposed(edges.size());
  std::vector<std::uint32_t> stack;
  for (; !finished.empty(); finished.pop_back()) {
    for (stack.push_back(finished.back()); !stack.empty();) {
      const std::uint32_t vertex = stack.back();
      stack.pop_back();
      if (!pending[vertex]) continue;
      pending[vertex] = false;
      sets.join(vertex, finished.back());
      for (const auto next : reversed[vertex]) stack.push_back(next);
    }
  }
}

}  // namespace fxgraph::detail
