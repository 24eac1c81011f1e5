#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <fxgraph/analysis/keyed_states.hpp>
#include <fxgraph/analysis/tensors.hpp>
#include <fxgraph/analysis/total_weight.hpp>

// Three analyzers of a graph's tensors. Each counts tied weights once, and enters nested bodies.

namespace fxgraph {

/// Counts by name, such as elements by module.
using named_counts = grouped<std::string, std::uint64_t>;

/// The result of `parameters`, in elements.
struct parameter_counts {
  std::uint64_t total = 0;
  std::uint64_t buffers = 0;  ///< Not in the other figures. A checkpoint does not mark its own.
  named_counts by_module{};
  named_counts by_dtype{};
  std::vector<std::string> uncounted{};  ///< Weights of unknown shape.

  void fields(auto&& field) const {
    field("total", total), field("buffers", buffers), field("by_module", by_module);
    field("by_dtype", by_dtype), field("uncounted", uncounted);
  }
};

/// An analyzer that counts the elements of the weights: in all, by module and by dtype.
struct parameters {
  static constexpr std::string_view key = "parameters";
  static constexpr std::string_view summary = "Elements of the weights, by module and by dtype";

  std::size_t depth = 1;  ///< How many components of a module's path to keep; 0 for all.
  parameter_counts counts{};

  void settings(auto&& setting) { setting("depth", depth); }

  template <class G, class Table = detail::keyed_states<std::string, std::uint64_t>>
  void on_graph(const graph_view<G>& graph) {
    Table modules;
    Table dtypes;
    for_each_tensor(graph, [&](const auto& tensor) {
      if (!tensor.elements) return counts.uncounted.push_back(tensor.name);
      std::uint64_t& total = tensor.is_buffer ? counts.buffers : counts.total;
      total = checked_sum(total, *tensor.elements);
      if (tensor.is_buffer) return;
      modules.at(leading_path(tensor.module, depth)) += *tensor.elements;
      dtypes.at(name_of(tensor.dtype)) += *tensor.elements;
    });
    counts.by_module = modules.sorted();
    counts.by_dtype = dtypes.sorted();
  }
  const parameter_counts& result() const { return counts; }
};

/// An analyzer of what the weights would take if no floating-point element were wider than each of
/// `widths`. Other tensors stay as they are, and the scales that quantising adds are not counted.
struct size_at_bits {
  static constexpr std::string_view key = "size_at_bits";
  static constexpr std::string_view summary = "Bytes of the weights at other bit widths";

  std::vector<std::size_t> widths{16, 8, 4};
  grouped<std::size_t, byte_total> sizes{};

  void settings(auto&& setting) { setting("widths", widths); }

  void on_graph(const auto& graph) {
    for (const std::size_t width : widths) {
      if (width == 0) throw input_error("a width must be at least 1 bit");
      byte_total total;
      for_each_tensor(graph, [&](const auto& tensor) { total.add(bytes_at(width, tensor)); });
      sizes.emplace_back(width, total);
    }
  }
  const auto& result() const { return sizes; }

 private:
  static std::optional<byte_count> bytes_at(std::size_t width, const auto& tensor) {
    if (tensor.dtype == dtype::unknown) return std::nullopt;
    const bool is_float = tensor.dtype >= dtype::float4_e2m1fn && tensor.dtype <= dtype::float64;
    if (!is_float || bits_of(tensor.dtype) <= width) return tensor.bytes;
    if (!tensor.elements) return std::nullopt;
    return (checked_product(*tensor.elements, width) + 7) / 8;
  }
};

/// The result of `unused_weights`.
struct unused_list {
  byte_total total{};
  std::vector<std::string> names{};

  void fields(auto&& field) const { total.fields(field), field("names", names); }
};

/// An analyzer that lists the weights that no node reads and the graph does not return, under any
/// of their names. A graph without nodes, such as a checkpoint, cannot tell, and gives nothing.
struct unused_weights {
  static constexpr std::string_view key = "unused_weights";
  static constexpr std::string_view summary = "Weights that nothing reads";

  std::optional<unused_list> unused{};

  void on_graph(const auto& graph) {
    if (graph.node_count() == 0) return;
    auto tensors = list_tensors(graph);
    for (const auto& tensor : tensors) tensors[tensor.leader].is_read |= tensor.is_read;
    unused_list found;
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      if (tensors[i].leader != i || tensors[i].is_read) continue;
      found.total.add(tensors[i].bytes);
      found.names.push_back(tensors[i].name);
    }
    unused = std::move(found);
  }
  const auto& result() const { return unused; }
};

}  // namespace fxgraph
