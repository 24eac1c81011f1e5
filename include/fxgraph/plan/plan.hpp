#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <fxgraph/analysis/total_weight.hpp>
#include <fxgraph/core/shape.hpp>
#include <fxgraph/split/strategy.hpp>

namespace fxgraph {

/// A tensor's number in a plan, from zero. `t3` in a plan file is tensor 3.
using tensor_id = std::uint32_t;

/// A tensor of the plan, under the name that one shard, or the whole model, knows it by.
struct port {
  std::string name{};
  tensor_id tensor = 0;
  fxgraph::dtype dtype = fxgraph::dtype::unknown;
  std::optional<fxgraph::shape> shape{};
};

/// A tensor that no action computes.
struct external {
  port tensor{};
  /// "input", "constant", "state", "literal" for one that the model fixes, or a kind of the user's
  /// own, which the caller of the plan supplies as it does an input.
  std::string kind = "input";
  std::string literal{};   ///< The JSON text of its value, if the model fixes one.
  std::string path{};      ///< For a constant or a state: its file, relative to the plan.
  tensor_id next = no_id;  ///< For a state: the tensor that is its value in the next run.
  std::string fields{};    ///< The JSON text of an object with fields of the user's own.
};

/// Whether an external's value, or its first value, is in a file of the plan.
inline bool is_stored(const external& given) {
  return given.kind == "constant" || given.kind == "state";
}

/// Whether the caller of a plan may give an external its value: it is an input, or of a kind of the
/// user's own.
inline bool is_supplied(const external& given) {
  return !is_stored(given) && given.kind != "literal";
}

/// Whether the caller must supply an external, since the model has not fixed its value.
inline bool is_required(const external& given) {
  return is_supplied(given) && given.literal.empty();
}

/// One shard file of a plan.
struct plan_shard {
  std::string model{};  ///< Its path, relative to the plan.
  byte_count weight_bytes = 0;
  byte_count budget = 0;
  bool oversized = false;
  byte_total peak_activations{};
  std::vector<std::string> nodes{};
};

/// One call of a shard.
struct action {
  std::string model{};
  std::string phase = "main";
  std::size_t step = 0;
  std::vector<port> inputs{};
  std::vector<port> outputs{};
  std::vector<tensor_id> release{};  ///< Tensors that nothing needs after this action.
  std::string signature{};           ///< The entry point to call, in a format that names them.
  /// For a converted shard: the largest error of each output against the shard's source.
  std::vector<double> max_abs_errors{};
};

/// What a device follows: it runs the actions in turn, and passes only tensors between them.
struct plan {
  byte_count budget = 0;  ///< The largest of the shards' budgets.
  byte_count traffic_bytes = 0;
  std::size_t unknown_crossings = 0;
  byte_count duplicated_bytes = 0;
  optimality optimal = optimality::unproven;
  std::size_t least_shards = 0;
  std::vector<dim> dims{};  ///< The symbols, with the sizes that planning assumed.
  std::vector<std::string> files{};
  std::vector<external> externals{};
  std::vector<plan_shard> shards{};
  std::vector<action> actions{};
  std::vector<port> outputs{};
  tensor_id tensor_count = 0;
};

}  // namespace fxgraph
