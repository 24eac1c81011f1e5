#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/formats/notes.hpp>
#include <fxgraph/report/operator_graph/labels.hpp>

namespace fxgraph {
namespace detail {

class explorer_writer {
  using group_kind = operator_graph::group_kind;
  using vertex_kind = operator_graph::vertex_kind;

 public:
  explorer_writer(const operator_graph& drawn, bool has_stack_traces)
      : drawn_(&drawn), has_stack_traces_(has_stack_traces), graphs_(graphs_around(drawn)) {
    std::set<std::string> ids;
    for (const operator_graph::group& item : drawn.groups) {
      std::string name = item.kind == group_kind::graph ? graph_id(item) : namespace_of(item);
      if (item.kind == group_kind::graph && !ids.insert(name).second) {
        name += concat("#", names_.size());
      }
      names_.push_back(std::move(name));
    }
  }

  std::string write(std::string_view label) const {
    std::vector<parts> by_graph(names_.size());
    for (const operator_graph::vertex& item : drawn_->vertices) {
      if (is_literal_argument(item)) continue;
      parts& into = by_graph[graphs_[item.place]];
      into.nodes.append(into.nodes.empty() ? "\n" : ",\n").append(json_line(node_json(item)));
      for (const operator_graph::edge& link : item.inputs) {
        if (!link.crosses) continue;
        into.crossings.push_back({{"sourceNodeId", drawn_->vertices[link.source].name},
                                  {"targetNodeId", item.name},
                                  {"label", format_size(drawn_->carried_by(link)->bytes)}});
      }
    }
    for (std::size_t i = 0; i < names_.size(); ++i) {
      const operator_graph::group& item = drawn_->groups[i];
      if (item.kind != group_kind::forward && !is_layer(item)) continue;
      by_graph[graphs_[i]].layers.emplace_back(names_[i], summary_fields(item.summary));
    }

    std::string text = concat(R"({"label":)", json_line(label), R"(,"graphs":[)");
    for (std::size_t i = 0; i < names_.size(); ++i) {
      if (graphs_[i] != i) continue;
      const parts& from = by_graph[i];
      text += concat(i == 0 ? "\n" : ",\n", R"({"id":)", json_line(names_[i]),
                     R"(,"groupNodeAttributes":)", json_line(from.layers));
      if (i == 0) text += R"(,"groupNodeConfigs":)" + json_line(layer_colours());
      if (!from.crossings.empty()) text += R"(,"tasksData":)" + json_line(overlay(from.crossings));
      text.append(R"(,"nodes":[)").append(from.nodes).append("]}");
    }
    text += "]}\n";
    return text;
  }

 private:
  struct parts {
    std::string nodes{};
    json::object_t layers{};
    json::array_t crossings{};
  };

  /// The viewer starts with its layers closed, so what is in no module stays outside them.
  static bool is_layer(const operator_graph::group& item) {
    return item.kind == group_kind::module;
  }

  /// The colours of the layers that run in one shard, each with a pattern for their namespaces.
  json layer_colours() const {
    std::vector<std::set<shard_id>> shards(names_.size());
    for (const operator_graph::vertex& item : drawn_->vertices) {
      if (item.kind == vertex_kind::weight) continue;
      shards[item.place].insert(item.shards.begin(), item.shards.end());
    }
    std::map<std::string_view, std::string> patterns;
    for (std::size_t i = names_.size() - 1; i > 0; --i) {
      const operator_graph::group& item = drawn_->groups[i];
      shards[item.parent].insert(shards[i].begin(), shards[i].end());
      if (!is_layer(item) || shards[i].size() != 1 || graphs_[i] != 0) continue;
      std::string& pattern = patterns[shard_colour({*shards[i].begin()})];
      pattern += pattern.empty() ? "^(" : "|";
      for (const char c : names_[i]) {
        constexpr std::string_view special = R"(\^$.|?*+()[]{})";
        pattern.append(special.contains(c) ? "\\" : "") += c;
      }
    }
    json configs = json::array();
    for (const auto& [colour, pattern] : patterns) {
      configs.push_back({{"namespaceRegex", pattern + ")$"}, {"backgroundColor", colour}});
    }
    return configs;
  }

  std::string graph_id(const operator_graph::group& item) const {
    if (item.owner == operator_graph::none) return item.name;
    return concat(drawn_->vertices[item.owner].name, "/", item.name);
  }

  /// Slashes part the levels, unless a backslash comes first.
  std::string namespace_of(const operator_graph::group& item) const {
    if (!is_layer(item)) return "";
    const operator_graph::group& outer = drawn_->groups[item.parent];
    std::string path = is_layer(outer) ? names_[item.parent] + "/" : "";
    for (const char c : item.name.substr(is_layer(outer) ? outer.name.size() + 1 : 0)) {
      path.append(c == '/' ? "\\" : "") += c;
    }
    return item.name.ends_with('\\') || item.name.ends_with('.') ? path + " " : path;
  }

  static json summary_fields(const module_summary& summary) {
    json fields{{"weight", format_total(summary.weight)}, {"nodes", format_count(summary.nodes)}};
    if (!summary.type.empty()) fields["type"] = summary.type;
    return fields;
  }

  static json overlay(const json::array_t& edges) {
    const json marked{{"name", "Between shards"}, {"edgeColor", crossing_colour}, {"edges", edges}};
    const json data{
        {"name", "Crossings"}, {"type", "edge_overlays"}, {"overlays", json::array({marked})}};
    return {{"edgeOverlaysDataListLeftPane", json::array({data})}};
  }

  static void add_attribute(json& list, std::string_view key, std::string_view text) {
    if (!text.empty()) list.push_back({{"key", key}, {"value", text}});
  }

  json attributes_of(const operator_graph::vertex& item) const {
    json list = json::array();
    add_attribute(list, "kind", name_of(item.kind));
    add_attribute(list, "val", item.literal);
    add_attribute(list, "shard", shards_label(item));
    if (item.kind == vertex_kind::module) {
      add_attribute(list, "type", item.summary.type);
      add_attribute(list, "holds", totals_label(item.summary));
    }
    for (const operator_graph::edge& link : item.inputs) {
      if (!link.crosses) continue;
      const value& tensor = *drawn_->carried_by(link);
      add_attribute(list, "receives " + tensor.name, format_size(tensor.bytes));
    }
    if (item.call == nullptr) return list;
    for (const attribute& given : item.call->attributes) {
      add_attribute(list, given.name, given.text);
    }
    if (const attribute* handle = find_note(*item.call, note::debug_handle)) {
      add_attribute(list, handle->name, handle->text);
    }
    if (has_stack_traces_) add_attribute(list, "stack_trace", stack_trace(*item.call));
    return list;
  }

  static json results_of(const operator_graph::vertex& item) {
    json list = json::array();
    for (const value* result : item.results) {
      json about = json::array();
      add_attribute(about, "tensor_name", result->name);
      add_attribute(about, "tensor_shape", type_label(*result));
      add_attribute(about, "size", format_size(result->bytes));
      list.push_back({{"id", std::to_string(list.size())}, {"attrs", std::move(about)}});
    }
    return list;
  }

  json node_json(const operator_graph::vertex& item) const {
    json edges = json::array();
    json arguments = json::array();
    for (const operator_graph::edge& link : item.inputs) {
      if (drawn_->carried_by(link) == nullptr) continue;
      const std::string port = std::to_string(edges.size());
      edges.push_back({{"sourceNodeId", drawn_->vertices[link.source].name},
                       {"sourceNodeOutputId", std::to_string(link.result)},
                       {"targetNodeInputId", port}});
      json about = json::array();
      add_attribute(about, "__tensor_tag", link.argument);
      arguments.push_back({{"id", port}, {"attrs", std::move(about)}});
    }
    json fields{
        {"id", item.name},
        {"label", item.call != nullptr && !item.call->op.empty() ? item.call->op : item.name},
        {"namespace", names_[item.place]},
        {"subgraphIds", json_list(item.bodies, [this](std::size_t body) { return names_[body]; })},
        {"attrs", attributes_of(item)},
        {"incomingEdges", std::move(edges)},
        {"inputsMetadata", std::move(arguments)},
        {"outputsMetadata", results_of(item)}};
    if (!item.shards.empty()) fields["style"]["backgroundColor"] = shard_colour(item.shards);
    return fields;
  }

  const operator_graph* drawn_;
  bool has_stack_traces_;
  std::vector<std::size_t> graphs_;
  std::vector<std::string> names_;  // By group: a graph's id, or a module's namespace.
};

}  // namespace detail

/// A graph collection for Model Explorer. Modules are its layers, nested graphs its subgraphs,
/// literal arguments attributes, and crossings an edge overlay.
inline std::string operator_graph_model_explorer(const operator_graph& drawn,
                                                 std::string_view label,
                                                 bool has_stack_traces = true) {
  return detail::explorer_writer(drawn, has_stack_traces).write(label);
}

}  // namespace fxgraph
