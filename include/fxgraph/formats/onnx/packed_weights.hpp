#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include <fxgraph/formats/onnx/indexing_rules.hpp>

// onnxruntime's quantisers store narrow weights as plain bytes. Only their readers tell what they
// hold.

namespace fxgraph::onnx {

/// The dtype and shape, without padding, of the weight that a known operator unpacks, if it does.
inline std::optional<facts> unpacked_weight(const call& c) try {
  const bool gathers = c.op == "GatherBlockQuantized";
  if (!gathers && c.op != "MatMulNBits" && c.op != "MatMulBnb4") return std::nullopt;
  const facts& packed = c.in(gathers ? 0 : 1);
  require(packed.tensor && packed.type == dtype::uint8);
  const std::int64_t per_byte = rules::elements_per_byte(c);
  terms room = need(packed.dims);
  pick(room, -1) = pick(room, -1) * per_byte;
  const terms dims = gathers ? room : terms{c.integer("N"), c.integer("K")};
  require(std::ranges::min(numbers_of(dims)) > 0 &&
          need(product(dims).number) <= need(product(room).number));
  const dtype type = per_byte == 1 ? dtype::uint8 : per_byte == 2 ? dtype::uint4 : dtype::uint2;
  return facts{.type = type, .dims = dims, .tensor = packed.tensor};
} catch (const not_known&) {
  return std::nullopt;
}

}  // namespace fxgraph::onnx
