#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string_view>
#include <utility>

#include <fxgraph/core/bytes.hpp>
#include <fxgraph/formats/io/byte_source.hpp>

namespace fxgraph {

/// A new file, written from start to end. Failures throw `io_error`.
class output_file {
 public:
  /// `on_copied` hears of each run of bytes that `copy` has passed on.
  explicit output_file(const std::filesystem::path& path,
                       std::function<void(byte_count)> on_copied = {})
      : file_(platform::file::create(path)), on_copied_(std::move(on_copied)) {}

  std::uint64_t size() const { return size_; }

  void write(std::string_view bytes) {
    file_.write(bytes);
    size_ += bytes.size();
  }

  /// Appends weights from file to file, in constant memory.
  void copy(const byte_source& source) {
    for (std::uint64_t done = 0; done < source.size(); done += stride) {
      const std::uint64_t length = std::min(stride, source.size() - done);
      if (source.file() != nullptr) {
        file_.copy_from(*source.file(), source.offset() + done, length);
      } else {
        file_.write(source.bytes().substr(done, length));
      }
      size_ += length;
      if (size_ >= flushed_ + stride) start_flush();
      if (on_copied_) on_copied_(length);
    }
  }

  /// Lets the disk work while the caller goes on.
  void start_flush() {
    file_.start_flush();
    flushed_ = size_;
  }

 private:
  static constexpr std::uint64_t stride = 16_MiB;

  platform::file file_;
  std::function<void(byte_count)> on_copied_;
  std::uint64_t size_ = 0;
  std::uint64_t flushed_ = 0;
};

}  // namespace fxgraph
