#pragma once

#include <algorithm>
#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include <doctest/doctest.h>

#include <fxgraph/report/size.hpp>

#include "support/files.hpp"

// The fixtures are made by scripts/export_executorch.py. Most hold one small model, in which a
// cumulative sum stands between Linear(8, 16) and Linear(16, 4).

namespace programs {

inline constexpr fxgraph::byte_count encoder_bytes = 576;
inline constexpr fxgraph::byte_count weight_bytes = encoder_bytes + 272;

inline std::filesystem::path path(std::string_view name) {
  return support::fixture("executorch") / name;
}
inline fxgraph::model load(std::string_view name) { return support::load(path(name)); }

inline fxgraph::size_report measure(std::initializer_list<std::string_view> names) {
  std::vector<fxgraph::model> models;
  for (const auto name : names) models.push_back(load(name));
  return fxgraph::measure_size(models);
}

inline fxgraph::byte_count section(const fxgraph::size_report& report, std::string_view label) {
  for (const auto& [name, bytes] : report.sections) {
    if (name == label) return bytes;
  }
  return 0;
}

inline std::vector<std::string> ops_of(const fxgraph::graph& source) {
  std::vector<std::string> ops;
  ops.reserve(source.nodes.size());
  for (const fxgraph::node& call : source.nodes) ops.push_back(call.op);
  return ops;
}

/// The folder of files from ExecuTorch's own tests, or an empty path if it is not there.
inline std::filesystem::path public_folder() {
  std::filesystem::path folder = FXGRAPH_SOURCE_DIR "/../shared/public/executorch";
  if (std::filesystem::exists(folder)) return folder;
  MESSAGE("skipped: the public ExecuTorch files are not there");
  return {};
}

}  // namespace programs
