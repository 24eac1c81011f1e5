#pragma once

#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include <fxgraph/config/json.hpp>
#include <fxgraph/formats/model.hpp>

namespace fxgraph {

/// Writes each shard as a graph of its own, one value or node to a line.
class graph_json_writer final : public shard_writer {
 public:
  std::string_view extension() const override { return ".json"; }
  void check(const graph&, const shard&) const override {}

  void write(const graph& whole, const shard& part, output_file& out) const override {
    const std::unordered_set<node_id> inside(part.nodes.begin(), part.nodes.end());
    std::string values;
    std::string nodes;
    for (const value_id id : part.inputs) add_line(values, value_json(whole.values[id], "input"));
    for (const value_id id : part.weights) add_line(values, value_json(whole.values[id], "weight"));
    for (const node_id id : part.nodes) {
      for (const value_id result : whole.nodes[id].outputs) {
        add_line(values, value_json(whole.values[result], nullptr));
      }
      add_line(nodes, node_json(whole, whole.nodes[id], inside));
    }
    out.write(detail::concat("{\"fxgraph\": 1,\n\"values\": [", values, "],\n\"nodes\": [", nodes,
                             "],\n\"outputs\": ", names(whole, part.outputs).dump(), "}\n"));
  }

 private:
  static void add_line(std::string& list, const json& item) {
    list.append(list.empty() ? "\n" : ",\n").append(item.dump());
  }

  static json names(const graph& whole, const std::vector<value_id>& ids) {
    json list = json::array();
    for (const value_id id : ids) list.push_back(whole.values[id].name);
    return list;
  }

  static json value_json(const value& source, const char* kind) {
    json fields{{"name", source.name}, {"bytes", json_or_null(source.bytes)}};
    if (kind != nullptr) fields["kind"] = kind;
    if (source.dtype != dtype::unknown) fields["dtype"] = name_of(source.dtype);
    if (source.shape) fields["shape"] = json::array();
    for (const dim& d : source.shape.value_or(shape())) {
      fields["shape"].push_back(d.symbol.empty() ? json_or_null(d.size) : json(d.symbol));
    }
    if (source.storage) fields["storage"] = source.storage->id;
    if (!source.module.empty()) fields["module"] = source.module;
    if (!source.may_cross) fields["may_cross"] = false;
    return fields;
  }

  static json node_json(const graph& whole, const node& source,
                        const std::unordered_set<node_id>& inside) {
    json fields{{"name", source.name},
                {"inputs", names(whole, source.inputs)},
                {"outputs", names(whole, source.outputs)}};
    if (!source.op.empty()) fields["op"] = source.op;
    if (!source.module.empty()) fields["module"] = source.module;
    if (source.pure) fields["pure"] = true;
    if (source.group) fields["group"] = *source.group;
    for (const node_id earlier : source.after) {
      if (inside.contains(earlier)) fields["after"].push_back(whole.nodes[earlier].name);
    }
    return fields;
  }
};

}  // namespace fxgraph
