#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <fxgraph/formats/tflite/operators.hpp>
#include <fxgraph/formats/tflite/walk.hpp>

namespace fxgraph::tflite {

/// The lists at the root of a file, which its graphs refer to by index.
class contents {
  flat::buffer buffer_;

 public:
  explicit contents(const byte_source& file)
      : buffer_(file),
        source(file),
        root(buffer_.root()),
        codes(root.tables(slot::operator_codes)),
        subgraphs(root.tables(slot::subgraphs)),
        buffers(root.tables(slot::buffers)) {
    for (const flat::table& code : codes) kinds_.push_back(read_operator_kind(code));
  }

  byte_source source;
  flat::table root;
  std::vector<flat::table> codes;
  std::vector<flat::table> subgraphs;
  std::vector<flat::table> buffers;

  /// Throws `input_error` if the file lacks the operator's code.
  const operator_kind& kind_of(const flat::table& op) const {
    const auto index = op.scalar<std::uint32_t>(slot::opcode);
    return kinds_[checked_index(op, index, kinds_.size(), "operator code")];
  }

  /// The bytes of a buffer, inline or at an offset. Most are empty.
  byte_source bytes_in(const flat::table& buffer) const {
    return inline_or_outside(buffer, slot::data, slot::offset);
  }

  /// The bytes of the buffer that `holder` names. To LiteRT, 0 means none, whatever is there.
  byte_source data(const flat::table& holder, std::int64_t index) const {
    if (index == 0) return {};
    return bytes_in(buffers[checked_index(holder, index, buffers.size(), "buffer")]);
  }

  byte_source data(const flat::table& holder, flat::field index) const {
    return data(holder, holder.scalar<std::uint32_t>(index));
  }

  /// What lies past the flatbuffer at `offset`, whose size is the next field. 0 and 1 mean nothing.
  byte_source outside(const flat::table& fields, flat::field offset) const {
    const auto start = fields.scalar<std::uint64_t>(offset);
    const auto size = fields.scalar<std::uint64_t>({offset.slot + 1, offset.name});
    return source.slice(start > 1 ? start : 0, start > 1 ? size : 0, offset.name);
  }

  /// What a custom operator is given, inline or at an offset.
  byte_source custom_options(const flat::table& op) const {
    return inline_or_outside(op, slot::custom_options, slot::large_offset);
  }

  /// The subgraphs that an operator's options name.
  std::vector<std::uint32_t> called_by(const flat::table& op) const {
    std::vector<std::uint32_t> called;
    for (const auto index : indices_under({op, 'R'}, 'g', 'G')) {
      called.push_back(checked_index(op, index, subgraphs.size(), "subgraph"));
    }
    return called;
  }

 private:
  byte_source inline_or_outside(const flat::table& fields, flat::field vector,
                                flat::field offset) const {
    const byte_source held = fields.bytes(vector);
    return held.size() > 0 ? held : outside(fields, offset);
  }

  std::vector<operator_kind> kinds_;
};

}  // namespace fxgraph::tflite
