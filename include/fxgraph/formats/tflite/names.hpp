#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include <fxgraph/core/graph.hpp>
#include <fxgraph/core/text.hpp>

// A converter names a tensor after the scopes that it came from. TensorFlow writes
// "model/conv1/Relu", and litert-torch "my.Net/torch.nn.modules.conv.Conv2d_conv1;". The result of
// fused operators lists all their names, between semicolons.

namespace fxgraph::tflite {

/// The name of the first of the fused operators.
constexpr std::string_view first_name(std::string_view name) {
  return name.substr(0, name.find(';'));
}

/// Whether litert-torch wrote the name.
constexpr bool is_from_torch(std::string_view name) {
  const std::string_view path = first_name(name);
  return path != name && path.find('.') < path.find('/');
}

/// "model.conv1" and "conv1" for the two names above. Fused names run backward, so the last path is
/// that of the convolution and not of its activation.
inline std::string module_in(std::string_view name) {
  const bool is_torch = is_from_torch(name);
  std::string_view rest = first_name(name.substr(name.rfind(';', name.rfind('/')) + 1));
  if (!is_torch) rest = rest.substr(0, rest.rfind('/') + 1);
  std::string module;
  for (bool is_root = true; !rest.empty(); is_root = false) {
    std::string_view part = rest.substr(0, rest.find('/'));
    rest.remove_prefix(std::min(rest.size(), part.size() + 1));
    if (is_torch) {  // The class ends at the first underscore after its last dot.
      const auto end = part.find('_', part.rfind('.') + 1);
      part = is_root || end == std::string_view::npos ? "" : part.substr(end + 1);
    }
    if (!part.empty()) module.append(module.empty() ? "" : ".").append(part);
  }
  return module;
}

/// A name for tensor `id` that fits in a table. Those of litert-torch run to hundreds of letters,
/// and say no more than the module.
inline std::string short_name(const value& tensor, value_id id) {
  if (!is_from_torch(tensor.name) && !first_name(tensor.name).empty())
    return std::string(first_name(tensor.name));
  return detail::concat(tensor.module.empty() ? module_in(tensor.name) : tensor.module, "#", id);
}

}  // namespace fxgraph::tflite
