#pragma once

#include <cstddef>
#include <optional>
#include <ranges>
#include <utility>

#include <fxgraph/adapt/indexed_range.hpp>
#include <fxgraph/adapt/linked_graph.hpp>
#include <fxgraph/adapt/projection.hpp>

namespace fxgraph {
namespace detail {

template <class Layers, class Weight, class Output>
struct layer_source {
  indexed_range<Layers> layers;
  Weight weight_of;
  Output output_of;

  std::size_t node_count() const { return layers.size(); }
  std::size_t tensor_count() const { return layers.size(); }
  auto weight(std::size_t layer) const { return project_size(weight_of, layers[layer]); }
  auto size(std::size_t layer) const { return project_size(output_of, layers[layer]); }
  void for_each_write(auto add) const {
    for (std::size_t i = 0; i < layers.size(); ++i) add(i, i);
  }
  void for_each_read(auto add) const {
    for (std::size_t i = 1; i < layers.size(); ++i) add(i, i - 1);
  }
};

}  // namespace detail

/// A chain from a range of layers, each of which feeds the next. `weight` and `output` give a
/// layer's two sizes. It refers to a named range and takes over a temporary one. Linear.
template <std::ranges::forward_range Layers,
          size_projection<std::ranges::range_value_t<Layers>> Weight,
          size_projection<std::ranges::range_value_t<Layers>> Output>
auto from_layers(Layers&& layers, Weight weight, Output output) {
  return linked_graph(detail::layer_source<Layers, Weight, Output>{
      detail::indexed_range<Layers>(std::forward<Layers>(layers)), std::move(weight),
      std::move(output)});
}

}  // namespace fxgraph
