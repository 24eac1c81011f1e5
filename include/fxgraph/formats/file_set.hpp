#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <future>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <fxgraph/formats/io/output_folder.hpp>
#include <fxgraph/formats/model.hpp>

namespace fxgraph {

/// The file beside a shard that holds the weights which it does not hold itself.
inline std::string data_file_of(const std::string& shard_file) { return shard_file + ".data"; }

/// Hears how many bytes of weights have been written, and how many there are. Calls come
/// one at a time, but from several threads.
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

/// Calls `work(i)` for each `i` below `count`, on a few threads. A failure stops the rest.
void in_parallel(std::size_t count, auto work) {
  std::atomic<std::size_t> next = 0;
  const auto take_turns = [&] {
    try {
      for (std::size_t i = next++; i < count; i = next++) work(i);
    } catch (...) {
      next = count;
      throw;
    }
  };
  const auto threads = std::min<std::size_t>({count, std::thread::hardware_concurrency(), 4});
  std::vector<std::future<void>> others;
  // Where no thread can be started, the work is left to this one.
  while (others.size() + 1 < threads) others.push_back(std::async(take_turns));
  take_turns();
  for (auto& other : others) other.get();
}

/// Copying is bound by the processor, so shards are written side by side.
inline void stage(const file_set& files, const output_folder& output,
                  const progress_listener& on_progress) {
  std::vector<std::pair<pending_shard, std::filesystem::path>> jobs;
  byte_count total = 0;
  for (const auto& [name, pending] : files.shards) {
    jobs.emplace_back(pending, output.staged(name));
    total += pending.part->weight_bytes;
  }
  std::mutex one_at_a_time;
  byte_count done = 0;
  in_parallel(jobs.size(), [&](std::size_t i) {
    write_shard(jobs[i].first, jobs[i].second, [&](byte_count copied_bytes) {
      const std::scoped_lock lock(one_at_a_time);
      if (on_progress) on_progress(done += copied_bytes, total);
    });
  });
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
