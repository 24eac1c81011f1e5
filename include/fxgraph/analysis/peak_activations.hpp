#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include <fxgraph/analysis/total_weight.hpp>
#include <fxgraph/core/ids.hpp>

namespace fxgraph {

/// An analyzer of the most bytes of activations that are alive at once, if the nodes run in order
/// and each value is freed after its last reader. A view counts as a copy, and no kernel's scratch
/// space counts.
class peak_activations {
 public:
  static constexpr std::string_view key = "peak_activations";
  static constexpr std::string_view summary = "The most bytes of activations alive at once";
  static constexpr bool in_run_order = true;

  void on_graph(const auto& graph) {
    readers_left_.assign(graph.value_count(), 0);
    for (const auto node : graph.nodes()) {
      for (const auto value : node.inputs()) ++readers_left_[value.id()];
    }
    for (const value_id id : graph.outputs()) ++readers_left_[id];  // The caller is a reader too.
    for (const value_id id : graph.inputs()) {
      if (readers_left_[id] > 0) allocate(graph.value(id));
    }
  }

  void on_node(const auto& node) {
    for (const auto value : node.outputs()) allocate(value);
    for (const auto value : node.outputs()) {
      if (readers_left_[value.id()] == 0) release(value);
    }
    for (const auto value : node.inputs()) {
      if (--readers_left_[value.id()] == 0 && !value.is_weight()) release(value);
    }
  }

  byte_total result() const { return peak_; }

 private:
  void allocate(const auto& value) {
    alive_ = checked_sum(alive_, value.bytes().value_or(0));
    peak_.bytes = std::max(peak_.bytes, alive_);
    peak_.unknown += value.bytes() ? 0U : 1U;
  }
  void release(const auto& value) { alive_ -= std::min(alive_, value.bytes().value_or(0)); }

  std::vector<std::uint32_t> readers_left_;
  byte_count alive_ = 0;
  byte_total peak_;
};

}  // namespace fxgraph
