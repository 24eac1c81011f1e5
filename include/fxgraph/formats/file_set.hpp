#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <fxgraph/formats/io/output_folder.hpp>
#include <fxgraph/formats/model.hpp>

namespace fxgraph {

/// The file beside a shard that holds the weights which it does not hold itself.
inline std::string data_file_of(const std::string& shard_file) { return shard_file + ".data"; }

/// Hears how many bytes of weights have been written, and how many there are.
using progress_listener = std::function<void(byte_count done, byte_count total)>;

/// A shard that has yet to be written.
struct pending_shard {
  const model* loaded = nullptr;
  const method* source = nullptr;
  const shard* part = nullptr;
};

/// What belongs in the files of a result. The models and partitions must outlive it.
struct file_set {
  std::map<std::string, pending_shard> shards{};  ///< By file name.
  std::map<std::string, byte_source> raw{};       ///< Constants and states, by path.
  std::vector<std::filesystem::path> inputs{};    ///< Files that writing must not replace.

  /// Adds the shards of `parts`, which have the first of `names`.
  void add_shards(const model& loaded, const method& source, const partition& parts,
                  const std::vector<std::string>& names) {
    within(loaded.path(), [&] {
      if (!source.writer) throw input_error("shards cannot be written as ", loaded.format);
      for (const shard& part : parts) source.writer->check(source.graph, part);
    });
    for (std::size_t i = 0; i < parts.size(); ++i) shards[names[i]] = {&loaded, &source, &parts[i]};
    for (const model_file& file : loaded.files) inputs.emplace_back(file.source.name());
  }
};

namespace detail {

/// Writes a shard to `place`, and its data file, if it has one, beside it.
inline void write_shard(const pending_shard& pending, const std::filesystem::path& place,
                        const std::function<void(byte_count)>& on_copied = {}) {
  output_file file(place, on_copied);
  within(pending.loaded->path(), [&] {
    const shard_writer& writer = *pending.source->writer;
    const graph& whole = pending.source->graph;
    if (!writer.has_data_file(whole, *pending.part))
      return writer.write(whole, *pending.part, file);
    output_file data(data_file_of(place), on_copied);
    writer.write_apart(whole, *pending.part, file, data_file_of(place.filename()), data);
    data.start_flush();
  });
  file.start_flush();
}

inline void stage(const file_set& files, const output_folder& output,
                  const progress_listener& on_progress) {
  byte_count total = 0;
  byte_count done = 0;
  for (const auto& [name, pending] : files.shards) total += pending.part->weight_bytes;
  for (const auto& [name, pending] : files.shards) {
    write_shard(pending, output.staged(name), [&](byte_count copied_bytes) {
      if (on_progress) on_progress(done += copied_bytes, total);
    });
  }
  for (const auto& [name, content] : files.raw) output_file(output.staged(name)).copy(content);
}

/// Returns `write()`, whose failures in the file system become `io_error`.
decltype(auto) writing(auto write) {
  try {
    return write();
  } catch (const std::filesystem::filesystem_error& cause) {
    throw io_error("cannot write ", cause.path1().string(), ": ", cause.code().message());
  }
}

}  // namespace detail
}  // namespace fxgraph
