#pragma once

#include <string>
#include <string_view>

#include <fxgraph/config/json.hpp>
#include <fxgraph/formats/pt2/schema.hpp>

namespace fxgraph::pt2 {

/// Only tensors cross, so a size n that a later shard needs travels as an empty tensor of shape
/// [n, 0]. That costs no bytes, where reading the size again would need the tensor it came from.
struct size_carrier {
  static constexpr dtype element = dtype::float32;

  std::string name;
  std::string size_name;
  dim size;

  /// The node that makes the carrier from the size.
  std::string packing_node() const {
    const json sizes = json::array({json{{"as_name", size_name}}, json{{"as_int", 0}}});
    json call = node_for("empty.memory_format", name, tensor());
    add_argument(call, "size", {{"as_sym_ints", sizes}}, by_position);
    add_argument(call, "dtype", {{"as_scalar_type", *code_of_dtype(element)}}, by_keyword);
    return call.dump();
  }

  /// The node that reads the size back.
  std::string unpacking_node() const {
    json call = node_for("sym_size.int", size_name, {{"as_sym_int", {{"as_name", size_name}}}});
    add_argument(call, "self", tensor(), by_position);
    add_argument(call, "dim", {{"as_int", 0}}, by_position);
    return call.dump();
  }

  /// The carrier as an argument.
  json tensor() const { return {{"as_tensor", {{"name", name}}}}; }

  /// Its entry in tensor_values, from the size's in sym_int_values.
  static std::string type(std::string_view size_type) {
    return detail::concat(R"({"dtype": )", *code_of_dtype(element), R"(, "sizes": [)", size_type,
                          R"(, {"as_int": 0}], "strides": [{"as_int": 1}, {"as_int": 1}], )",
                          R"("storage_offset": {"as_int": 0}, "requires_grad": false, )",
                          R"("device": {"type": "cpu", "index": null}, "layout": )", strided_layout,
                          "}");
  }

 private:
  static json node_for(const std::string& op, const std::string& node_name, const json& result) {
    return {{"target", "torch.ops.aten." + op},
            {"inputs", json::array()},
            {"outputs", json::array({result})},
            {"metadata", json::object()},
            {"name", node_name}};
  }

  static void add_argument(json& call, const char* argument, const json& given, int kind) {
    call["inputs"].push_back({{"name", argument}, {"arg", given}, {"kind", kind}});
  }
};

}  // namespace fxgraph::pt2
