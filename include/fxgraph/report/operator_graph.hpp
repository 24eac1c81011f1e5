#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include <fxgraph/core/names.hpp>
#include <fxgraph/report/operator_graph/builder.hpp>

namespace fxgraph {
namespace detail {

/// Calls `visit` with the module of each weight, and of each node at any depth.
void for_each_module(const graph& source, const auto& visit) {
  for (const value& given : source.values) {
    if (given.kind == value_kind::weight) visit(given.module);
  }
  for (std::vector<const graph*> left{&source}; !left.empty();) {
    const graph& next = *left.back();
    left.pop_back();
    for (const node& call : next.nodes) {
      visit(call.module);
      for (const graph& body : call.bodies) left.push_back(&body);
    }
  }
}

inline void check_focus(const graph& source, std::string_view focus) {
  bool is_found = false;
  for_each_module(source, [&](std::string_view path) { is_found |= is_in_module(path, focus); });
  if (is_found) return;
  name_suggester nearest(focus);
  std::unordered_set<std::string_view> seen;
  for_each_module(source, [&](std::string_view path) {
    const std::vector<std::size_t> ends = component_ends(path);
    for (std::size_t i = 0; i < std::min(ends.size(), module_tree::most_levels); ++i) {
      if (seen.insert(path.substr(0, ends[i])).second) nearest.consider(path.substr(0, ends[i]));
    }
  });
  throw input_error("no module '", focus, "'", nearest.hint());
}

/// Numbers the constants. Then the first holder of each name keeps it, constants last.
inline void make_names_unique(std::vector<operator_graph::vertex>& vertices) {
  std::unordered_map<std::string_view, std::size_t> holders(vertices.size());
  std::vector<std::string*> repeated;
  std::size_t constants = 0;
  for (const bool is_constant : {false, true}) {
    for (operator_graph::vertex& each : vertices) {
      if (is_constant != (each.kind == operator_graph::vertex_kind::constant)) continue;
      if (is_constant) each.name += concat("_", constants++);
      if (!holders.emplace(each.name, 1).second) repeated.push_back(&each.name);
    }
  }
  for (std::string* name : repeated) {
    std::size_t& count = holders.at(*name);
    std::string numbered = *name;
    while (holders.contains(numbered)) numbered = concat(*name, "#", ++count);
    *name = numbered;
    holders.emplace(*name, 1);
  }
}

}  // namespace detail

/// The operator graph of `source`, which must outlive it. Throws `input_error` if `options.focus`
/// names no module. O(n log n) in the nodes, values and edges.
inline operator_graph make_operator_graph(const graph& source,
                                          const operator_graph_options& options = {}) {
  if (!options.focus.empty()) detail::check_focus(source, options.focus);
  operator_graph drawn;
  std::vector<detail::pending_graph> pending{
      {&source, detail::add_group(drawn, {"base"}), options.focus}};
  for (std::size_t next = 0; next < pending.size(); ++next) {
    detail::operator_graph_builder(drawn, pending[next], options, pending).build();
  }
  detail::make_names_unique(drawn.vertices);
  return drawn;
}

/// The overload that refuses a temporary graph, which the result would view.
operator_graph make_operator_graph(graph&&, const operator_graph_options& = {}) = delete;

}  // namespace fxgraph
