#pragma once

#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <string>
#include <string_view>

#include <fxgraph/formats/model.hpp>

namespace support {

/// `load_model`, compiled once for all the tests. The second reads bytes as the file "memory".
fxgraph::model load(const std::filesystem::path& path, const fxgraph::read_options& options = {});
fxgraph::model load_bytes(std::string bytes);

inline std::filesystem::path fixture(std::string_view name) {
  return std::filesystem::path(FXGRAPH_SOURCE_DIR) / "tests/fixtures" / name;
}

inline std::string read_file(const std::filesystem::path& path) {
  std::ifstream in(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(in), {}};
}

inline void write_file(const std::filesystem::path& path, std::string_view bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
}

/// An empty folder that is removed with this object.
class scratch_folder {
 public:
  scratch_folder() { std::filesystem::create_directory(path_); }
  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;
  ~scratch_folder() { std::filesystem::remove_all(path_); }

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }

 private:
  std::filesystem::path path_ = std::filesystem::temp_directory_path() /
                                ("fxgraph-test-" + std::to_string(std::random_device()()));
};

}  // namespace support
