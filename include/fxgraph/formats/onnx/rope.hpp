#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <protozero/pbf_writer.hpp>

#include <fxgraph/formats/io/output_file.hpp>

namespace fxgraph::onnx {

/// The bytes of a message that is being written. Runs of a file are only referred to, so a
/// message's length is known without its weights ever being in memory.
class rope {
 public:
  std::uint64_t size() const { return size_; }

  void append(std::string_view bytes) {
    pieces_.back().text += bytes;
    size_ += bytes.size();
  }

  void append(const byte_source& run) {
    pieces_.back().run = run;
    pieces_.emplace_back();
    size_ += run.size();
  }

  /// Appends `inner` as a field.
  void nest(std::uint32_t tag, const rope& inner) {
    std::string header;
    constexpr auto delimited =
        static_cast<std::uint32_t>(protozero::pbf_wire_type::length_delimited);
    protozero::add_varint_to_buffer(&header, tag << 3 | delimited);
    protozero::add_varint_to_buffer(&header, inner.size_);
    append(header);
    for (const piece& next : inner.pieces_) {
      append(next.text);
      if (next.run) append(*next.run);
    }
  }

  /// Appends the fields that `fill` gives a protozero writer.
  void encode(auto fill) {
    std::string fields;
    protozero::pbf_writer out(fields);
    fill(out);
    append(fields);
  }

  void write(output_file& out) const {
    std::string pending;  // Short pieces are gathered into one write.
    for (const piece& next : pieces_) {
      const bool is_long = next.run && next.run->size() >= gathered;
      pending += next.text;
      if (next.run && !is_long) pending += next.run->copy();
      if (is_long || pending.size() >= gathered) out.write(std::exchange(pending, {}));
      if (is_long) out.copy(*next.run);
    }
    out.write(pending);
  }

 private:
  static constexpr std::uint64_t gathered = 64_KiB;

  struct piece {
    std::string text{};
    std::optional<byte_source> run{};
  };

  std::vector<piece> pieces_{1};
  std::uint64_t size_ = 0;
};

}  // namespace fxgraph::onnx
