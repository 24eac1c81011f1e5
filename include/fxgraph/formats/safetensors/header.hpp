#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/config/json_document.hpp>
#include <fxgraph/core/shape.hpp>
#include <fxgraph/formats/io/binary.hpp>
#include <fxgraph/formats/io/byte_source.hpp>

// A safetensors file is the length of a header, the header as JSON, and then each tensor's bytes.

namespace fxgraph::safetensors {

/// The format's own limit.
inline constexpr byte_count max_header_bytes = 100'000'000;
/// The member of a header that holds text about the file, and is no tensor.
inline constexpr std::string_view notes_key = "__metadata__";

/// The dtype of "F32" and its like; `unknown` for a code that is not the format's.
inline dtype dtype_of_code(std::string_view code) {
  using enum dtype;
  static constexpr std::array<std::pair<std::string_view, dtype>, 22> codes{{
      // clang-format off
      {"F32", float32}, {"F16", float16}, {"BF16", bfloat16}, {"F64", float64}, {"BOOL", boolean},
      {"I8", int8}, {"I16", int16}, {"I32", int32}, {"I64", int64},
      {"U8", uint8}, {"U16", uint16}, {"U32", uint32}, {"U64", uint64}, {"C64", complex64},
      {"F4", float4_e2m1fn}, {"F6_E2M3", float6_e2m3fn}, {"F6_E3M2", float6_e3m2fn},
      {"F8_E4M3", float8_e4m3fn}, {"F8_E5M2", float8_e5m2}, {"F8_E8M0", float8_e8m0fnu},
      {"F8_E4M3FNUZ", float8_e4m3fnuz}, {"F8_E5M2FNUZ", float8_e5m2fnuz},
      // clang-format on
  }};
  const auto found = std::ranges::find(codes, code, &std::pair<std::string_view, dtype>::first);
  return found == codes.end() ? unknown : found->second;
}

/// An entry of a header, with its bytes in place.
struct tensor {
  std::string name{};
  std::string code{};  ///< Its dtype, as the file spells it.
  fxgraph::shape shape{};
  byte_source data{};
};

/// What a file says of itself.
struct header {
  byte_count size = 0;            ///< With the field that gives its length.
  std::vector<tensor> tensors{};  ///< In the order of their bytes.
  std::map<std::string, std::string> notes{};
};

/// No text has the four zero bytes that end any plausible length.
inline bool has_signature(std::string_view bytes) {
  return bytes.size() > 8 && bytes.substr(4, 5) == std::string_view("\0\0\0\0{", 5);
}

/// An entry whose offsets count from byte `start` of `file`. Throws `input_error`.
inline tensor read_tensor(json_view fields, const byte_source& file, byte_count start) {
  tensor read{std::string(fields.key()), std::string(fields["dtype"].string())};
  for (const json_view size : fields["shape"].items()) read.shape.emplace_back(size.count());
  if (read.shape.size() > 64) fields.fail("it has over 64 dimensions");
  std::vector<std::uint64_t> ends;
  for (const json_view end : fields["data_offsets"].items()) ends.push_back(end.count());
  if (ends.size() != 2 || ends[0] > ends[1]) fields["data_offsets"].fail("expected [begin, end]");
  const byte_count size = ends[1] - ends[0];
  const auto needed =
      within(read.name, [&] { return tensor_bytes(dtype_of_code(read.code), read.shape); });
  if (needed && needed != size) {
    fields.fail("its dtype and shape need ", *needed, " bytes, but its offsets span ", size);
  }
  read.data = file.slice(start + ends[0], size, read.name);
  return read;
}

/// Touches no tensor. Throws `input_error`.
inline header read_header(const byte_source& file) {
  binary_reader in(file.bytes(), "the header");
  const auto length = in.read<std::uint64_t>();
  if (length > max_header_bytes) {
    throw input_error("the header claims ", length, " bytes, over the limit of 100,000,000");
  }
  const json_document document(in.take(length));
  header read{in.position()};

  byte_count end = 0;  // First, so that a file that is cut off is told its whole length.
  for (const json_view fields : document.root().members()) {
    if (fields.key() == notes_key) continue;
    for (const json_view offset : fields["data_offsets"].items())
      end = std::max(end, offset.count());
  }
  if (end > in.rest().size()) {
    throw input_error("the file is cut off: it should have ", read.size + end, " bytes, and has ",
                      file.size());
  }
  for (const json_view fields : document.root().members()) {
    if (fields.key() != notes_key) read.tensors.push_back(read_tensor(fields, file, read.size));
  }
  for (const json_view note : document.root().members_of(notes_key)) {
    read.notes.emplace(note.key(), note.string());
  }
  std::ranges::stable_sort(read.tensors, {}, [](const tensor& t) { return t.data.offset(); });
  return read;
}

}  // namespace fxgraph::safetensors
