#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <fxgraph/core/ids.hpp>

namespace fxgraph {

/// What an operator does, in words that are the same for every format.
enum class op_family : std::uint8_t {
  other,
  matmul,       ///< This family and the next three should list their `dot_products`.
  convolution,  ///< Transposed ones too.
  attention,
  recurrent,
  embedding,
  normalization,
  pooling,  ///< Resampling too.
  elementwise,
  reduction,
  layout,  ///< Reshapes, slices, joins and copies: moves elements and computes none.
  quantize,
  dequantize,
  creation,  ///< Makes a tensor from sizes alone.
  random,
  size,  ///< Reads a size, or does arithmetic on sizes.
  assertion,
  control_flow,  ///< Runs its bodies any number of times.
  call,          ///< Runs its body once, as a function or a `no_grad` block does.
  delegate,
};

/// A named argument of a node, or a note about it: some values, some text, or both.
struct attribute {
  std::string name{};
  std::string text{};
  std::vector<value_id> values{};
};

/// Where a node multiplies and accumulates: it takes one dot product for each element of its first
/// result (or of input `per_input`), as long as the axes `first` to `last` of input `along`, taken
/// together. Inputs go by their place in the node's list, and a negative axis counts from the end.
/// A node with none is reported as uncounted, never guessed.
///
///     a @ b                             {.along = 0}
///     bias + a @ b, the bias first      {.along = 1}
///     transposed(a) @ b                 {.along = 0, .first = -2, .last = -2}
///     x @ transposed(w), w [out, in]    {.along = 1}
///     convolution, w [out, ...]         {.along = 1, .first = 1}, whatever the groups
///     depthwise, w [1, h, w, out]       {.along = 1, .first = 0, .last = 2}
///     transposed convolution,
///         w [in, ...]                   {.along = 1, .first = 1, .per_input = 0}
///         w [out, h, w, in], x third    {.along = 1, .first = 0, .last = 2, .per_input = 2}
///     attention(q, k, v), k [.., s, e]  {.along = 1, .first = -2, .last = -2, .per_input = 0},
///                                       {.along = 1, .first = -2, .last = -2}
struct dot_products {
  std::uint32_t along = 0;
  int first = -1;
  int last = -1;
  std::optional<std::uint32_t> per_input{};
};

}  // namespace fxgraph
