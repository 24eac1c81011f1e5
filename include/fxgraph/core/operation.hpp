#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <fxgraph/core/ids.hpp>

namespace fxgraph {

/// What an operator does, in words that are the same for every format.
enum class op_family : std::uint8_t {
  other,
  matmul,       ///< The first input's last dimension is summed away; a bias may follow.
  convolution,  ///< Transposed ones too.
  attention,
  recurrent,
  embedding,
  normalization,
  pooling,
  elementwise,
  reduction,
  layout,  ///< Reshapes, slices, joins and copies: moves elements and computes none.
  quantize,
  dequantize,
  creation,  ///< Makes a tensor from sizes alone.
  random,
  size,  ///< Reads a size, or does arithmetic on sizes.
  assertion,
  control_flow,
  delegate,
};

/// A named argument of a node, or a note about it: some values, some text, or both.
struct attribute {
  std::string name{};
  std::string text{};
  std::vector<value_id> values{};
};

}  // namespace fxgraph
