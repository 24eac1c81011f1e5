#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <system_error>

#include <fxgraph/formats/io/platform.hpp>

namespace fxgraph {
namespace detail {

/// Where a chain of links ends, whether or not a file is there.
inline std::filesystem::path end_of_links(std::filesystem::path path) {
  constexpr int most_links = 40;
  for (int links = 0; links < most_links; ++links) {
    std::error_code is_no_link;
    const auto next = std::filesystem::read_symlink(path, is_no_link);
    if (is_no_link) return path;
    path = path.parent_path() / next;
  }
  throw io_error("its links go round in a circle");
}

/// The draft has the same name in every run, so one that a killed run left is not left for long.
inline void replace_through_draft(const std::filesystem::path& target, std::string_view text) {
  namespace fs = std::filesystem;
  constexpr std::size_t longest_stem = 200;  // A name may have 255 bytes.
  const fs::path folder = target.has_parent_path() ? target.parent_path() : ".";
  const fs::path draft =
      folder / concat(".", target.filename().string().substr(0, longest_stem), ".fxgraph-new");
  const auto file = platform::file::claim(draft);
  std::error_code failure;
  try {
    const fs::file_status old = fs::status(target, failure);
    // This fails on a memory card, which has no permissions to keep.
    if (fs::exists(old)) fs::permissions(draft, old.permissions() & fs::perms::all, failure);
    file.write(text);
    file.flush();
    fs::rename(draft, target, failure);
    if (failure) throw io_error(failure.message());
  } catch (...) {
    fs::remove(draft, failure);
    throw;
  }
}

}  // namespace detail

/// Writes a file so that even a power cut leaves the old text or the new, whole. The permissions
/// stay, a link is followed, and a pipe or device is written as it is. Throws `io_error`, or
/// `input_error` if the file is one of `sources`.
inline void replace_file(const std::filesystem::path& path, std::string_view text,
                         std::span<const std::string> sources = {}) {
  namespace fs = std::filesystem;
  std::error_code absent;
  for (const std::string& source : sources) {
    if (!fs::equivalent(path, source, absent)) continue;
    throw input_error("writing to ", path.string(), " would replace the input ", source);
  }
  try {
    if (fs::is_directory(path, absent)) throw io_error("it is a folder");
    const fs::path target = detail::end_of_links(path);
    // /dev/stdout may lead to a file that has no name.
    const bool is_nameless = fs::exists(path, absent) && !fs::exists(target, absent);
    if (is_nameless || fs::is_other(path, absent)) return platform::file::append(path).write(text);
    detail::replace_through_draft(target, text);
  } catch (const io_error& cause) {
    throw io_error(path.string(), " was not written: ", cause.what());
  }
}

}  // namespace fxgraph
