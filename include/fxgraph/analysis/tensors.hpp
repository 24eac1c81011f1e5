#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include <fxgraph/analysis/properties.hpp>
#include <fxgraph/core/graph_view.hpp>

namespace fxgraph {

/// One name of a weight. Tied weights are several names of one tensor.
struct named_tensor {
  std::string name{};
  std::string module{};
  fxgraph::dtype dtype = fxgraph::dtype::unknown;
  std::optional<std::uint64_t> elements{};
  std::optional<byte_count> bytes{};
  std::optional<storage_info> storage{};
  bool is_buffer = false;
  bool is_read = false;    ///< By a node or as an output, under this name.
  std::size_t leader = 0;  ///< The place in the list of the name that the tensor counts under.
};

namespace detail {

template <class G>
void collect_tensors(const graph_view<G>& graph, auto& tensors) {
  std::vector<bool> is_read(graph.value_count());
  for (const auto node : graph.nodes()) {
    for (const auto input : node.inputs()) is_read[input.id()] = true;
  }
  for (const value_id id : graph.outputs()) is_read[id] = true;
  for (const auto value : graph.values()) {
    if (!value.is_weight()) continue;
    tensors.push_back({value.name().empty() ? value.label() : std::string(value.name()),
                       std::string(value.module()), value.dtype(), of::elements(value),
                       value.bytes(), value.storage(), value.is_buffer(), is_read[value.id()],
                       tensors.size()});
  }
  for (const auto node : graph.nodes()) {
    for (const auto& body : node.bodies()) detail::collect_tensors(graph_view(body), tensors);
  }
}

/// Goes through the views of each storage, largest first. One that repeats the last is a name for
/// it. One for which the storage has no room left must overlap others, and joins the largest.
void tie_tensors(auto& tensors) {
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (tensors[i].storage) order.push_back(i);
  }
  const auto place = [&](std::size_t i) {
    const auto& tensor = tensors[i];
    return std::tuple(tensor.storage->id, ~tensor.bytes.value_or(0), tensor.storage->offset);
  };
  std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return place(a) < place(b); });

  std::size_t largest = 0;
  byte_count taken = 0;
  for (std::size_t i = 0; i < order.size(); ++i) {
    auto& tensor = tensors[order[i]];
    const byte_count bytes = tensor.bytes.value_or(0);
    if (i == 0 || tensors[largest].storage->id != tensor.storage->id) {
      largest = order[i];
      taken = bytes;
    } else if (place(order[i]) == place(order[i - 1])) {
      tensor.leader = tensors[order[i - 1]].leader;
    } else if (checked_sum(taken, bytes) > tensor.storage->bytes.value_or(0)) {
      tensor.leader = largest;
    } else {
      taken += bytes;
    }
  }
}

}  // namespace detail

/// Every name of every weight, nested bodies included. To count tied weights once, and disjoint
/// slices of one storage each, count those whose `leader` is their own place. O(V log V + E).
template <class G, class Tensor = named_tensor>
std::vector<Tensor> list_tensors(const graph_view<G>& graph) {
  std::vector<Tensor> tensors;
  detail::collect_tensors(graph, tensors);
  detail::tie_tensors(tensors);
  return tensors;
}

/// Calls `function` with the leading name of each tensor.
template <class G>
void for_each_tensor(const graph_view<G>& graph, auto&& function) {
  const auto tensors = list_tensors(graph);
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (tensors[i].leader == i) function(tensors[i]);
  }
}

}  // namespace fxgraph
