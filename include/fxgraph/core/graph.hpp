#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <fxgraph/core/operation.hpp>
#include <fxgraph/core/shape.hpp>
#include <fxgraph/core/traits.hpp>

namespace fxgraph {

/// Where a value comes from: a node, the caller, or the stored model.
enum class value_kind : std::uint8_t { activation, input, weight };

/// A value of the concrete graph. `value_view` explains each field.
struct value {
  std::string name{};
  std::optional<byte_count> bytes{};
  value_kind kind = value_kind::activation;
  fxgraph::dtype dtype = fxgraph::dtype::unknown;
  bool may_cross = true;
  std::optional<fxgraph::shape> shape{};
  std::optional<storage_info> storage{};
  std::string module{};
  std::string literal{};
  bool is_buffer = false;
};

/// A node of the concrete graph.
struct node;

/// The graph that every reader gives. It is plain data; `graph_builder` makes a checked one.
struct graph {
  std::vector<value> values{};
  std::vector<node> nodes;
  std::vector<value_id> inputs{};
  std::vector<value_id> outputs{};
};

/// A node of the concrete graph. `node_view` explains each field.
struct node {
  std::string name{};
  std::vector<value_id> inputs{};
  std::vector<value_id> outputs{};
  std::string op{};
  op_family family = op_family::other;
  bool pure = false;
  std::string module{};
  std::vector<attribute> attributes{};
  std::vector<attribute> metadata{};  ///< Notes from the file, such as a stack trace.
  std::vector<graph> bodies{};
  std::vector<node_id> after{};
  std::optional<std::size_t> group{};
  std::vector<dot_products> products{};
};

/// The traits of the concrete graph, which has all the optional ones.
template <>
struct graph_traits<graph> {
  using id = std::size_t;

  static id node_count(const graph& g) { return g.nodes.size(); }
  static id value_count(const graph& g) { return g.values.size(); }
  static auto& inputs(const graph& g, id n) { return g.nodes[n].inputs; }
  static auto& outputs(const graph& g, id n) { return g.nodes[n].outputs; }
  static value_info value(const graph& g, id v) {
    return {g.values[v].bytes, g.values[v].kind == value_kind::weight};
  }

  static auto& graph_inputs(const graph& g) { return g.inputs; }
  static auto& graph_outputs(const graph& g) { return g.outputs; }

  static auto& node_name(const graph& g, id n) { return g.nodes[n].name; }
  static auto& op(const graph& g, id n) { return g.nodes[n].op; }
  static auto family(const graph& g, id n) { return g.nodes[n].family; }
  static auto& module(const graph& g, id n) { return g.nodes[n].module; }
  static auto& attributes(const graph& g, id n) { return g.nodes[n].attributes; }
  static auto& products(const graph& g, id n) { return g.nodes[n].products; }
  static auto& bodies(const graph& g, id n) { return g.nodes[n].bodies; }
  static auto pure(const graph& g, id n) { return g.nodes[n].pure; }
  static auto& after(const graph& g, id n) { return g.nodes[n].after; }
  static auto group(const graph& g, id n) { return g.nodes[n].group; }

  static auto& value_name(const graph& g, id v) { return g.values[v].name; }
  static auto& value_module(const graph& g, id v) { return g.values[v].module; }
  static auto dtype(const graph& g, id v) { return g.values[v].dtype; }
  static auto& shape(const graph& g, id v) { return g.values[v].shape; }
  static auto& storage(const graph& g, id v) { return g.values[v].storage; }
  static auto may_cross(const graph& g, id v) { return g.values[v].may_cross; }
  static auto is_buffer(const graph& g, id v) { return g.values[v].is_buffer; }
  static auto& literal(const graph& g, id v) { return g.values[v].literal; }
};

}  // namespace fxgraph
