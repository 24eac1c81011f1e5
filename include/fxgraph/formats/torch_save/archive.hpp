#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <fxgraph/formats/torch_save/tensor.hpp>
#include <fxgraph/formats/zip/archive.hpp>

namespace fxgraph::torch_save {

/// The folder, with its slash, that holds an entry called `name` at the top of a zip.
inline std::optional<std::string> folder_holding(const zip::archive& files, std::string_view name) {
  for (const zip::entry& file : files.entries()) {
    const auto slash = file.name.find('/');
    if (slash != std::string_view::npos && file.name.substr(slash + 1) == name) {
      return std::string(file.name.substr(0, slash + 1));
    }
  }
  return std::nullopt;
}

/// What `torch.save` writes: a zip of one pickle and the storages that it refers to.
class archive {
 public:
  /// Reads the pickle and no storage. Throws `input_error`.
  explicit archive(const byte_source& source)
      : files_(source), root_(find_root()), pickled_(read_pickle()), objects_(pickled_.bytes()) {}

  const zip::archive& files() const { return files_; }
  const pickle::document& objects() const { return objects_; }

  /// The key of the storage in an entry, if it holds one.
  std::optional<std::string_view> storage_key(const zip::entry& file) const {
    if (!file.name.starts_with(root_ + "data/") || file.name.ends_with('/')) return std::nullopt;
    return file.name.substr(root_.size() + 5);
  }

  /// The content of a storage. Throws `input_error` if it is missing.
  byte_source storage(std::string_view key) const {
    return files_.open(files_.at(detail::concat(root_, "data/", key))).unpacked();
  }

 private:
  std::string find_root() const {
    if (auto root = folder_holding(files_, "data.pkl")) return std::move(*root);
    throw input_error("the archive lacks data.pkl");
  }

  byte_source read_pickle() const {
    return within("data.pkl",
                  [&] { return files_.open(files_.at(root_ + "data.pkl")).verified(); });
  }

  zip::archive files_;
  std::string root_;
  byte_source pickled_;
  pickle::document objects_;
};

}  // namespace fxgraph::torch_save
