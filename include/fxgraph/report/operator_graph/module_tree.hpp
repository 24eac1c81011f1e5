#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include <fxgraph/formats/notes.hpp>
#include <fxgraph/report/operator_graph/types.hpp>

namespace fxgraph::detail {

constexpr bool is_in_module(std::string_view path, std::string_view module) {
  if (module == unattributed_name) return path.empty();
  return !module.empty() && path.starts_with(module) &&
         (path.size() == module.size() || path[module.size()] == '.');
}

/// Where each component of a path ends. A dot inside brackets ends none.
inline std::vector<std::size_t> component_ends(std::string_view path) {
  std::vector<std::size_t> ends;
  std::size_t open = 0;
  for (std::size_t at = 0; at < path.size(); ++at) {
    if (path[at] == '(' || path[at] == '[') ++open;
    if ((path[at] == ')' || path[at] == ']') && open > 0) --open;
    if (path[at] == '.' && open == 0 && at > 0) ends.push_back(at);
  }
  ends.push_back(path.size());
  return ends;
}

inline std::size_t add_group(operator_graph& drawn, operator_graph::group added) {
  if (added.parent != operator_graph::none) {
    drawn.groups[added.parent].elements.push_back({true, drawn.groups.size()});
  }
  drawn.groups.push_back(std::move(added));
  return drawn.groups.size() - 1;
}

/// Makes the groups for the modules of one graph, as they are asked for, and keeps their totals.
class module_tree {
 public:
  /// Writers recurse over groups, so a longer path skips from this level to its end.
  static constexpr std::size_t most_levels = 32;

  struct position {
    std::size_t group = 0;
    std::string_view folded{};  ///< The module in that group that hides it, if one does.
  };

  /// A nested graph is already in the module of its `owner`.
  module_tree(operator_graph& drawn, std::size_t forward, const graph& source, const node* owner,
              const operator_graph_options& options)
      : drawn_(&drawn), forward_(forward), owner_(owner), options_(&options) {
    std::unordered_set<std::string_view> seen;
    for (const node& call : source.nodes) {
      if (!seen.insert(call.module).second) continue;
      for (const module_frame& frame : module_stack(call)) types_.emplace(frame.path, frame.type);
    }
    if (owner == nullptr) drawn.groups[forward].summary = describe("");
  }

  module_summary describe(std::string_view path) const {
    const auto known = types_.find(path);
    return {path, known == types_.end() ? std::string_view() : known->second};
  }

  position locate(std::string_view path) {
    const bool is_nested = options_->has_modules || options_->depth > 0 || !options_->focus.empty();
    if (!is_nested || (path.empty() && owner_ != nullptr)) return {forward_};
    const auto [known, is_new] = positions_.try_emplace(path);
    if (is_new) known->second = path.empty() ? position{group_for(path, forward_)} : descend(path);
    return known->second;
  }

  void count_node(std::size_t group) {
    for_each_level(group, [](std::size_t, module_summary& total) { ++total.nodes; });
  }

  void count_weight(std::size_t group, value_id storage, std::optional<byte_count> bytes) {
    for_each_level(group, [&](std::size_t level, module_summary& total) {
      if (counted_.emplace(level, storage).second) total.weight.add(bytes);
    });
  }

 private:
  position descend(std::string_view path) {
    const std::string_view focus = options_->focus;
    const bool may_fold = focus.empty() || is_in_module(path, focus);
    const std::size_t above = may_fold ? focus.size() : 0;
    const std::size_t shared =
        owner_ != nullptr && is_in_module(path, owner_->module) ? owner_->module.size() : 0;
    std::size_t group = forward_;
    std::size_t level = 0;
    for (const std::size_t end : component_ends(path)) {
      if (end > above) ++level;
      if (end < above || end <= shared) continue;
      if (may_fold && level > 0 && level == options_->depth) return {group, path.substr(0, end)};
      if (level < most_levels || end == path.size()) group = group_for(path.substr(0, end), group);
    }
    return {group};
  }

  std::size_t group_for(std::string_view path, std::size_t parent) {
    using enum operator_graph::group_kind;
    const auto [known, is_new] = groups_.try_emplace(path);
    if (!is_new) return known->second;
    return known->second =
               add_group(*drawn_, {.name = std::string(path.empty() ? unattributed_name : path),
                                   .kind = path.empty() ? unattributed : module,
                                   .parent = parent,
                                   .summary = path.empty() ? module_summary{} : describe(path)});
  }

  void for_each_level(std::size_t group, auto visit) {
    for (;; group = drawn_->groups[group].parent) {
      visit(group, drawn_->groups[group].summary);
      if (group == forward_) return;
    }
  }

  operator_graph* drawn_;
  std::size_t forward_;
  const node* owner_;
  const operator_graph_options* options_;
  std::unordered_map<std::string_view, std::string_view> types_;
  std::unordered_map<std::string_view, position> positions_;
  std::unordered_map<std::string_view, std::size_t> groups_;
  std::set<std::pair<std::size_t, value_id>> counted_;
};

}  // namespace fxgraph::detail
