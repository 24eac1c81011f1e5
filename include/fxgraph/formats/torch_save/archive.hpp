#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <fxgraph/core/text.hpp>
#include <fxgraph/formats/torch_save/tensor.hpp>
#include <fxgraph/formats/zip/archive.hpp>

namespace fxgraph::torch_save {

/// The folder, with its slash, that holds an entry called `name` at the top of a zip. Of several,
/// that of the first entry comes first, since torch reads no other.
inline std::optional<std::string> folder_holding(const zip::archive& files, std::string_view name) {
  for (const zip::entry& file : files.entries()) {
    const auto slash = file.name.find('/');
    if (slash == std::string_view::npos) continue;
    std::string folder(file.name.substr(0, slash + 1));
    if (files.find(detail::concat(folder, name)) != nullptr) return folder;
  }
  return std::nullopt;
}

/// A pickle, with the bytes that its objects view.
struct loaded_pickle {
  /// Throws `input_error`.
  explicit loaded_pickle(byte_source pickled) : bytes(std::move(pickled)), objects(bytes.bytes()) {}

  byte_source bytes;
  pickle::document objects;
};

/// What `torch.save` writes: a zip of "data.pkl" and, under "data/", the storages that it refers
/// to. TorchScript adds a second such `part`, "constants". Every fault throws `input_error`.
class archive {
 public:
  /// Reads only the directory.
  explicit archive(const byte_source& source) : files_(source), root_(find_root()) {}

  const zip::archive& files() const { return files_; }

  /// The entry of a part's pickle; null if there is none.
  const zip::entry* find_pickle(std::string_view part = "data") const {
    return files_.find(detail::concat(root_, part, ".pkl"));
  }

  /// Reads a part's pickle, and no storage.
  loaded_pickle read_pickle(zip::inflater& inflater, std::string_view part = "data") const {
    const std::string name = detail::concat(part, ".pkl");
    const zip::entry& file = files_.at(root_ + name);
    refuse_namesakes(file);
    const zip::blob data = files_.open(file);
    return loaded_pickle(within(name, [&] { return inflater.verify(data); }));
  }

  /// Whether the storages were written by a big-endian machine.
  bool is_big_endian(zip::inflater& inflater) const {
    const zip::entry* stated = files_.find(root_ + "byteorder");
    return stated != nullptr && inflater.verify(files_.open(*stated)).bytes() == "big";
  }

  /// Whether an entry is one of a part's storages.
  bool is_storage(const zip::entry& file, std::string_view part = "data") const {
    return file.name.starts_with(detail::concat(root_, part, "/")) && !file.name.ends_with('/');
  }

  /// A storage as it is stored.
  zip::blob storage(std::string_view key) const {
    const zip::entry* found = files_.find(detail::concat(root_, "data/", key));
    if (found == nullptr) throw input_error("its storage '", key, "' is missing");
    return files_.open(*found);
  }

 private:
  std::string find_root() const {
    if (auto root = folder_holding(files_, "data.pkl")) return std::move(*root);
    throw input_error("the archive lacks data.pkl");
  }

  /// torch finds an entry whatever its letter case, so it might load another than is listed here.
  void refuse_namesakes(const zip::entry& file) const {
    const std::string lower = detail::lower_case(file.name);
    for (const zip::entry& other : files_.entries()) {
      if (&other == &file || detail::lower_case(other.name) != lower) continue;
      throw input_error("the zip has both ", file.name, " and ", other.name,
                        ", which torch does not tell apart");
    }
  }

  zip::archive files_;
  std::string root_;
};

}  // namespace fxgraph::torch_save
