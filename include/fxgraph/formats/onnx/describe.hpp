#pragma once

#include <array>
#include <charconv>
#include <cstddef>
#include <string>
#include <string_view>

#include <fxgraph/core/builder.hpp>
#include <fxgraph/formats/onnx/operators.hpp>

// Says what a node is in the graph's own terms: its module, its arguments and its family.

namespace fxgraph::onnx {

/// "layer1.0.conv" for "/layer1/layer1.0/conv/Conv", as torch's tracing exporter names nodes. The
/// member of a list repeats the list's name.
inline std::string module_in_name(std::string_view name) {
  if (name.starts_with('/')) name.remove_prefix(1);
  std::string path;
  std::string_view outer;
  for (std::size_t end = 0; (end = name.find('/')) != std::string_view::npos;
       name.remove_prefix(end + 1)) {
    const std::string_view scope = name.substr(0, end);
    if (!outer.empty() && scope.starts_with(outer) && scope.substr(outer.size()).starts_with('.')) {
      path += scope.substr(outer.size());
    } else if (!scope.empty()) {
      path.append(path.empty() ? "" : ".").append(scope);
    }
    outer = scope;
  }
  return path;
}

/// "enc.0" for "['', 'enc', 'enc.0', 'linear']", as the dynamo exporter notes it. The last item is
/// the node.
inline std::string module_in_scopes(std::string_view list) {
  const std::size_t end = list.rfind("', '");
  const std::size_t start = end == std::string_view::npos ? end : list.substr(0, end).rfind('\'');
  return start == std::string_view::npos ? ""
                                         : std::string(list.substr(start + 1, end - start - 1));
}

/// From the exporter's metadata, or else from the node's name.
inline std::string module_of(const node_proto& source) {
  for (const auto& [key, text] : source.metadata) {
    if (key == "pkg.torch.onnx.name_scopes") return module_in_scopes(text);
  }
  return module_in_name(source.name);
}

/// Exporters rename the weights that they fold or transpose, so those take their first reader's
/// module.
inline void attribute_weights(graph& whole) {
  for (value& weight : whole.values) {
    if (weight.name.find_first_of("/:") != std::string::npos) weight.module.clear();
  }
  for (const node& reader : whole.nodes) {
    for (const value_id id : reader.inputs) {
      value& read = whole.values[id];
      if (read.kind == value_kind::weight && read.module.empty()) read.module = reader.module;
    }
  }
}

/// "2", "[1, 1]" or "SAME_UPPER".
inline std::string text_of(const attribute_proto& given) {
  std::string text;
  const auto add = [&](const auto& item) {
    text += detail::concat(text.empty() ? "" : ", ", item);
  };
  for (const std::int64_t number : given.integers) add(number);
  for (const std::string_view item : given.texts) add(item);
  for (const float real : given.reals) {
    std::array<char, 32> digits{};
    add(std::string_view(digits.data(), std::to_chars(digits.begin(), digits.end(), real).ptr));
  }
  return given.is_list ? "[" + text + "]" : text;
}

/// The family of a known operator, which for a few depends on how they are used.
inline op_family family_of(const call& c, const operator_row& row) try {
  if (c.op == "Einsum") return equation(c).family();
  // It may be training.
  if (c.op == "Dropout" && c.has(2) && !c.in(2).at({0}).is(0)) return op_family::random;
  if (c.op == "Gather" && c.in(0).tensor && c.dims().size() == 2) return op_family::embedding;
  return row.family;
} catch (const not_known&) {
  return row.family;
}

}  // namespace fxgraph::onnx
