#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <fxgraph/analysis/total_weight.hpp>
#include <fxgraph/core/graph.hpp>
#include <fxgraph/split/partition.hpp>

namespace fxgraph {

/// What a module holds, with all the modules in it.
struct module_summary {
  std::string_view path{};
  std::string_view type{};  ///< Empty if the file does not say.
  byte_total weight{};      ///< Each storage once.
  std::size_t nodes = 0;    ///< Without those in nested graphs.
};

/// A graph as people look at it: vertices in a tree of groups. It views the `graph` that it was
/// made from, which must outlive it.
struct operator_graph {
  static constexpr std::size_t none = SIZE_MAX;

  /// A `graph` is the whole, or a branch, loop or delegate in it. It holds the next three.
  enum class group_kind : std::uint8_t { graph, inputs, forward, outputs, module, unattributed };
  /// A `module` is one that was folded.
  enum class vertex_kind : std::uint8_t { input, weight, constant, operation, module, output };

  struct element {
    bool is_group = false;
    std::size_t index = 0;  ///< In `groups` or in `vertices`.
  };

  struct group {
    std::string name{};  ///< For a module, its path.
    group_kind kind = group_kind::graph;
    std::size_t parent = none;
    std::size_t owner = none;  ///< The vertex that runs a nested graph.
    module_summary summary{};  ///< Of a module, or of `forward`.
    std::vector<element> elements{};
  };

  struct edge {
    std::size_t source = none;
    std::size_t result = 0;       ///< Which of the source's; a constant has none.
    std::string_view argument{};  ///< Empty if the file does not name it.
    bool crosses = false;         ///< From one shard to another.
  };

  struct vertex {
    std::string name{};  ///< No other vertex has it: a repeated one gets "#2", "#3" and so on.
    vertex_kind kind = vertex_kind::operation;
    /// The group to draw it in. A weight is an element of `inputs`, but drawn in its module.
    std::size_t place = none;
    const node* call = nullptr;  ///< Of an operation.
    std::string_view literal{};  ///< Of a constant, or of an input that the export fixed.
    module_summary summary{};    ///< Of a folded module; of others, only the path.
    std::vector<const value*> results{};
    std::vector<edge> inputs{};
    std::vector<shard_id> shards{};     ///< Those that run or store it, rising.
    std::vector<std::size_t> bodies{};  ///< The graphs that it runs, in `groups`.
  };

  std::vector<group> groups{};  ///< The first is the whole, and a parent is before its children.
  std::vector<vertex> vertices{};

  /// What travels along an edge; null if it comes from a literal argument.
  const value* carried_by(const edge& link) const {
    const auto& results = vertices[link.source].results;
    return results.empty() ? nullptr : results[link.result];
  }
};

/// What `make_operator_graph` nests, folds, keeps and marks.
struct operator_graph_options {
  bool has_modules = false;  ///< Nests the modules. `depth` and `focus` imply it.
  /// Folds each module this far below the top, or below `focus`, into one vertex for each shard
  /// that it is in. Zero folds none.
  std::size_t depth = 0;
  /// Keeps only this module. What it reads from outside becomes an input, and what is read from it
  /// an output.
  std::string focus{};
  const partition* parts = nullptr;  ///< A split of the graph, to mark its shards and crossings.
};

/// The name of the group, and the `focus`, for what belongs to no module.
inline constexpr std::string_view unattributed_name = "(no module)";

}  // namespace fxgraph
