#pragma once

#include <algorithm>
#include <cstddef>
#include <unordered_map>
#include <vector>

#include <fxgraph/formats/pt2/program.hpp>

namespace fxgraph::pt2 {

/// A buffer that a shard rewrites. The shard takes it as an input and returns its next value, so
/// that nothing is lost when the shard is unloaded.
struct carried_buffer {
  value_id buffer = no_id;
  value_id next = no_id;  ///< The buffer itself, if it is written in place.
  node_id write_back = no_id;
};

/// The buffers of `part` that the plan carries, by rising id. A plan's file holds plain elements
/// under one name, so a buffer that is strided or tied stays inside its shard.
inline std::vector<carried_buffer> carried_buffers(const program& source, const graph& whole,
                                                   const shard& part) {
  if (source.written_weights.empty()) return {};
  std::unordered_map<std::size_t, std::size_t> names_on;
  for (const value_id id : part.weights) ++names_on[whole.values[id].storage->id];
  std::vector<carried_buffer> carried;
  for (const value_id id : part.weights) {
    const value& buffer = whole.values[id];
    if (!buffer.is_buffer || !std::ranges::binary_search(source.written_weights, id)) continue;
    const graph_reader::origin& from = source.origins[id];
    const bool is_plain = source.weights.at(id).stored->layout && buffer.bytes &&
                          from.table == "tensor_values" && is_contiguous(*from.meta);
    if (is_plain && names_on[buffer.storage->id] == 1) carried.push_back({id, id});
  }
  std::ranges::sort(carried, {}, &carried_buffer::buffer);

  for (const node_id id : part.nodes) {
    if (carried.empty() || !source.is_write_back(id)) continue;
    const auto& inputs = whole.nodes[id].inputs;
    const auto found = std::ranges::lower_bound(carried, inputs[0], {}, &carried_buffer::buffer);
    if (found != carried.end() && found->buffer == inputs[0]) *found = {inputs[0], inputs[1], id};
  }
  return carried;
}

}  // namespace fxgraph::pt2
