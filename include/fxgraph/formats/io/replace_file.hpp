#pragma once

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <span>
#include <string>
#include <string_view>
#include <system_error>

#include <fxgraph/formats/io/platform.hpp>

namespace fxgraph {

/// Writes a file so that it appears whole or not at all. A link is followed, and a pipe or device
/// is written as it is. Throws `io_error`, or `input_error` if the file is one of `sources`.
inline void replace_file(const std::filesystem::path& path, std::string_view text,
                         std::span<const std::string> sources = {}) {
  namespace fs = std::filesystem;
  std::error_code failure;
  for (const std::string& source : sources) {
    if (!fs::equivalent(path, source, failure)) continue;
    throw input_error("writing to ", path.string(), " would replace the input ", source);
  }
  if (fs::is_other(path, failure)) {
    if (std::ofstream(path) << text << std::flush) return;
    throw io_error("cannot write ", path.string());
  }
  const fs::path target = fs::is_symlink(path, failure) ? fs::weakly_canonical(path) : path;
  const fs::path staged = target.parent_path() / detail::concat(".fxgraph-", ::getpid());
  try {
    fs::remove(staged, failure);
    platform::file::create(staged).write(text);
    fs::rename(staged, target, failure);
    if (failure) throw io_error(failure.message());
  } catch (const io_error& cause) {
    fs::remove(staged, failure);
    throw io_error(path.string(), " was not written: ", cause.what());
  }
}

}  // namespace fxgraph
