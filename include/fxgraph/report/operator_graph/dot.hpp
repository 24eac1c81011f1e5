#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <fxgraph/report/operator_graph/labels.hpp>

namespace fxgraph {
namespace detail {

/// A quoted label of those `lines` that are not empty. Graphviz reads escapes and entities in it.
inline std::string dot_label(const std::vector<std::string>& lines) {
  constexpr std::size_t most_letters = 100;
  constexpr std::size_t most_lines = 12;  // Graphviz refuses a string of over 16 KiB.
  std::string label;
  std::size_t count = 0;
  for (const std::string& line : lines) {
    if (line.empty()) continue;
    if (count++ > 0) label += "\\n";
    if (count > most_lines) return concat("\"", label, "…\"");
    for (const char c : shortened(legible(line), most_letters, "…")) {
      if (c == '"' || c == '\\') label += '\\';
      label += c;
      if (c == '&') label += "amp;";
    }
  }
  return concat("\"", label, "\"");
}

class dot_writer {
  using group_kind = operator_graph::group_kind;
  using vertex_kind = operator_graph::vertex_kind;

 public:
  explicit dot_writer(const operator_graph& drawn) : drawn_(&drawn), placed_(drawn.groups.size()) {
    for (std::size_t id = 0; id < drawn.vertices.size(); ++id) {
      if (!is_literal_argument(drawn.vertices[id])) placed_[drawn.vertices[id].place].push_back(id);
    }
  }

  std::string write() {
    text_ = R"(digraph model {
graph [fontname=Helvetica, fontsize=11, compound=true, newrank=true, ranksep=0.3, labeljust=l];
node [fontname=Helvetica, fontsize=10, style=filled, color="#555555", height=0.3];
edge [fontname=Helvetica, fontsize=9, color="#777777", arrowsize=0.7];
)";
    write_group(0);
    for (std::size_t id = 0; id < drawn_->vertices.size(); ++id) write_edges(id);
    write_ties();
    text_ += "}\n";
    return std::move(text_);
  }

 private:
  void write_group(std::size_t index) {
    const operator_graph::group& item = drawn_->groups[index];
    const bool is_body = item.owner != operator_graph::none;
    const bool is_cluster =
        is_body || item.kind == group_kind::module || item.kind == group_kind::unattributed;
    if (is_cluster) {
      const auto label = dot_label(
          {title(item.name, item.summary),
           is_body ? "of " + drawn_->vertices[item.owner].name : totals_label(item.summary)});
      text_ +=
          concat("subgraph cluster_", index, " {\nlabel=", label, "; color=\"#999999\"; style=",
                 item.kind == group_kind::module ? "rounded" : "dashed", ";\n");
    }
    for (const std::size_t id : placed_[index]) write_vertex(id);
    for (const operator_graph::element& member : item.elements) {
      if (member.is_group) write_group(member.index);
    }
    if (is_cluster) text_ += "}\n";
  }

  static std::string title(std::string_view name, const module_summary& summary) {
    return concat(name, summary.type.empty() ? "" : ": ", class_label(summary.type));
  }

  void write_vertex(std::size_t id) {
    const operator_graph::vertex& item = drawn_->vertices[id];
    std::vector<std::string> lines{item.name, std::string(item.literal)};
    std::string_view shape = "ellipse";
    if (item.kind == vertex_kind::module) {
      lines = {title(item.summary.path, item.summary), totals_label(item.summary)};
      shape = "box, penwidth=2";
    } else if (item.kind == vertex_kind::weight) {
      lines.push_back(type_label(*item.results[0]));
      lines.push_back(format_size(item.results[0]->bytes));
      shape = "note, fontsize=8";
    } else if (item.call != nullptr) {
      lines.push_back(item.call->op);
      for (const operator_graph::edge& link : item.inputs) {
        if (drawn_->carried_by(link) != nullptr) continue;
        lines.push_back(concat(link.argument, "=", drawn_->vertices[link.source].literal));
      }
      shape = R"(box, style="filled,rounded")";
    }
    if (!item.shards.empty()) {
      lines.insert(item.call != nullptr ? lines.begin() + 3 : lines.end(),
                   "shard " + shards_label(item));
    }
    text_ += concat("n", id, " [label=", dot_label(lines), ", shape=", shape, ", fillcolor=\"",
                    shard_colour(item.shards), "\"];\n");
  }

  void write_edges(std::size_t id) {
    const operator_graph::vertex& item = drawn_->vertices[id];
    for (const operator_graph::edge& link : item.inputs) {
      const value* carried = drawn_->carried_by(link);
      if (carried == nullptr) continue;
      text_ += concat("n", link.source, " -> n", id);
      const std::string sizes = carried->shape ? " " + format_shape(*carried->shape) : "";
      if (link.crosses) {
        text_ +=
            concat(" [label=", dot_label({" " + format_size(carried->bytes), sizes}), ", color=\"",
                   crossing_colour, "\", fontcolor=\"", crossing_colour, "\", penwidth=2.5]");
      } else if (!sizes.empty() && carried->kind != value_kind::weight) {
        text_ += concat(" [label=", dot_label({sizes}), "]");
      }
      text_ += ";\n";
    }
    for (const std::size_t body : item.bodies) {
      const std::size_t entry = first_vertex(body);
      if (entry == operator_graph::none) continue;
      text_ +=
          concat("n", id, " -> n", entry, " [style=dashed, minlen=2, lhead=cluster_", body, "];\n");
      // An input that nothing reads would float to the top of the picture.
      for (const std::size_t input : placed_[drawn_->groups[body].elements[0].index]) {
        if (input != entry) text_ += concat("n", id, " -> n", input, " [style=invis, minlen=2];\n");
      }
    }
  }

  /// An exporter reads a tied weight under one name only, so the others would float alone.
  void write_ties() {
    const auto& vertices = drawn_->vertices;
    std::vector<bool> is_read(vertices.size());
    for (const operator_graph::vertex& item : vertices) {
      for (const operator_graph::edge& link : item.inputs) is_read[link.source] = true;
    }
    const std::vector<std::size_t> graphs = graphs_around(*drawn_);
    // By graph, storage and offset.
    std::map<std::tuple<std::size_t, std::size_t, byte_count>, std::vector<std::size_t>> names;
    for (std::size_t id = 0; id < vertices.size(); ++id) {
      if (vertices[id].kind != vertex_kind::weight) continue;
      if (const auto& storage = vertices[id].results[0]->storage) {
        names[{graphs[vertices[id].place], storage->id, storage->offset}].push_back(id);
      }
    }
    for (const auto& [start, ids] : names) {
      const auto read =
          std::ranges::find_if(ids, [&](std::size_t id) -> bool { return is_read[id]; });
      if (read == ids.end()) continue;
      for (const std::size_t id : ids) {
        if (is_read[id]) continue;
        text_ +=
            concat("n", id, " -> n", *read, R"( [style=dotted, dir=none, label=" tied"];)", "\n");
      }
    }
  }

  std::size_t first_vertex(std::size_t group) const {
    if (!placed_[group].empty()) return placed_[group].front();
    for (const operator_graph::element& member : drawn_->groups[group].elements) {
      const std::size_t found = member.is_group ? first_vertex(member.index) : operator_graph::none;
      if (found != operator_graph::none) return found;
    }
    return operator_graph::none;
  }

  const operator_graph* drawn_;
  std::vector<std::vector<std::size_t>> placed_;  // The vertices to draw in each group.
  std::string text_;
};

}  // namespace detail

/// An operator graph as DOT, for Graphviz. Modules and nested graphs are clusters, literal
/// arguments are lines of their operator's label, a dotted line joins a weight's unread name to the
/// one that is read, and vertex `i` has the id `n<i>`.
inline std::string operator_graph_dot(const operator_graph& drawn) {
  return detail::dot_writer(drawn).write();
}

}  // namespace fxgraph
