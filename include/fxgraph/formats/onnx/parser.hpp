#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/formats/onnx/declarations.hpp>
#include <fxgraph/formats/onnx/scopes.hpp>
#include <fxgraph/formats/onnx/tensor_parser.hpp>

namespace fxgraph::onnx {

/// How deep branches, loops and function calls may nest.
inline constexpr int max_nesting = 64;

/// Of one node. Attributes are found by searching, and each output may take the highest rank.
inline constexpr std::size_t max_attributes = 256;
inline constexpr std::size_t max_outputs = 65'536;

/// Protobuf's own limit on a message.
inline constexpr byte_count max_file_bytes = 2_GiB - 1;

/// Turns the bytes of a file into its messages. Linear in the metadata.
class parser {
 public:
  explicit parser(const byte_source& source) : file_(source.bytes()), peek_(source) {}

  /// Call it once. Throws `input_error` for a file that is damaged or past a limit.
  model_proto parse() {
    if (file_.size() > max_file_bytes) {
      throw input_error("an ONNX file cannot pass 2 GiB; save it with external data");
    }
    bool has_graph = false;
    bool has_opsets = false;
    for_each_field(file_, file_, [&](const field& f) {
      switch (f.tag) {
        case model_tag::graph:
          if (std::exchange(has_graph, true)) f.refuse();
          model_.graph = parse_graph(f.bytes(), 0);
          return;
        case model_tag::function: return parse_function(f);
        case model_tag::training_info: return model_.training_info.push_back(f.whole);
        case model_tag::opset_import:
          has_opsets = true;
          parse_opset(f.bytes(), model_.opset);
          [[fallthrough]];
        default: model_.other_fields.push_back(f.whole);
      }
    });
    // A file that is cut off between two fields is still a valid message.
    if (!has_graph) throw input_error("it has no graph; the file is cut off or damaged");
    if (!has_opsets) throw input_error("it names no operator set; it is cut off, or from 2017");
    if (model_.opset == 0) model_.opset = functions_opset_;
    return std::move(model_);
  }

 private:
  /// From this size on, an attribute is a weight, whatever its operator.
  static constexpr std::size_t long_attribute = 1_KiB;

  static std::string_view domain_of(const field& f) {
    return f.bytes() == "ai.onnx" ? "" : f.bytes();
  }

  static void check_count(const field& owner, std::size_t count, std::size_t most,
                          const char* items) {
    if (count <= most) return;
    throw input_error("the node or function at byte ", owner.place, " has over ", most, " ", items);
  }

  void parse_opset(std::string_view message, std::int64_t& standard) const {
    std::string_view domain;
    std::int64_t version = 0;
    for_each_field(file_, message, [&](const field& f) {
      if (f.tag == pair_tag::key) domain = domain_of(f);
      if (f.tag == pair_tag::value) version = f.integer();
    });
    if (domain.empty()) standard = version;
  }

  graph_proto parse_graph(std::string_view message, int depth) {
    if (depth > max_nesting) throw input_error("its graphs nest over ", max_nesting, " deep");
    graph_proto read;
    const auto add_field = [&](const field& f) {
      switch (f.tag) {
        case graph_tag::node: return read.nodes.push_back(parse_node(f, depth));
        case graph_tag::input: return read.inputs.push_back(parse_value(file_, f.bytes()));
        case graph_tag::output: return read.outputs.push_back(parse_value(file_, f.bytes()));
        case graph_tag::value_info:
          return read.inner_values.push_back(parse_value(file_, f.bytes()));
        case graph_tag::initializer: return read.initializers.push_back({parse_tensor(f), f.whole});
        case graph_tag::sparse_initializer:
          return read.initializers.push_back({parse_sparse(f), f.whole});
        default: read.other_fields.push_back(f.whole);
      }
    };
    for_each_field(file_, message, add_field, peek_);
    resolve_names(read, model_.tensors);
    return read;
  }

  void parse_function(const field& whole) {
    function_proto read{.field = whole.whole};
    operator_id id;
    graph_proto& body = read.body;
    for_each_field(file_, whole.bytes(), [&](const field& f) {
      switch (f.tag) {
        case function_tag::domain: std::get<0>(id) = domain_of(f); return;
        case function_tag::name: std::get<1>(id) = f.bytes(); return;
        case function_tag::overload: std::get<2>(id) = f.bytes(); return;
        case function_tag::input: return body.inputs.push_back({.name = f.bytes()});
        case function_tag::output: return body.outputs.push_back({.name = f.bytes()});
        case function_tag::node: return body.nodes.push_back(parse_node(f, 1));
        case function_tag::opset_import: return parse_opset(f.bytes(), functions_opset_);
        case function_tag::default_attribute:
          return read.defaults.push_back(parse_attribute(f.bytes(), {}, 1));
        default: return;
      }
    });
    check_count(whole, read.defaults.size(), max_attributes, "attributes");
    resolve_names(body, model_.tensors);
    if (model_.functions.emplace(id, std::move(read)).second) return;
    throw input_error("function '", std::get<1>(id), "' is defined twice");
  }

  node_proto parse_node(const field& whole, int depth) {
    node_proto read{.field = whole.whole};
    std::vector<std::string_view> attributes;  // They may come before the operator's name.
    for_each_field(file_, whole.bytes(), [&](const field& f) {
      switch (f.tag) {
        case node_tag::input: return read.inputs.push_back(f.bytes());
        case node_tag::output: return read.outputs.push_back(f.bytes());
        case node_tag::name: read.name = f.bytes(); return;
        case node_tag::op_type: read.op = f.bytes(); return;
        case node_tag::domain: read.domain = domain_of(f); return;
        case node_tag::overload: read.overload = f.bytes(); return;
        case node_tag::attribute: return attributes.push_back(f.bytes());
        case node_tag::metadata: return read.metadata.push_back(parse_pair(file_, f.bytes()));
        default: return;
      }
    });
    check_count(whole, attributes.size(), max_attributes, "attributes");
    check_count(whole, read.outputs.size(), max_outputs, "outputs");
    for (const std::string_view message : attributes) {
      read.attributes.push_back(parse_attribute(message, read, depth));
    }
    return read;
  }

  attribute_proto parse_attribute(std::string_view message, const node_proto& owner, int depth) {
    attribute_proto read;
    tensor_proto list{.message = message};
    std::int64_t count = 0;
    std::int64_t kind = 0;
    const auto keep = [&](auto& items, dtype type, auto item) {
      list.known.type = type;
      if (count++ < std::int64_t{long_attribute}) items.push_back(item);
    };
    for_each_field(file_, message, [&](const field& f) {
      switch (f.tag) {
        case attribute_tag::name: read.name = f.bytes(); return;
        case attribute_tag::type: kind = f.integer(); return;
        case attribute_tag::reference: read.reference = f.bytes(); return;
        case attribute_tag::tensor:
        case attribute_tag::tensors: return read.tensors.push_back(parse_tensor(f));
        case attribute_tag::sparse_tensor:
        case attribute_tag::sparse_tensors: return read.tensors.push_back(parse_sparse(f));
        case attribute_tag::graph:
        case attribute_tag::graphs: return read.graphs.push_back(parse_graph(f.bytes(), depth + 1));
        case attribute_tag::text:
        case attribute_tag::texts: keep(read.texts, dtype::string, f.bytes()); break;
        case attribute_tag::integer:
        case attribute_tag::integers:
          f.for_each_integer([&](std::int64_t item) { keep(read.integers, dtype::int64, item); });
          break;
        case attribute_tag::real:
        case attribute_tag::reals:
          for (binary_reader reals(f.payload, "a list of floats"); !reals.rest().empty();) {
            keep(read.reals, dtype::float32, real_of_bits(reals.read<std::int32_t>()));
          }
          break;
        default: return;
      }
      read.is_list = f.tag >= attribute_tag::reals;
      add_run(list.data, f);
    });
    if (count == 0 && read.reference.empty()) {  // A proto3 writer leaves out a zero.
      if (kind == attribute_type::real) keep(read.reals, dtype::float32, 0.0F);
      if (kind == attribute_type::integer) keep(read.integers, dtype::int64, 0);
      if (kind == attribute_type::text) keep(read.texts, dtype::string, std::string_view());
      read.is_list = kind >= attribute_type::reals && kind <= attribute_type::texts;
    }
    const bool is_weight = owner.is_constant() || message.size() >= long_attribute ||
                           (owner.domain == "ai.onnx.ml" && read.is_list);
    if (is_weight && count > 0) store_list(read, std::move(list), count);
    return read;
  }

  void store_list(attribute_proto& read, tensor_proto list, std::int64_t count) {
    list.known.dims = read.is_list ? terms{count} : terms();
    list.known.elements = elements_of(read);
    list.known.settle();
    list.bytes = bytes_of(list.known);
    read.tensors.push_back(add(std::move(list)));
    read.integers = {};
    read.reals = {};
    read.texts = {};
  }

  tensor_index add(tensor_proto tensor) {
    model_.tensors.push_back(std::move(tensor));
    return model_.tensors.size() - 1;
  }

  tensor_index parse_tensor(const field& f) { return add(tensor_parser(peek_, f.bytes()).parse()); }

  /// One tensor of the dense shape, which is what a runtime makes of it.
  tensor_index parse_sparse(const field& whole) {
    tensor_proto values;
    tensor_proto indices;
    terms dims;
    for_each_field(file_, whole.bytes(), [&](const field& f) {
      if (f.tag == sparse_tag::values) values = tensor_parser(peek_, f.bytes()).parse();
      if (f.tag == sparse_tag::indices) indices = tensor_parser(peek_, f.bytes()).parse();
      if (f.tag == sparse_tag::dims) add_dims(dims, f);
    });
    if (values.message.empty()) whole.refuse();
    if (values.external || indices.external) {
      throw input_error("sparse tensor '", values.name, "' has external data; save it inline");
    }
    values.known = {.type = values.known.type, .dims = std::move(dims)};
    values.bytes = bytes_of(values.known);
    values.is_raw = false;
    values.data.append_range(indices.data);
    return add(std::move(values));
  }

  std::string_view file_;
  window peek_;
  model_proto model_;
  std::int64_t functions_opset_ = 0;  // A model that only calls functions need import no other.
};

}  // namespace fxgraph::onnx
