#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include <fxgraph/config/json.hpp>
#include <fxgraph/report/operator_graph/types.hpp>
#include <fxgraph/report/table.hpp>

// The words and colours that the writers of an operator graph share.

namespace fxgraph {

/// The name of a kind of vertex, as the JSON has it.
constexpr std::string_view name_of(operator_graph::vertex_kind kind) {
  constexpr std::array names{"input", "weight", "constant", "operator", "module", "output"};
  return names[static_cast<std::size_t>(kind)];
}

/// The name of a kind of group, as the JSON has it.
constexpr std::string_view name_of(operator_graph::group_kind kind) {
  constexpr std::array names{"graph", "inputs", "forward", "outputs", "module", "unattributed"};
  return names[static_cast<std::size_t>(kind)];
}

namespace detail {

inline std::string json_line(const json& item) {
  return item.dump(-1, ' ', true, json::error_handler_t::replace);
}

/// `printable` text that XML can hold, too: what is not a letter of UTF-8 becomes U+FFFD.
inline std::string legible(std::string_view text) {
  std::string safe = printable(text);
  if (std::ranges::all_of(safe, [](char c) { return (c & 0x80) == 0; })) return safe;
  safe = json::parse(json_line(safe)).get<std::string>();
  for (std::size_t at = 0; (at = safe.find("\xEF\xBF", at)) != std::string::npos; at += 3) {
    if ((safe[at + 2] & 0xFE) == 0xBE) safe[at + 2] = '\xBD';  // U+FFFE and U+FFFF
  }
  return safe;
}

/// "float32 [1, 16]", or as much of it as is known.
inline std::string type_label(const value& tensor) {
  std::string text(tensor.dtype == dtype::unknown ? "" : name_of(tensor.dtype));
  return tensor.shape ? concat(text, text.empty() ? "" : " ", format_shape(*tensor.shape)) : text;
}

/// "Linear" for "torch.nn.modules.linear.Linear".
constexpr std::string_view class_label(std::string_view type) {
  return type.substr(type.rfind('.') + 1);
}

/// "4 KiB, 3 nodes"
inline std::string totals_label(const module_summary& summary) {
  return format_total(summary.weight) + ", " + counted(summary.nodes, "node");
}

/// "0, 2"
inline std::string shards_label(const operator_graph::vertex& item) {
  std::string text;
  for (const shard_id index : item.shards) text += concat(text.empty() ? "" : ", ", index);
  return text;
}

/// Pale, to stand behind black text. What several shards hold is grey.
inline std::string_view shard_colour(const std::vector<shard_id>& shards) {
  constexpr std::array palette{"#a6cee3", "#fdd0a2", "#b2df8a", "#dcc6e8",
                               "#fbb4ae", "#fff2a8", "#a8e6dc", "#e5d0b4"};
  if (shards.empty()) return "#ffffff";
  return shards.size() > 1 ? "#dddddd" : palette[shards[0] % palette.size()];
}

inline constexpr std::string_view crossing_colour = "#c0392b";

/// A picture shows a literal argument as part of its operator.
inline bool is_literal_argument(const operator_graph::vertex& item) {
  return item.kind == operator_graph::vertex_kind::constant && item.results.empty();
}

/// For each group, the nearest one around it, or itself, that is a graph.
inline std::vector<std::size_t> graphs_around(const operator_graph& drawn) {
  std::vector<std::size_t> graphs;
  graphs.reserve(drawn.groups.size());
  for (const operator_graph::group& item : drawn.groups) {
    const bool is_graph = item.kind == operator_graph::group_kind::graph;
    graphs.push_back(is_graph ? graphs.size() : graphs[item.parent]);
  }
  return graphs;
}

}  // namespace detail
}  // namespace fxgraph
