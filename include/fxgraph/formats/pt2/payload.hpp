#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include <fxgraph/core/graph.hpp>
#include <fxgraph/formats/torch_save/tensor.hpp>
#include <fxgraph/formats/zip/blob.hpp>

namespace fxgraph::pt2 {

/// Names are copied for each of their uses, so a longer one is refused.
inline constexpr std::size_t max_name_bytes = 4096;

/// Where a parameter, buffer or constant is stored.
struct payload {
  bool is_constant = false;  ///< torch keeps constants in a folder apart from weights.
  storage_info storage{};
  std::optional<torch_save::tensor_layout> layout{};  ///< Absent for a pickled object.
  std::string file_name{};                            ///< Of its blob, in that folder.
  zip::blob blob{};
  std::string config{};                     ///< Its entry for the folder's config file, as JSON.
  std::string obstacle{};                   ///< Why a shard cannot hold it, if that is so.
  std::optional<byte_count> inner_bytes{};  ///< Of the plain tensors in a tensor subclass.
};

/// Payloads by their dotted names.
using payload_table = std::map<std::string, payload, std::less<>>;

/// Puts a weight on its payload's storage. Where the graph gives it no type, it gets the payload's.
inline void attach(const payload& stored, value& weight) {
  weight.storage = stored.storage;
  if (stored.layout && !weight.shape) {
    weight.dtype = stored.layout->dtype;
    weight.shape = stored.layout->dims();
    weight.bytes = tensor_bytes(weight.dtype, *weight.shape);
  }
  // A quantised subclass poses as the float tensor that it stands for.
  if (stored.inner_bytes && stored.inner_bytes != weight.bytes) {
    weight.dtype = dtype::unknown;
    weight.bytes = stored.inner_bytes;
  }
}

}  // namespace fxgraph::pt2
