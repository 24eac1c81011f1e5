#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <fxgraph/core/traits.hpp>
#include <fxgraph/formats/onnx/facts.hpp>

// The messages of an ONNX file, as far as they are needed. Every view points into the file.

namespace fxgraph::onnx {

/// Where external data lies, as the file states it.
struct external_place {
  std::string location{};
  std::uint64_t offset = 0;
  std::optional<byte_count> length{};
};

/// Stored elements: a tensor, or an attribute that serves as one.
struct tensor_proto {
  std::string_view message{};
  std::string name{};
  facts known{};
  std::optional<byte_count> bytes{};     ///< What its elements take, if their width is fixed.
  std::vector<std::string_view> data{};  ///< The runs of this file that hold them.
  bool is_raw = false;                   ///< They are plain elements, in one run.
  std::optional<external_place> external{};
  storage_info storage{};
};

/// An index into `model_proto::tensors`.
using tensor_index = std::size_t;

/// A name with the type that the file declares for it.
struct value_proto {
  std::string_view message{};
  std::string_view name{};
  facts declared{};
};

struct node_proto;

/// A weight in a graph's own list.
struct initializer {
  tensor_index tensor = 0;
  std::string_view field{};  ///< With its key, which tells dense from sparse.
};

/// The model's graph, a body, or the inside of a function.
struct graph_proto {
  std::vector<node_proto> nodes;  ///< In running order.
  std::vector<initializer> initializers{};
  std::vector<value_proto> inputs{};
  std::vector<value_proto> outputs{};
  std::vector<value_proto> inner_values{};
  std::vector<std::string_view> captures{};      ///< The names that it reads and does not define.
  std::vector<std::string_view> other_fields{};  ///< Its name, notes and metadata, with their keys.
};

/// One of its lists is filled. A single item is a list of one.
struct attribute_proto {
  std::string_view name{};
  std::string_view reference{};  ///< In a function: the caller's attribute that this stands for.
  std::vector<std::int64_t> integers{};
  std::vector<float> reals{};
  std::vector<std::string_view> texts{};
  bool is_list = false;
  std::vector<tensor_index> tensors{};  ///< A long list is here, and not above.
  std::vector<graph_proto> graphs{};
};

/// The numbers of an attribute, as the elements of a tensor.
inline terms elements_of(const attribute_proto& given) {
  terms elements(given.integers.begin(), given.integers.end());
  for (const float real : given.reals) elements.push_back(term_of_real(real));
  return elements;
}

/// Domain, name and overload.
using operator_id = std::tuple<std::string_view, std::string_view, std::string_view>;

/// One use of an operator or a function.
struct node_proto {
  std::string_view field{};  ///< With its key.
  std::string_view name{};
  std::string_view op{};
  std::string_view domain{};  ///< Empty for the standard operators.
  std::string_view overload{};
  std::vector<std::string_view> inputs{};  ///< An empty name is an argument left out.
  std::vector<std::string_view> outputs{};
  std::vector<attribute_proto> attributes{};
  std::vector<std::pair<std::string_view, std::string_view>> metadata{};

  operator_id id() const { return {domain, op, overload}; }
  std::string_view label() const {
    return !name.empty() ? name : outputs.empty() ? op : outputs[0];
  }
  bool is_constant() const { return domain.empty() && op == "Constant"; }

  /// Visits each name that it reads, those that its bodies capture included.
  void for_each_read(auto visit) const {
    for (const std::string_view input : inputs) {
      if (!input.empty()) visit(input);
    }
    for (const attribute_proto& given : attributes) {
      for (const graph_proto& body : given.graphs) {
        for (const std::string_view captured : body.captures) visit(captured);
      }
    }
  }
};

/// A local function.
struct function_proto {
  std::string_view field{};  ///< With its key.
  graph_proto body{};
  std::vector<attribute_proto> defaults{};
};

/// A whole file.
struct model_proto {
  std::int64_t opset = 0;  ///< Of the standard operators.
  graph_proto graph{};
  std::map<operator_id, function_proto> functions{};
  std::vector<tensor_proto> tensors{};            ///< From everywhere in the file.
  std::vector<std::string_view> other_fields{};   ///< Versions, opsets and metadata, with keys.
  std::vector<std::string_view> training_info{};  ///< Measured, but not read.
};

}  // namespace fxgraph::onnx
