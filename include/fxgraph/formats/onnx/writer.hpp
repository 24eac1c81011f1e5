#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <fxgraph/formats/onnx/copier.hpp>
#include <fxgraph/formats/onnx/declarations.hpp>

namespace fxgraph::onnx {

/// Writes shards that keep the source's versions, opsets and metadata, and the functions that they
/// call.
class writer final : public shard_writer {
 public:
  explicit writer(std::shared_ptr<const program> source) : source_(std::move(source)) {
    const graph_proto& main = source_->model.graph;
    for (const value_proto& port : main.outputs) outputs_[port.name] = port.message;
    for (const value_proto& port : main.inputs) inputs_[port.name] = port.message;
    for (const value_proto& inner : main.inner_values) inner_[inner.name] = inner.message;
  }

  std::string_view extension() const override { return ".onnx"; }

  void check(const graph& whole, const shard& part) const override {
    field_copier copier(*source_, "");
    if (model_of(whole, part, copier).size() <= max_file_bytes - 1_MiB) return;
    throw input_error("a shard would pass 2 GiB without its external data; lower the budget");
  }

  bool has_data_file(const graph& whole, const shard& part) const override {
    field_copier copier(*source_, "");
    if (!source_->external_at.empty()) model_of(whole, part, copier);
    return copier.data().size() > 0;
  }

  void write(const graph& whole, const shard& part, output_file& out) const override {
    field_copier copier(*source_, "");
    model_of(whole, part, copier).write(out);
  }

  void write_apart(const graph& whole, const shard& part, output_file& out,
                   std::string_view data_name, output_file& data) const override {
    field_copier copier(*source_, data_name);
    model_of(whole, part, copier).write(out);
    copier.data().write(data);
  }

 private:
  using declarations = std::unordered_map<std::string_view, std::string_view>;

  rope model_of(const graph& whole, const shard& part, field_copier& copier) const {
    const model_proto& model = source_->model;
    rope out;
    for (const std::string_view kept : model.other_fields)
      copier.copy(message_kind::model, kept, out);
    out.nest(model_tag::graph, graph_of(whole, part, copier));
    std::set<const function_proto*> needed;
    for (const node_id id : part.nodes)
      collect_functions(model, *source_->origins.nodes[id], needed);
    std::vector<std::string_view> functions;
    functions.reserve(needed.size());
    for (const function_proto* called : needed) functions.push_back(called->field);
    std::ranges::sort(functions, {}, &std::string_view::data);
    for (const std::string_view called : functions) copier.copy(message_kind::model, called, out);
    return out;
  }

  rope graph_of(const graph& whole, const shard& part, field_copier& copier) const {
    rope out;
    // Constant nodes are among the weights, and must come first.
    for (const value_id id : part.weights) {
      const auto found = source_->origins.weight_fields.find(id);
      if (found != source_->origins.weight_fields.end())
        copier.copy(message_kind::graph, found->second, out);
    }
    for (const node_id id : part.nodes) {
      copier.copy(message_kind::graph, source_->origins.nodes[id]->field, out);
    }
    add_notes(whole, part, out);
    add_declarations(whole, part, out);
    return out;
  }

  /// The graph's name and metadata, and the notes on quantisation that concern this shard.
  void add_notes(const graph& whole, const shard& part, rope& out) const {
    std::set<std::string_view> present;
    const auto is_present = [&](std::string_view name) {
      for (std::size_t i = present.empty() ? 0 : part.nodes.size(); i < part.nodes.size(); ++i) {
        const node& step = whole.nodes[part.nodes[i]];
        for (const value_id id : joined(step.inputs, step.outputs))
          present.insert(whole.values[id].name);
      }
      return present.contains(name);
    };
    const std::string_view file = source_->file.bytes();
    bool is_named = false;
    for (const std::string_view kept : source_->model.graph.other_fields) {
      for_each_field(file, kept, [&](const field& f) {
        is_named = is_named || (f.tag == graph_tag::name && !f.payload.empty());
        if (f.tag != graph_tag::quantization_annotation ||
            is_present(parse_pair(file, f.bytes()).first)) {
          out.append(f.whole);
        }
      });
    }
    if (!is_named) out.encode([](auto& fields) { fields.add_string(graph_tag::name, "shard"); });
  }

  void add_declarations(const graph& whole, const shard& part, rope& out) const {
    out.encode([&](protozero::pbf_writer& fields) {
      const auto copy = [&](std::uint32_t tag, const declarations& given, value_id id) {
        const auto found = given.find(whole.values[id].name);
        if (found != given.end())
          fields.add_message(tag, found->second.data(), found->second.size());
        return found != given.end();
      };
      const auto add_port = [&](std::uint32_t tag, const declarations& given, value_id id) {
        if (copy(tag, given, id)) return;
        protozero::pbf_writer port(fields, tag);
        declare(whole.values[id], port);
      };
      for (const value_id id : part.inputs) add_port(graph_tag::input, inputs_, id);
      for (const value_id id : part.weights) {  // Up to IR 3, initializers are inputs too.
        if (source_->origins.weight_fields.contains(id)) copy(graph_tag::input, inputs_, id);
      }
      for (const value_id id : part.outputs) add_port(graph_tag::output, outputs_, id);
      const std::set<value_id> ports(part.outputs.begin(), part.outputs.end());
      for (const node_id step : part.nodes) {
        for (const value_id id : whole.nodes[step].outputs) {
          if (!ports.contains(id)) copy(graph_tag::value_info, inner_, id);
        }
      }
    });
  }

  std::shared_ptr<const program> source_;
  declarations inputs_;
  declarations outputs_;
  declarations inner_;
};

}  // namespace fxgraph::onnx
