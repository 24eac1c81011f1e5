#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include <fxgraph/analysis/serialized_size.hpp>

namespace fxgraph {

/// As a sample, a path is as large as its file. Throws `io_error`.
template <>
struct sample_traits<std::filesystem::path> {
  static byte_count bytes(const std::filesystem::path& path) {
    std::error_code cause;
    const auto size = std::filesystem::file_size(path, cause);
    if (cause) throw io_error("cannot measure ", path.string(), ": ", cause.message());
    return size;
  }
};

/// A file as the `analyze` command gives it to sample analyzers. As a number, it is its size.
struct sample_file {
  std::filesystem::path path{};
  byte_count bytes = 0;

  explicit operator double() const { return static_cast<double>(bytes); }
};

template <>
struct sample_traits<sample_file> {
  static byte_count bytes(const sample_file& file) { return file.bytes; }
};

/// The files at `paths`, and at any depth in those that are folders, sorted. Throws `io_error`.
inline std::vector<sample_file> list_samples(const std::vector<std::string>& paths) try {
  std::vector<sample_file> files;
  const auto add = [&](const std::filesystem::path& path) {
    files.push_back({path, serialized_size(path)});
  };
  for (const std::string& path : paths) {
    if (!std::filesystem::is_directory(path)) {
      add(path);
      continue;
    }
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path)) {
      if (entry.is_regular_file()) add(entry.path());
    }
  }
  std::ranges::sort(files, {}, &sample_file::path);
  return files;
} catch (const std::filesystem::filesystem_error& cause) {
  throw io_error("cannot read ", cause.path1().string(), ": ", cause.code().message());
}

}  // namespace fxgraph
