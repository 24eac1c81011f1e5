#pragma once

#include <zlib.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include <fxgraph/core/bytes.hpp>
#include <fxgraph/formats/io/byte_source.hpp>

namespace fxgraph::zip {

inline constexpr std::string_view local_signature = "PK\x03\x04";
inline constexpr std::string_view central_signature = "PK\x01\x02";
inline constexpr std::string_view end_signature = "PK\x05\x06";
inline constexpr std::string_view wide_end_signature = "PK\x06\x06";
inline constexpr std::string_view locator_signature = "PK\x06\x07";
inline constexpr std::uint16_t wide_tag = 1;
inline constexpr std::uint16_t stored = 0;
inline constexpr std::uint16_t deflated = 8;

/// Bits of an entry's flags.
namespace flag {
inline constexpr std::uint16_t encrypted = 1U | 1U << 6 | 1U << 13;  ///< In any of three ways.
inline constexpr std::uint16_t streamed = 1U << 3;
inline constexpr std::uint16_t patch = 1U << 5;
inline constexpr std::uint16_t utf8_name = 1U << 11;
}  // namespace flag

/// The most that a compressed entry may take in memory. Weights are never inflated to be copied.
inline constexpr byte_count max_inflated_bytes = 1_GiB;

/// The CRC-32 of a zip entry with this content.
inline std::uint32_t checksum(std::string_view bytes) {
  return static_cast<std::uint32_t>(
      crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

/// The content of an entry, as it lies in its archive.
struct blob {
  byte_source packed;
  byte_count size = 0;
  std::uint32_t crc = 0;
  std::uint16_t method = stored;
  bool has_utf8_name = true;  ///< If not, its entry is named in code page 437.

  /// The content itself: in place if it is stored, else inflated. Throws `input_error`.
  byte_source unpacked() const {
    if (method == stored || (size == 0 && packed.size() == 0)) return packed;
    if (const byte_count larger = std::max(size, packed.size()); larger > max_inflated_bytes) {
      throw input_error("it is compressed and takes ", larger, " bytes, over the limit of 1 GiB");
    }
    constexpr byte_count best_ratio = 1032;  // Deflate can do no better.
    if (size > packed.size() * best_ratio) throw input_error("its stated size is impossible");
    std::string bytes(size, '\0');
    z_stream stream{};
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(packed.bytes().data()));
    stream.avail_in = static_cast<uInt>(packed.size());
    stream.next_out = reinterpret_cast<Bytef*>(bytes.data());
    stream.avail_out = static_cast<uInt>(size);
    const bool whole = inflateInit2(&stream, -MAX_WBITS) == Z_OK &&
                       inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
    inflateEnd(&stream);
    if (!whole) throw input_error("it does not inflate to its stated ", size, " bytes");
    return byte_source::own(packed.name(), std::move(bytes));
  }
};

/// Unpacks the entries that reading one file needs, those of archives inside it too. Together they
/// may inflate to 64 MiB plus 64 times the file's length, so a small file cannot fill the memory.
class inflater {
 public:
  explicit inflater(const byte_source& file) : allowance_(64_MiB + 64 * file.size()) {}

  /// `data.unpacked()`. Also throws `input_error` past the allowance.
  byte_source unpack(const blob& data) {
    if (data.method != stored) {
      if (data.size > allowance_) {
        throw input_error("the archive inflates to over 64 MiB plus 64 times its length; ",
                          "store its entries without compression");
      }
      allowance_ -= data.size;
    }
    return data.unpacked();
  }

  /// `unpack`, and compared with its checksum, which reads every byte. A checksum of zero stands
  /// for none, which is what torch writes after `set_crc32_options(False)`.
  byte_source verify(const blob& data) {
    byte_source content = unpack(data);
    if (data.crc == 0 || checksum(content.bytes()) == data.crc) return content;
    throw input_error("its checksum is wrong; it is damaged");
  }

 private:
  byte_count allowance_;
};

}  // namespace fxgraph::zip
