#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <vector>

#include <fxgraph/core/graph.hpp>

namespace fxgraph::onnx {

/// Marks where a graph, whose nodes are in running order, should not be cut. Linear.
///
/// Runtimes fuse "dequantise, operate, quantise" into one integer kernel. So a dequantised value is
/// made again wherever it is read, and an operator stays with the nodes that quantise its result.
class cut_rules {
 public:
  static void apply(graph& whole) {
    cut_rules rules(whole);
    node_id last_random = no_id;
    for (node_id id = 0; id < whole.nodes.size(); ++id) {
      node& next = whole.nodes[id];
      rules.confine(next);
      rules.group(id);
      rules.note(id);
      if (next.family != op_family::random) continue;
      if (last_random != no_id) next.after.push_back(last_random);
      last_random = id;
    }
  }

 private:
  explicit cut_rules(graph& whole) : graph_(&whole), writer_(whole.values.size(), no_id) {}

  /// The node that writes the first input of `reader`, if there is one.
  node* source_of(const node* reader) const {
    if (reader == nullptr || reader->inputs.empty()) return nullptr;
    const node_id id = writer_[reader->inputs.front()];
    return id == no_id ? nullptr : &graph_->nodes[id];
  }

  static bool is(const node* n, std::string_view op) { return n != nullptr && n->op == op; }

  bool reads_dequantized(const node* reader) const {
    return reader != nullptr &&
           reads_dequantized_[static_cast<std::size_t>(reader - graph_->nodes.data())];
  }

  void note(node_id id) {
    const node& step = graph_->nodes[id];
    const auto is_dequantized = [&](value_id input) {
      return writer_[input] != no_id &&
             graph_->nodes[writer_[input]].family == op_family::dequantize;
    };
    reads_dequantized_.push_back(step.family != op_family::dequantize &&
                                 std::ranges::any_of(step.inputs, is_dequantized));
    for (const value_id output : step.outputs) writer_[output] = id;
  }

  /// A weight under another name, or quantised on the way, is no activation either.
  void confine(const node& writer) {
    const auto is_weight = [&](value_id id) {
      return graph_->values[id].kind == value_kind::weight;
    };
    const bool restates_weight =
        (writer.op == "Identity" || writer.family == op_family::quantize) &&
        std::ranges::all_of(writer.inputs, is_weight);
    if (!restates_weight && writer.family != op_family::dequantize) return;
    for (const value_id id : writer.outputs) graph_->values[id].may_cross = false;
  }

  void group(node_id id) {
    node* const last = &graph_->nodes[id];
    node* const source = source_of(last);
    node* const earlier = source_of(source);
    const auto join = [&](node* first, node* middle) {
      if (!first->group) first->group = id;
      middle->group = last->group = first->group;
    };
    if (last->family == op_family::quantize) {
      if (reads_dequantized(source)) return join(source, source);
      if ((is(source, "Relu") || is(source, "Clip")) && reads_dequantized(earlier))
        join(earlier, source);
    }
    // Dynamic quantisation scales an integer product back to floats.
    const bool is_integer = is(earlier, "MatMulInteger") || is(earlier, "ConvInteger");
    if (is_integer && is(source, "Cast") && is(last, "Mul")) join(earlier, source);
  }

  graph* graph_;
  std::vector<node_id> writer_;          // By value.
  std::vector<bool> reads_dequantized_;  // By node.
};

}  // namespace fxgraph::onnx
