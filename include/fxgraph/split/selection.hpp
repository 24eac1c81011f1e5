#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/core/graph_view.hpp>
#include <fxgraph/core/names.hpp>

// Finds the nodes that a name in `split_options` stands for.

namespace fxgraph::detail {

/// One module or node that a pattern matched. Its nodes are given by their places in the order.
struct selection {
  std::string name;
  std::vector<node_id> places;
};

/// Gathers places under their names. The name is mostly the same as the last time.
class selection_list {
 public:
  void add(std::string_view name, node_id place) {
    if (runs_.empty() || runs_.back().name != name) runs_.push_back({std::string(name), {}});
    runs_.back().places.push_back(place);
  }

  template <class Selections = std::vector<selection>>
  Selections merged() {
    Selections runs = std::move(runs_);
    std::sort(runs.begin(), runs.end(), [](const auto& a, const auto& b) {
      return a.name != b.name ? a.name < b.name : a.places[0] < b.places[0];
    });
    Selections result;
    for (auto& run : runs) {
      if (result.empty() || result.back().name != run.name) result.push_back({run.name, {}});
      result.back().places.insert(result.back().places.end(), run.places.begin(), run.places.end());
    }
    return result;
  }

 private:
  std::vector<selection> runs_;
};

enum class selectable : bool { modules, any_name };

template <class G>
[[noreturn]] void refuse_pattern(graph_view<G> graph, std::string_view pattern, selectable what) {
  name_suggester nearest(pattern);
  std::string previous;
  for (const auto node : graph.nodes()) {
    if (what == selectable::any_name) {
      nearest.consider(node.name());
      for (const auto value : node.outputs()) nearest.consider(value.name());
    }
    if (node.module() == previous) continue;
    previous = node.module();
    nearest.consider_modules(previous);
  }
  throw input_error("no ",
                    what == selectable::modules ? "module" : "module, node or result of a node",
                    " matches '", pattern, "'", nearest.hint());
}

/// The modules that `pattern` matches; failing that, if allowed, the nodes that it matches by their
/// own name or a result's. Throws `input_error` with the nearest name if there is none.
template <class G>
std::vector<selection> select(graph_view<G> graph, const std::vector<node_id>& order,
                              std::string_view pattern, selectable what) {
  selection_list modules;
  selection_list nodes;
  for (node_id place = 0; place < order.size(); ++place) {
    const auto node = graph.node(order[place]);
    const auto& path = node.module();
    if (const auto found = enclosing_module(pattern, path)) modules.add(*found, place);
    if (what == selectable::modules) continue;
    const auto consider = [&](std::string_view name) {
      if (!name.empty() && matches_wildcards(pattern, name)) nodes.add(name, place);
    };
    consider(node.name());
    for (const auto value : node.outputs()) consider(value.name());
  }
  auto found = modules.merged();
  if (found.empty()) found = nodes.merged();
  if (found.empty()) refuse_pattern(graph, pattern, what);
  return found;
}

}  // namespace fxgraph::detail
