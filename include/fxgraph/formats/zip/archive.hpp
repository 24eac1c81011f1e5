#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <fxgraph/formats/byte_map.hpp>
#include <fxgraph/formats/io/binary.hpp>
#include <fxgraph/formats/zip/blob.hpp>

// The zip libraries at hand hide where an entry's bytes lie, or misread entries past 4 GiB. Weights
// must be copied from there, so the directory is read here.

namespace fxgraph::zip {

/// A line of the central directory.
struct entry {
  std::string_view name;
  std::uint64_t header_offset = 0;
  byte_count packed_size = 0;
  byte_count size = 0;
  std::uint32_t crc = 0;
  std::uint16_t flags = 0;
  std::uint16_t method = 0;
};

/// The directory of a zip file, which may lie inside another. Every fault throws `input_error`.
class archive {
 public:
  /// Whether it begins with an entry, as torch requires.
  static bool has_signature(const byte_source& source) {
    return source.bytes().starts_with(local_signature);
  }

  /// Linear in the directory; no entry is touched.
  explicit archive(byte_source source) : source_(std::move(source)) {
    binary_reader lines(find_directory().bytes(), "the zip directory");
    byte_count room = source_.size();
    while (!lines.rest().empty()) {
      entries_.push_back(read_entry(lines));
      // Entries that share their bytes would let a small file be read many times over.
      if (entries_.back().packed_size > room) {
        throw input_error("the zip's entries overlap or pass its end, from ", entries_.back().name);
      }
      room -= entries_.back().packed_size;
      if (!index_.emplace(entries_.back().name, entries_.size() - 1).second) {
        throw input_error("the zip has two entries called ", entries_.back().name);
      }
    }
  }

  /// In the order of the directory.
  const std::vector<entry>& entries() const { return entries_; }

  /// The entry of this name. If there is none, `find` gives null and `at` throws.
  const entry* find(std::string_view name) const {
    const auto found = index_.find(name);
    return found == index_.end() ? nullptr : &entries_[found->second];
  }
  const entry& at(std::string_view name) const {
    if (const entry* found = find(name)) return *found;
    throw input_error("the archive lacks ", name);
  }

  /// An entry's bytes as they are stored.
  blob open(const entry& file) const { return locate(file).data; }

  /// Labels all the archive's own bytes, and calls `label_data(entry, blob)` for each entry's.
  void map_bytes(byte_map& map, auto label_data) const {
    constexpr std::string_view headers = "zip_headers";
    for (const entry& file : entries_) {
      const auto [data, extra_size] = locate(file);
      const std::uint64_t header = source_.offset() + file.header_offset;
      const std::uint64_t extra = data.packed.offset() - extra_size;
      map.add(headers, header, extra - header);
      map.add(section::padding, extra, extra_size);  // torch aligns entries with this field.
      label_data(file, data);
      map.add(headers, data.packed.offset() + data.packed.size(), descriptor_size(file, data));
    }
    map.add(headers, source_.offset() + directory_offset_, source_.size() - directory_offset_);
  }

 private:
  static constexpr std::uint64_t local_header_size = 30;

  /// Where the end record begins. Its signature may recur in its own fields and in its comment, so
  /// the one whose comment ends the file is chosen, and failing that the last.
  std::size_t find_end_record() const {
    constexpr std::size_t end_size = 22;
    const std::string_view bytes = source_.bytes();
    const std::size_t tail = bytes.size() - std::min(bytes.size(), end_size + UINT16_MAX);
    std::optional<std::size_t> last;
    for (std::size_t after = bytes.size(); after >= tail + end_size; --after) {
      const std::size_t at = after - end_size;
      if (!bytes.substr(at).starts_with(end_signature)) continue;
      const auto comment_size = binary_reader(bytes.substr(after - 2), "").read<std::uint16_t>();
      if (after + comment_size == bytes.size()) return at;
      last = last.value_or(at);
    }
    if (last) return *last;
    throw input_error("the zip archive is cut off: it ends after ", bytes.size(),
                      " bytes without its directory; was the download interrupted?");
  }

  byte_source find_directory() {
    const std::string_view bytes = source_.bytes();
    const std::size_t end = find_end_record();
    binary_reader record(bytes.substr(end), "the zip's end record");
    record.take(4);
    std::uint32_t disk = record.read<std::uint16_t>();
    record.take(6);  // The directory's disk, and the counts of entries.
    std::uint64_t size = record.read<std::uint32_t>();
    directory_offset_ = record.read<std::uint32_t>();

    if (end >= 20 && bytes.substr(end - 20).starts_with(locator_signature)) {
      const auto offset = binary_reader(bytes.substr(end - 12), "").read<std::uint64_t>();
      binary_reader wide(source_.slice(offset, 56, "the zip64 end record").bytes(), "");
      if (wide.take(4) != wide_end_signature) {
        throw input_error("the zip archive is cut off or damaged: its zip64 end record is not ",
                          "where it should be");
      }
      wide.take(12);  // Its own size, and versions.
      disk = wide.read<std::uint32_t>();
      wide.take(20);
      size = wide.read<std::uint64_t>();
      directory_offset_ = wide.read<std::uint64_t>();
    }
    // Disks count from 0, but torch also reads a lone disk that is numbered 1.
    if (disk > 1) throw input_error("this is one part of a zip that spans several files");
    return source_.slice(directory_offset_, size, "the zip directory");
  }

  entry read_entry(binary_reader& line) const {
    if (line.take(4) != central_signature) {
      throw input_error("the zip directory is damaged at byte ",
                        source_.offset() + directory_offset_ + line.position() - 4);
    }
    entry file;
    line.take(4);  // Versions.
    file.flags = line.read<std::uint16_t>();
    file.method = line.read<std::uint16_t>();
    line.take(4);  // Time and date.
    file.crc = line.read<std::uint32_t>();
    file.packed_size = line.read<std::uint32_t>();
    file.size = line.read<std::uint32_t>();
    const auto name_size = line.read<std::uint16_t>();
    const auto extra_size = line.read<std::uint16_t>();
    const auto comment_size = line.read<std::uint16_t>();
    line.take(8);  // Disk and attributes.
    file.header_offset = line.read<std::uint32_t>();
    file.name = line.take(name_size);
    for (binary_reader extra(line.take(extra_size), "a zip extra field");
         extra.rest().size() >= 4;) {
      const auto tag = extra.read<std::uint16_t>();
      binary_reader field(extra.take(extra.read<std::uint16_t>()), "a zip64 field");
      for (std::uint64_t* number : {&file.size, &file.packed_size, &file.header_offset}) {
        if (tag == wide_tag && *number == UINT32_MAX) *number = field.read<std::uint64_t>();
      }
    }
    line.take(comment_size);
    return file;
  }

  struct location {
    blob data;
    std::uint64_t extra_size;
  };

  location locate(const entry& file) const {
    if ((file.flags & flag::encrypted) != 0) throw input_error(file.name, " is encrypted");
    if ((file.flags & flag::patch) != 0)
      throw input_error(file.name, " is a patch to another file");
    if (file.method != stored && file.method != deflated) {
      throw input_error(file.name, " uses zip method ", file.method, "; only deflate is read");
    }
    const auto header = source_.slice(file.header_offset, local_header_size, file.name).copy();
    if (!header.starts_with(local_signature) ||
        (file.method == stored && file.size != file.packed_size)) {
      throw input_error("the zip header of ", file.name, " at byte ",
                        source_.offset() + file.header_offset, " is damaged");
    }
    binary_reader sizes(std::string_view(header).substr(26), "");
    const std::uint64_t name_size = sizes.read<std::uint16_t>();
    const std::uint64_t extra_size = sizes.read<std::uint16_t>();
    const std::uint64_t start = file.header_offset + local_header_size + name_size + extra_size;
    return {blob{source_.slice(start, file.packed_size, file.name), file.size, file.crc,
                 file.method, (file.flags & flag::utf8_name) != 0},
            extra_size};
  }

  /// The record that follows the data of a streamed entry repeats its sizes, in 4 or 8 bytes each.
  std::uint64_t descriptor_size(const entry& file, const blob& data) const {
    if ((file.flags & flag::streamed) == 0) return 0;
    const std::uint64_t start = data.packed.offset() + data.packed.size() - source_.offset();
    const std::string record = source_.slice(start, 24, file.name).copy();
    const std::size_t sizes_at = record.starts_with("PK\x07\x08") ? 8 : 4;
    std::string wide_sizes;
    append_fields<std::uint64_t>(wide_sizes, file.packed_size, file.size);
    return sizes_at + (record.substr(sizes_at, 16) == wide_sizes ? 16 : 8);
  }

  byte_source source_;
  std::uint64_t directory_offset_ = 0;
  std::vector<entry> entries_;
  std::unordered_map<std::string_view, std::size_t> index_;
};

}  // namespace fxgraph::zip
