#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <system_error>

#include <fxgraph/config/plan_reader.hpp>
#include <fxgraph/formats/io/byte_source.hpp>
#include <fxgraph/plan/port_types.hpp>

namespace fxgraph {

/// A plan, and the folder that its paths start from.
struct plan_folder {
  fxgraph::plan plan;
  std::filesystem::path folder;

  /// Where a file of the plan is. Throws `input_error` if it is missing, or if its path or a link
  /// leads out of the folder.
  std::filesystem::path file(const std::string& name) const {
    namespace fs = std::filesystem;
    detail::check_plan_path(name);
    std::error_code failure;
    const fs::path root = fs::canonical(folder / ".", failure);
    const fs::path target = failure ? fs::path() : fs::canonical(root / name, failure);
    if (failure) throw input_error("the plan names ", name, ": ", failure.message());
    if (std::ranges::mismatch(root, target).in1 != root.end()) {
      throw input_error("the plan names ", name, ", which links to outside its folder");
    }
    if (!fs::is_regular_file(target, failure)) {
      throw input_error("the plan names ", name, ", which is not a plain file");
    }
    return folder / name;
  }

  /// The raw elements of a constant, or of a state's first value. Throws `input_error` unless they
  /// are as many bytes as its dtype and shape take; and `io_error`.
  byte_source elements(const external& given) const {
    if (!bytes_of(given.tensor)) {
      throw input_error("the ", given.kind, " t", given.tensor.tensor,
                        " needs a dtype and a full shape");
    }
    byte_source source = byte_source::open(file(given.path));
    detail::check_size(given.tensor, given.path, source.size());
    return source;
  }
};

/// Reads a plan file, or the `plan.json` of a folder. Besides what `check_plan` refuses, throws
/// `input_error` for a file of the plan that is missing, links to outside the folder, or is a
/// constant or state of the wrong size; and `io_error`. Opens no shard.
inline plan_folder load_plan(const std::filesystem::path& path) {
  std::error_code absent;
  const auto file = std::filesystem::is_directory(path, absent) ? path / "plan.json" : path;
  const byte_source source = byte_source::open(file);
  return within(source.name(), [&] {
    plan_folder loaded{read_plan_json(source.bytes()), file.parent_path()};
    for (const plan_shard& part : loaded.plan.shards) loaded.file(part.model);
    for (const external& given : loaded.plan.externals) {
      if (is_stored(given)) loaded.elements(given);
    }
    for (const std::string& name : loaded.plan.files) loaded.file(name);
    return loaded;
  });
}

}  // namespace fxgraph
