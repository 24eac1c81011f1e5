#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <fxgraph/formats/io/platform.hpp>
#include <fxgraph/formats/needs_cxx23.hpp>

namespace fxgraph {

/// A span of a mapped file, or of memory, that keeps its bytes alive. Cheap to copy.
class byte_source {
 public:
  byte_source() : byte_source(own("", "")) {}

  /// Maps a file. Throws `io_error`, or `input_error` if the path is not a plain file.
  static byte_source open(const std::filesystem::path& path) {
    auto backing = std::make_shared<storage>();
    backing->name = path.string();
    backing->file.emplace(platform::file::open(path));
    if (std::filesystem::is_directory(path)) {
      throw input_error(backing->name,
                        ": this is a folder, not a file; name the model in it, or its index");
    }
    if (!std::filesystem::is_regular_file(path)) {
      throw input_error(backing->name, ": this is a pipe or a device; save it to a file first");
    }
    const std::string_view bytes = backing->file->map();
    return {std::move(backing), bytes};
  }

  /// Takes over bytes in memory. `name` stands for a path in messages.
  static byte_source own(std::string name, std::string bytes) {
    auto backing = std::make_shared<storage>();
    backing->name = std::move(name);
    backing->memory = std::move(bytes);
    const std::string_view view = backing->memory;
    return {std::move(backing), view};
  }

  const std::string& name() const { return storage_->name; }
  std::string_view bytes() const { return bytes_; }
  std::uint64_t size() const { return bytes_.size(); }

  /// The file that this is part of, if any, and where in the file or memory it begins.
  const platform::file* file() const { return storage_->file ? &*storage_->file : nullptr; }
  std::uint64_t offset() const { return offset_; }

  /// A part of this span. Throws `input_error`, naming `what`, if it does not lie inside.
  byte_source slice(std::uint64_t start, std::uint64_t length, std::string_view what) const {
    if (start > size() || length > size() - start) {
      throw input_error(what, " takes ", length, " bytes from byte ", offset_ + start,
                        ", but the data ends at byte ", offset_ + size(),
                        "; the file is cut off or damaged");
    }
    byte_source part = *this;
    part.bytes_ = bytes_.substr(start, length);
    part.offset_ += start;
    return part;
  }

  /// A copy. For a few bytes amid weights: touching the mapping would bring in their neighbours.
  std::string copy() const { return file() ? file()->read(offset_, size()) : std::string(bytes_); }

 private:
  struct storage {
    std::string name;
    std::optional<platform::file> file;
    std::string memory;
  };

  byte_source(std::shared_ptr<const storage> backing, std::string_view bytes)
      : storage_(std::move(backing)), bytes_(bytes) {}

  std::shared_ptr<const storage> storage_;
  std::string_view bytes_;
  std::uint64_t offset_ = 0;
};

/// Returns `read()`, and puts `place` before the message of an `input_error` from it.
decltype(auto) within(std::string_view place, auto read) {
  try {
    return read();
  } catch (const input_error& cause) {
    throw input_error(place, ": ", cause.what());
  }
}

/// `within`, for work that may also throw `constraint_error`.
decltype(auto) about(std::string_view place, auto work) {
  try {
    return within(place, work);
  } catch (const constraint_error& cause) {
    throw constraint_error(place, ": ", cause.what());
  }
}

}  // namespace fxgraph
