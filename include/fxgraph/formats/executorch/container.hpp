#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <fxgraph/formats/diagnose.hpp>
#include <fxgraph/formats/executorch/byte_ledger.hpp>
#include <fxgraph/formats/executorch/schema.hpp>
#include <fxgraph/formats/io/binary.hpp>

// A program and a data file are built alike: a flatbuffer with a header spliced in after its
// identifier, and then the segments that hold everything large.

namespace fxgraph::executorch {

/// Bytes 4 to 7 of a program, a bundle and a data file.
inline constexpr std::string_view program_identifier = "ET12";
inline constexpr std::string_view bundle_identifier = "BP08";
inline constexpr std::string_view data_identifier = "FT01";

/// The parts of a program or a data file.
struct container {
  byte_source whole{};
  byte_source header{};
  byte_source tables{};  ///< The flatbuffer, from the first byte of `whole`.
  std::uint64_t segment_base = 0;

  /// The segments that `list` names. Throws `input_error` if one is not in the file.
  std::vector<byte_source> segments(const flat::table& root, flat::field list) const {
    std::vector<byte_source> found;
    std::uint64_t end = 0;
    for (const flat::table& entry : root.tables(list)) {
      const auto size = entry.scalar<std::uint64_t>(slot::segment_size);
      if (size > 0 && segment_base == 0) entry.fail("no header says where the segments begin");
      const auto start =
          checked_sum(segment_base, entry.scalar<std::uint64_t>(slot::segment_offset));
      found.push_back(
          whole.slice(size == 0 ? 0 : start, size, detail::concat("segment ", found.size())));
      if (size == 0) continue;
      if (start < end) entry.fail("it begins before the segment before it ends");
      end = start + size;
    }
    return found;
  }

  /// Labels all that the readers of tensors and delegates have left.
  void label_rest(const std::vector<byte_source>& segments, byte_ledger& ledger) const {
    ledger.claim("header", header);
    ledger.fill(section::graph, tables);
    std::uint64_t end = std::min(segment_base, whole.size());
    for (const byte_source& segment : segments) {
      ledger.fill(section::unreferenced, segment);
      end = std::max(end, segment.offset() + segment.size() - whole.offset());
    }
    ledger.fill(section::padding, whole.slice(0, end, "the segments"));
    ledger.fill(section::unreferenced, whole);
  }
};

/// The program in a bundle. A bundle states no length, so its test cases are walked to find a cut.
inline byte_source unbundle(const byte_source& bundle) {
  constexpr unsigned tensor = 1;
  flat::buffer tables(bundle);
  const flat::table root = tables.root();
  for (const flat::table& suite : root.tables(slot::suites)) {
    suite.string(slot::suite_name);
    for (const flat::table& test : suite.tables(slot::cases)) {
      for (const flat::field list : {slot::case_inputs, slot::case_outputs}) {
        for (const flat::table& given : test.tables(list)) {
          if (given.choice(slot::sample) != tensor) continue;
          read_shape(given.chosen(slot::sample), slot::sample_sizes);
          given.chosen(slot::sample).bytes(slot::sample_data);
        }
      }
    }
  }
  return root.bytes(slot::bundled_program);
}

/// Whether it has the identifier of a program or a bundle.
inline bool is_program(const byte_source& source) {
  return flat::has_identifier(source.bytes(), program_identifier) ||
         flat::has_identifier(source.bytes(), bundle_identifier);
}

/// The parts of a program, or of the one in a bundle. Throws `input_error`.
inline container open_program(byte_source source) {
  if (flat::has_identifier(source.bytes(), bundle_identifier)) source = unbundle(source);
  if (!flat::has_identifier(source.bytes(), program_identifier)) {
    const std::string cause = detail::diagnose(source.bytes());
    if (!cause.empty()) throw input_error(cause);
    throw input_error("not an ExecuTorch program: bytes ", source.offset() + 4, " to ",
                      source.offset() + 7, " are not ", program_identifier);
  }
  binary_reader fields(source.bytes().substr(8), "the program's header");
  if (!fields.rest().starts_with("eh00")) return {source, source.slice(0, 8, ""), source};
  fields.take(4);
  const std::uint64_t length = fields.read<std::uint32_t>();
  const auto table_bytes = fields.read<std::uint64_t>();
  return {source, source.slice(0, 8 + length, "the header"),
          source.slice(0, table_bytes, "the program"), fields.read<std::uint64_t>()};
}

/// The parts of a data file. Throws `input_error`.
inline container open_data(const byte_source& source) {
  binary_reader fields(source.bytes().substr(8), "the data file's header");
  if (fields.take(4) != "FH01") throw input_error("the header at byte 8 is not FH01");
  const std::uint64_t length = fields.read<std::uint32_t>();
  const auto table_start = fields.read<std::uint64_t>();
  const auto table_end = checked_sum(table_start, fields.read<std::uint64_t>());
  return {source, source.slice(0, 8 + length, "the header"),
          source.slice(0, table_end, "the index"), fields.read<std::uint64_t>()};
}

}  // namespace fxgraph::executorch
