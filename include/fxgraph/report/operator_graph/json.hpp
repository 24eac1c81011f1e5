#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include <fxgraph/formats/notes.hpp>
#include <fxgraph/report/operator_graph/labels.hpp>

namespace fxgraph {
namespace detail {

inline json text_or_null(std::string_view text) { return text.empty() ? json() : json(text); }

/// Text that is not JSON is a string. So is text that might nest too deeply to be printed.
inline json literal_json(std::string_view text) {
  if (text.empty()) return {};
  if (std::ranges::count(text, '[') + std::ranges::count(text, '{') > 256) return text;
  json parsed = json::parse(text, nullptr, false);
  return parsed.is_discarded() ? json(text) : parsed;
}

inline json summary_json(const module_summary& summary) {
  return {{"module_type", text_or_null(summary.type)},
          {"weight_bytes", summary.weight.bytes},
          {"weight_partial", summary.weight.unknown > 0},
          {"node_count", summary.nodes}};
}

inline json notes_json(const node& call, bool has_stack_traces) {
  json notes = json::object();
  if (const attribute* handle = find_note(call, note::debug_handle)) {
    notes["debug_handle"] = literal_json(handle->text);
  }
  if (has_stack_traces && !stack_trace(call).empty()) notes["stack_trace"] = stack_trace(call);
  json::object_t stack;
  for (const module_frame& frame : module_stack(call)) {
    stack.emplace_back(frame.key, json::array({frame.path, frame.type}));
  }
  if (!stack.empty()) notes["nn_module_stack"] = std::move(stack);
  if (const attribute* backend = find_note(call, "backend_id")) notes["backend_id"] = backend->text;
  return notes;
}

inline void add_results(const operator_graph::vertex& item, json& fields) {
  const auto list = [&](auto convert) { return json_list(item.results, convert); };
  const auto has_shape = [](const value* result) { return result->shape.has_value(); };
  const auto has_symbols = [](const value* result) {
    return result->shape &&
           std::ranges::any_of(*result->shape, [](const dim& d) { return !d.symbol.empty(); });
  };
  fields["output_shapes"] = std::ranges::any_of(item.results, has_shape)
                                ? list([](const value* each) { return shape_json(each->shape); })
                                : json();
  if (std::ranges::any_of(item.results, has_symbols)) {
    fields["symbolic_shapes"] = list(
        [](const value* each) { return each->shape ? json(format_shape(*each->shape)) : json(); });
  }
  fields["output_dtypes"] = list([](const value* each) { return dtype_json(each->dtype); });
  fields["output_bytes"] = list([](const value* each) { return json_or_null(each->bytes); });
}

inline json vertex_json(const operator_graph& drawn, const operator_graph::vertex& item,
                        bool has_stack_traces) {
  using edge = operator_graph::edge;
  const auto by_edge = [&](auto convert) { return json_list(item.inputs, convert); };
  json fields = json::object();
  fields.get_ref<json::object_t&>().reserve(18);  // Growing would copy each field.
  fields["name"] = item.name;
  fields["kind"] = name_of(item.kind);
  if (item.call != nullptr) {
    fields["op"] = item.call->op;
  } else if (item.kind == operator_graph::vertex_kind::module) {
    fields["op"] = "module";
  } else {
    fields["dtype"] = item.results.size() == 1 ? dtype_json(item.results[0]->dtype) : json();
    fields["val"] = literal_json(item.literal);
  }
  fields["module"] = text_or_null(item.summary.path);
  fields["inputs"] = by_edge([&](const edge& link) { return drawn.vertices[link.source].name; });
  fields["input_args"] = by_edge([](const edge& link) { return text_or_null(link.argument); });
  fields["input_results"] = by_edge([](const edge& link) { return link.result; });
  fields["named_args"] =
      item.call == nullptr
          ? json()
          : json_list(item.call->attributes, [](const attribute& given) { return given.name; });
  add_results(item, fields);
  if (!item.shards.empty()) fields["shards"] = item.shards;
  for (const edge& link : item.inputs) {
    if (!link.crosses) continue;
    fields["crossings"].push_back({{"input", drawn.vertices[link.source].name},
                                   {"tensor", drawn.carried_by(link)->name},
                                   {"bytes", json_or_null(drawn.carried_by(link)->bytes)}});
  }
  json& notes = fields["metadata"] = json::object();
  if (item.call != nullptr) notes = notes_json(*item.call, has_stack_traces);
  if (item.kind == operator_graph::vertex_kind::module) notes = summary_json(item.summary);
  return fields;
}

/// Only one vertex at a time is a `json`, which keeps the memory near the length of the text.
inline void append_group(std::string& text, const operator_graph& drawn, std::size_t index,
                         bool has_stack_traces, const std::string& indent) {
  using enum operator_graph::group_kind;
  const operator_graph::group& item = drawn.groups[index];
  json notes{{"kind", name_of(item.kind)}};
  if (item.kind == forward || item.kind == module || item.kind == unattributed) {
    notes.update(summary_json(item.summary));
  }
  if (item.owner != operator_graph::none) notes["owner"] = drawn.vertices[item.owner].name;
  text += concat(R"({"graph_name":)", json_line(item.name), R"(,"metadata":)", json_line(notes),
                 R"(,"elements":[)");
  for (const operator_graph::element& member : item.elements) {
    text.append(&member == item.elements.data() ? "\n" : ",\n").append(indent);
    if (member.is_group) {
      append_group(text, drawn, member.index, has_stack_traces, indent + ' ');
    } else {
      text += json_line(vertex_json(drawn, drawn.vertices[member.index], has_stack_traces));
    }
  }
  text += "]}";
}

}  // namespace detail

/// The text of `fxgraph graph --format json`, with one vertex to a line.
inline std::string operator_graph_json(const operator_graph& drawn, bool has_stack_traces = true) {
  std::string text;
  detail::append_group(text, drawn, 0, has_stack_traces, " ");
  text += '\n';
  return text;
}

}  // namespace fxgraph
