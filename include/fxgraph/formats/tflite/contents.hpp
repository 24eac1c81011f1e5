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

  const operator_kind& kind_of(const flat::table& op) const {
    const auto index = op.scalar<std::uint32_t>(slot::opcode);
    return kinds_[checked_index(op, index, kinds_.size(), "operator code")];
  }

  /// The bytes of the buffer that `holder` names. Most are empty, and buffer 0 need not exist.
  byte_source data(const flat::table& holder, std::int64_t index) const {
    if (index == 0 && buffers.empty()) return {};
    const flat::table& fields = buffers[checked_index(holder, index, buffers.size(), "buffer")];
    return fields.has(slot::data) && fields.bytes(slot::data).size() > 0
               ? fields.bytes(slot::data)
               : outside(fields, slot::offset);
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

  byte_source custom_options(const flat::table& op) const {
    const byte_source large = outside(op, slot::large_offset);
    return large.size() > 0 ? large : op.bytes(slot::custom_options);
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
  std::vector<operator_kind> kinds_;
};

}  // namespace fxgraph::tflite
