#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include <fxgraph/core/error.hpp>

// Every call to the operating system that std::filesystem does not cover. This file is for Linux.

namespace fxgraph::platform {

/// An open file or folder. Every failure throws `io_error` with the path and the system's reason.
class file {
 public:
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  static file open(const std::filesystem::path& path) { return {path, O_RDONLY | O_NONBLOCK}; }
  /// Fails if the path exists.
  static file create(const std::filesystem::path& path) { return {path, create_flags}; }
  static file append(const std::filesystem::path& path) { return {path, O_WRONLY | O_APPEND}; }

  /// A new file, locked while this object lives. One that is there already is waited for if it is
  /// locked, and removed if it was abandoned.
  static file claim(const std::filesystem::path& path) {
    while (true) {
      file held(path, create_flags, EEXIST);
      const bool is_new = held.descriptor_ >= 0;
      if (!is_new) {
        held.descriptor_ = ::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
        if (held.descriptor_ < 0 && errno == ENOENT) continue;
        held.check(held.descriptor_, "open");
      }
      // Where the file system has no locks, writing is still safe for one process at a time.
      while (::flock(held.descriptor_, LOCK_EX) < 0 && errno == EINTR) continue;
      if (!held.is_still_at_path()) continue;
      if (is_new) return held;
      held.check(::unlink(path.c_str()), "remove");
    }
  }

  file(file&& other) noexcept
      : path_(std::move(other.path_)),
        descriptor_(std::exchange(other.descriptor_, -1)),
        mapping_(std::exchange(other.mapping_, {})) {}
  file& operator=(file&&) = delete;
  ~file() {
    if (!mapping_.empty()) ::munmap(const_cast<char*>(mapping_.data()), mapping_.size());
    if (descriptor_ >= 0) ::close(descriptor_);
  }

  /// The whole file, valid while this object lives. Pages are read when they are touched.
  std::string_view map() {
    struct stat status{};
    check(::fstat(descriptor_, &status), "read");
    const auto size = static_cast<std::size_t>(status.st_size);
    if (size == 0) return {};
    void* address = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor_, 0);
    check(address == MAP_FAILED ? -1 : 0, "map");  // NOLINT(performance-no-int-to-ptr)
    return mapping_ = {static_cast<const char*>(address), size};
  }

  std::string read(std::uint64_t offset, std::size_t size) const {
    std::string bytes(size, '\0');
    repeat(size, "read", [&](std::uint64_t done) {
      return ::pread(descriptor_, bytes.data() + done, size - done,
                     static_cast<off_t>(offset + done));
    });
    return bytes;
  }

  void write(std::string_view bytes) const {
    repeat(bytes.size(), "write", [&](std::uint64_t done) {
      return ::write(descriptor_, bytes.data() + done, bytes.size() - done);
    });
  }

  /// Appends part of another file. The bytes never enter this process.
  void copy_from(const file& source, std::uint64_t offset, std::uint64_t size) const {
    auto position = static_cast<off_t>(offset);
    repeat(size, "write", [&](std::uint64_t done) {
      return ::sendfile(descriptor_, source.descriptor_, &position, size - done);
    });
  }

  /// Sets the disk to work on what was written so far, so that `flush` has less to wait for.
  void start_flush() const { ::sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE); }
  void flush() const { check(::fsync(descriptor_), "flush"); }

  /// Waits until no other process holds the lock, and holds it while this object lives.
  void lock() const { check(::flock(descriptor_, LOCK_EX), "lock"); }

 private:
  static constexpr int create_flags = O_WRONLY | O_CREAT | O_EXCL;

  file(const std::filesystem::path& path, int flags, int tolerated_error = 0)
      : path_(path.string()), descriptor_(::open(path.c_str(), flags | O_CLOEXEC, 0666)) {
    if (descriptor_ < 0 && errno != tolerated_error) check(descriptor_, "open");
  }

  bool is_still_at_path() const {
    struct stat own{};
    struct stat named{};
    check(::fstat(descriptor_, &own), "read");
    const int found = ::lstat(path_.c_str(), &named);
    if (found < 0 && errno == ENOENT) return false;
    check(found, "read");
    return own.st_dev == named.st_dev && own.st_ino == named.st_ino;
  }

  void check(long result, const char* verb) const {
    const int cause = errno;
    if (result >= 0) return;
    throw io_error("cannot ", verb, " ", path_, ": ", std::generic_category().message(cause));
  }

  /// Calls `transfer(done)` until `size` bytes have passed.
  void repeat(std::uint64_t size, const char* verb, auto transfer) const {
    for (std::uint64_t done = 0; done < size;) {
      const auto passed = transfer(done);
      if (passed < 0 && errno == EINTR) continue;
      check(passed, verb);
      if (passed == 0) throw io_error("cannot ", verb, " ", path_, ": the model file has shrunk");
      done += static_cast<std::uint64_t>(passed);
    }
  }

  std::string path_;
  int descriptor_;
  std::string_view mapping_;
};

/// The columns of the terminal that `stream` goes to: zero if unknown, and none if it is no
/// terminal.
inline std::optional<std::size_t> terminal_width(std::FILE* stream) {
  if (::isatty(::fileno(stream)) == 0) return std::nullopt;
  winsize window{};
  return ::ioctl(::fileno(stream), TIOCGWINSZ, &window) == 0 ? window.ws_col : 0U;
}

}  // namespace fxgraph::platform
