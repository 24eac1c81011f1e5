#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include <fxgraph/formats/io/binary.hpp>
#include <fxgraph/formats/io/output_file.hpp>
#include <fxgraph/formats/zip/blob.hpp>

namespace fxgraph::zip {

/// Writes a zip file whose entries begin at multiples of 64, as torch's do, so that they can be
/// mapped. The same entries always give the same bytes. A name of over 65,535 bytes throws
/// `input_error`.
class writer {
 public:
  explicit writer(output_file& out) : out_(&out) {}

  /// Stores `content` without compression.
  void add(std::string_view name, std::string_view content) {
    write_header(name, flag::utf8_name, stored, checksum(content), content.size(), content.size());
    out_->write(content);
  }

  /// Copies an entry of another archive whole, and so its checksum and its name's encoding too.
  void add(std::string_view name, const blob& content) {
    write_header(name, content.has_utf8_name ? flag::utf8_name : 0, content.method, content.crc,
                 content.packed.size(), content.size);
    out_->copy(content.packed);
  }

  /// Writes the directory. Nothing may be added afterwards.
  void finish() {
    const std::uint64_t offset = out_->size();
    const std::uint64_t size = directory_.size();
    std::string end(wide_end_signature);
    append_fields<std::uint64_t>(end, 44);
    append_fields<std::uint16_t>(end, version, version);
    append_fields<std::uint32_t>(end, 0, 0);
    append_fields<std::uint64_t>(end, count_, count_, size, offset);

    end += locator_signature;
    append_fields<std::uint32_t>(end, 0);
    append_fields<std::uint64_t>(end, offset + size);
    append_fields<std::uint32_t>(end, 1);

    end += end_signature;
    const auto count = std::min<std::uint64_t>(count_, UINT16_MAX);
    append_fields<std::uint16_t>(end, 0, 0, count, count);
    append_fields<std::uint32_t>(end, narrow(size), narrow(offset));
    append_fields<std::uint16_t>(end, 0);
    out_->write(directory_ + end);
  }

 private:
  static constexpr std::uint16_t version = 45;  // The first with zip64.
  static constexpr std::uint64_t alignment = 64;

  static std::uint64_t narrow(std::uint64_t number) {
    return std::min<std::uint64_t>(number, UINT32_MAX);
  }

  static std::string wide_field(const std::string& numbers) {
    std::string field;
    if (!numbers.empty()) append_fields<std::uint16_t>(field, wide_tag, numbers.size());
    return field + numbers;
  }

  void write_header(std::string_view name, std::uint16_t flags, std::uint16_t method,
                    std::uint32_t crc, std::uint64_t packed_size, std::uint64_t size) {
    if (name.size() > UINT16_MAX) throw input_error("a zip entry's name is over 65,535 bytes long");
    const std::uint64_t offset = out_->size();
    const bool is_large = std::max(size, packed_size) >= UINT32_MAX;
    std::string wide;
    if (is_large) append_fields<std::uint64_t>(wide, size, packed_size);

    constexpr std::uint16_t first_of_january_1980 = 0x21;
    std::string common;
    append_fields<std::uint16_t>(common, version, flags, method, 0, first_of_january_1980);
    append_fields<std::uint32_t>(common, crc, is_large ? UINT32_MAX : packed_size,
                                 is_large ? UINT32_MAX : size);
    append_fields<std::uint16_t>(common, name.size());

    std::string extra = wide_field(wide) + "FB";  // The tag that torch pads with.
    const std::uint64_t unpadded = offset + 30 + name.size() + extra.size() + 2;
    const std::uint64_t padding = (alignment - unpadded % alignment) % alignment;
    append_fields<std::uint16_t>(extra, padding);
    extra.append(padding, '\0');
    std::string local = std::string(local_signature) + common;
    append_fields<std::uint16_t>(local, extra.size());
    out_->write(local.append(name) + extra);

    if (offset >= UINT32_MAX) append_fields<std::uint64_t>(wide, offset);
    extra = wide_field(wide);
    directory_ += central_signature;
    append_fields<std::uint16_t>(directory_, version);
    directory_ += common;
    append_fields<std::uint16_t>(directory_, extra.size(), 0, 0, 0);
    append_fields<std::uint32_t>(directory_, 0, narrow(offset));
    directory_.append(name).append(extra);
    ++count_;
  }

  output_file* out_;
  std::string directory_;
  std::uint64_t count_ = 0;
};

}  // namespace fxgraph::zip
