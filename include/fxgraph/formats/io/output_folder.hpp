#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include <fxgraph/config/json_document.hpp>
#include <fxgraph/formats/io/output_file.hpp>

namespace fxgraph {

/// Whether a path from a file stays inside `folder`: relative, with no ".." and no link to a
/// folder.
inline bool stays_inside(const std::filesystem::path& folder, const std::filesystem::path& path) {
  if (path.empty() || path.has_root_path() || path.string().contains('\0')) {
    return false;
  }
  std::filesystem::path reached = folder;
  for (const auto& part : path) {
    if (part == ".." || (reached != folder && std::filesystem::is_symlink(reached))) return false;
    reached /= part;
  }
  return true;
}

/// Replaces a set of files and the JSON index that lists them, so that at every instant the index
/// describes one whole set, old or new. Files that the old index does not list are never touched.
///
/// New files are written to a hidden folder, and the index is switched to point there. Then they
/// are linked to their own names, and the index is switched again.
class output_folder {
  using path = std::filesystem::path;

 public:
  /// The files that an index lists, or none if the JSON is not such an index.
  using index_reader = std::function<std::optional<std::vector<std::string>>(json_view)>;
  /// The text of the index with `prefix` before each path. It must give `replacing`, unless that is
  /// empty, back to the `index_reader` among its files.
  using index_writer =
      std::function<std::string(const std::string& prefix, const std::set<std::string>& replacing)>;

  /// Claims `names` in `folder`. Throws `input_error` if that would lose a file that the old index
  /// does not list, or one of `sources`.
  output_folder(path folder, std::string index, const index_reader& listed_in,
                std::vector<std::string> names, const std::vector<path>& sources)
      : folder_(std::move(folder)), index_(std::move(index)), names_(std::move(names)) {
    if (std::filesystem::exists(folder_) && !std::filesystem::is_directory(folder_)) {
      throw input_error(folder_.string(), " is a file, not a folder");
    }
    created_ = std::filesystem::create_directories(folder_);
    handle_.emplace(platform::file::open(folder_)).lock();
    read_old_index(listed_in);
    for (const auto& name : names_) refuse_if_foreign(name);
    for (const auto& name : old_names_) refuse_if_source(name, sources);
    prepare_stage();
  }

  output_folder(const output_folder&) = delete;
  output_folder& operator=(const output_folder&) = delete;

  ~output_folder() {
    if (published_) return;
    std::error_code ignored;
    std::filesystem::remove_all(folder_ / stage_, ignored);
    if (created_) std::filesystem::remove(folder_, ignored);
  }

  /// Where to write the file that will be called `name`.
  path staged(const std::string& name) const {
    path place = folder_ / stage_ / name;
    std::filesystem::create_directories(place.parent_path());
    return place;
  }

  /// Publishes the staged files, and removes those of the old set.
  void commit(const index_writer& index_text) {
    std::set<std::string> replacing = old_names_;
    replacing.insert(names_.begin(), names_.end());
    // All that takes space comes first, so that a full disk leaves the old set as it was.
    for (const auto& name : names_) {
      platform::file::open(staged(name)).flush();
      add_second_name(staged(name), staged(name + ".link"));
    }
    write_flushed(staged(".interim"), index_text(stage_ + "/", replacing));
    write_flushed(staged(".final"), index_text("", {}));
    flush_folders(folder_ / stage_);
    handle_->flush();

    std::filesystem::rename(staged(".interim"), folder_ / index_);
    published_ = true;
    handle_->flush();
    for (const auto& name : old_names_) std::filesystem::remove(folder_ / name);
    for (const auto& name : names_) {
      std::filesystem::create_directories((folder_ / name).parent_path());
      std::filesystem::rename(staged(name + ".link"), folder_ / name);
    }
    flush_folders(folder_);
    std::filesystem::rename(staged(".final"), folder_ / index_);
    handle_->flush();
    for (const auto& stage : stages()) std::filesystem::remove_all(folder_ / stage);
  }

 private:
  /// Two for each index, since that of an interrupted run may still point into one.
  std::array<std::string, 2> stages() const {
    return {"." + index_ + ".fxgraph-a", "." + index_ + ".fxgraph-b"};
  }

  bool is_taken(const path& name) const {
    return std::filesystem::exists(std::filesystem::symlink_status(folder_ / name));
  }

  void read_old_index(const index_reader& listed_in) {
    if (!is_taken(index_)) return;
    const auto source = byte_source::open(folder_ / index_);
    const auto listed = within(source.name() + " is in the way",
                               [&] { return listed_in(json_document(source.bytes()).root()); });
    if (!listed) refuse(index_);
    for (const auto& name : *listed) {
      const bool is_file =
          stays_inside(folder_, name) && !std::filesystem::is_directory(folder_ / name);
      if (is_file && path(name).lexically_normal() != index_) old_names_.insert(name);
    }
  }

  void refuse_if_foreign(const std::string& name) const {
    if (!stays_inside(folder_, name)) throw input_error(name, " would leave ", folder_.string());
    if (!old_names_.contains(name) && is_taken(name)) refuse(name);
    for (path outer = path(name).parent_path(); !outer.empty(); outer = outer.parent_path()) {
      if (is_taken(outer) && !std::filesystem::is_directory(folder_ / outer)) refuse(outer);
    }
  }

  [[noreturn]] void refuse(const path& name) const {
    throw input_error((folder_ / name).string(),
                      " is in the way, and is no part of an earlier result",
                      "; move it or choose another folder");
  }

  void refuse_if_source(const std::string& name, const std::vector<path>& sources) const {
    for (const path& source : sources) {
      std::error_code absent;
      if (!std::filesystem::equivalent(folder_ / name, source, absent)) continue;
      throw input_error("writing to ", folder_.string(), " would replace the input ",
                        source.string(), "; choose another folder");
    }
  }

  /// Hidden files leave `old_names_`, so that the next index names one stage only. Were it to name
  /// both, a later run could not tell which one holds the result.
  void prepare_stage() {
    for (const std::string& stage : stages()) {
      const auto is_inside = [&](const std::string& name) { return name.starts_with(stage + "/"); };
      if (std::erase_if(old_names_, is_inside) > 0) continue;
      std::filesystem::remove_all(folder_ / stage);
      stage_ = stage;
    }
    if (stage_.empty()) refuse(index_);
  }

  /// Flushes `root`, and those of its folders that hold a new file.
  void flush_folders(const path& root) const {
    std::set<path> folders{root};
    for (const auto& name : names_) folders.insert((root / name).parent_path());
    for (const path& each : folders) platform::file::open(each).flush();
  }

  /// Memory cards, which is where shards often go, have no hard links.
  static void add_second_name(const path& file, const path& name) {
    std::error_code unsupported;
    std::filesystem::create_hard_link(file, name, unsupported);
    if (!unsupported) return;
    std::filesystem::copy_file(file, name);
    platform::file::open(name).flush();
  }

  static void write_flushed(const path& place, const std::string& text) {
    const auto file = platform::file::create(place);
    file.write(text);
    file.flush();
  }

  path folder_;
  std::string index_;
  std::vector<std::string> names_;
  std::set<std::string> old_names_;
  std::string stage_;
  std::optional<platform::file> handle_;
  bool created_ = false;
  bool published_ = false;
};

}  // namespace fxgraph
