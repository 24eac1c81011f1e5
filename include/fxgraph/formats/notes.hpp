#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <vector>

#include <fxgraph/core/graph.hpp>

namespace fxgraph {

/// The names of a node's `metadata` that mean the same in every format.
namespace note {
/// The note that holds the index, in `model::delegates`, of the delegate that a node calls.
inline constexpr std::string_view delegate = "delegate";
/// The note on a node for which the runtime needs no kernel.
inline constexpr std::string_view built_in = "built_in";
/// The note that holds the number by which a profiler knows a node.
inline constexpr std::string_view debug_handle = "debug_handle";
/// The note that lists the modules around a node, as torch.export writes them.
inline constexpr std::string_view module_stack = "nn_module_stack";
/// The note on a node that only sets memory aside for another's result.
inline constexpr std::string_view allocates = "allocates";
/// The note on a node that the file lacks, which returns its second input as the next value of its
/// first.
inline constexpr std::string_view writes_back = "writes_back";
}  // namespace note

/// A node's note of this name, or null.
inline const attribute* find_note(const node& call, std::string_view name) {
  const auto found = std::ranges::find(call.metadata, name, &attribute::name);
  return found == call.metadata.end() ? nullptr : &*found;
}

/// One of the modules that were running when a node was traced.
struct module_frame {
  std::string_view key{};
  std::string_view path{};
  std::string_view type{};
};

/// The frame that one item of a `note::module_stack` stands for: "key,path,type". It views `item`.
inline module_frame parse_frame(std::string_view item) {
  const std::size_t last = item.rfind(',');
  const std::string_view names = item.substr(0, last);
  // Key and path may both hold commas: the key inside brackets, or as often as the path does.
  std::vector<std::size_t> commas;
  int depth = 0;
  for (std::size_t at = 0; at < names.size(); ++at) {
    if (names[at] == '(' || names[at] == '[') ++depth;
    if (names[at] == ')' || names[at] == ']') --depth;
    if (names[at] == ',' && depth == 0) commas.push_back(at);
  }
  if (commas.empty()) return {};
  const std::size_t comma = commas[names.starts_with("L__self__") ? commas.size() / 2 : 0];
  return {names.substr(0, comma), names.substr(comma + 1), item.substr(last + 1)};
}

namespace detail {

inline std::vector<std::string_view> pieces(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> found;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(separator, start), text.size());
    found.push_back(text.substr(start, end - start));
    start = end + separator.size();
  }
  return found;
}

/// The items of a note of the form "['a', 'b']".
inline std::vector<std::string_view> listed_in(const attribute* noted) {
  if (noted == nullptr || noted->text.size() < 4) return {};
  return pieces(std::string_view(noted->text).substr(2, noted->text.size() - 4), "', '");
}

}  // namespace detail

/// The modules around a node, outermost first, if its exporter noted them. They view the node.
inline std::vector<module_frame> module_stack(const node& call) {
  std::vector<module_frame> frames;
  if (const attribute* noted = find_note(call, note::module_stack)) {
    for (const std::string_view item : detail::pieces(noted->text, ";")) {
      if (const module_frame frame = parse_frame(item); !frame.key.empty()) frames.push_back(frame);
    }
    return frames;
  }
  const auto paths = detail::listed_in(find_note(call, "pkg.torch.onnx.name_scopes"));
  const auto types = detail::listed_in(find_note(call, "pkg.torch.onnx.class_hierarchy"));
  // The last item of each list is the node itself.
  for (std::size_t i = 0; paths.size() == types.size() && i + 1 < paths.size(); ++i) {
    frames.push_back({paths[i], paths[i], types[i]});
  }
  return frames;
}

/// The lines of source that made a node, or nothing.
inline std::string_view stack_trace(const node& call) {
  for (const std::string_view name : {"stack_trace", "pkg.torch.onnx.stack_trace"}) {
    if (const attribute* noted = find_note(call, name)) return noted->text;
  }
  return {};
}

}  // namespace fxgraph
