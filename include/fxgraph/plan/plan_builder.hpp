#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/core/deferred.hpp>
#include <fxgraph/plan/make_plan.hpp>
#include <fxgraph/plan/port_types.hpp>
#include <fxgraph/split/split.hpp>

namespace fxgraph {

/// Where a constant's raw elements belong, relative to the plan.
inline std::string constant_path(tensor_id tensor) {
  return detail::concat("constants/t", tensor, ".bin");
}

/// The template behind `plan_builder`. It is one only so that files which do not use it need not
/// compile it.
template <class Owner = void>
class basic_plan_builder {
 public:
  using tensors = std::vector<tensor_id>;

  /// The shards of the key "decoder" are the files "decoder-0" + `extension`, and so on.
  explicit basic_plan_builder(split_options options = {}, std::string extension = "")
      : options_(std::move(options)), extension_(std::move(extension)) {
    plan_.optimal = optimality::all_orders;
  }

  /// A tensor that whoever runs the plan supplies. What is not said of its type is taken from the
  /// first model that reads it. `fields` is the JSON text of an object, for the plan to carry.
  tensor_id external(std::string name, dtype type = dtype::unknown, std::optional<shape> dims = {},
                     const std::string& kind = "input", const std::string& fields = "") {
    if (kind.empty() || !is_supplied({.kind = kind})) {
      throw input_error("'", kind, "' cannot be the kind of a tensor that the caller supplies");
    }
    return add_external({.tensor = port{std::move(name), 0, type, std::move(dims)},
                         .kind = kind,
                         .fields = fields});
  }

  /// A tensor whose elements belong in the file `constant_path(tensor)`.
  tensor_id constant(std::string name, dtype type, shape dims) {
    if (!tensor_bytes(type, dims)) throw input_error("a constant needs a dtype and a fixed shape");
    const std::string path = constant_path(plan_.tensor_count);
    plan_.files.push_back(path);
    return add_external({.tensor = port{std::move(name), 0, type, std::move(dims)},
                         .kind = "constant",
                         .path = path});
  }

  /// Calls a graph and returns its results. The first call of a key splits the graph, and throws
  /// what `split` throws. Later ones reuse the shards, so their tensors must have the same types.
  template <computation_graph G, split_strategy Strategy = default_strategy>
  tensors call(const std::string& key, const G& graph, const tensors& inputs,
               const std::string& phase = "main", std::size_t step = 0, Strategy&& strategy = {}) {
    const graph_view view(graph);
    const std::pair outline{view.node_count(), analyze(graph, total_weight{}).bytes};
    if (!has(key)) {
      define(key, make_plan(graph, split(graph, options_, strategy), extension_, key));
      recipes_.at(key).outline = outline;
    } else if (recipes_.at(key).outline != outline) {
      throw input_error("the key '", key, "' already stands for another graph");
    }
    return call(key, inputs, phase, step);
  }

  /// Whether a key stands for a model.
  bool has(const std::string& key) const { return recipes_.contains(key); }

  /// Lets a key stand for the plan of one model, whose files no other key may share.
  void define(const std::string& key, const plan& alone) {
    constexpr std::string_view allowed =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";
    if (key.empty() || key.size() > 100 || key.find_first_not_of(allowed) != std::string::npos) {
      throw input_error("the key '", key, "' names files, so it needs 1 to 100 letters, digits, ",
                        "'_' or '-'");
    }
    if (has(key)) throw input_error("the key '", key, "' is taken");
    recipes_[key].alone = alone;
  }

  /// Calls a key that is known. `inputs` leaves out arguments that the model has fixed. State
  /// passes from each call of a key to the next.
  tensors call(const std::string& key, const tensors& inputs, const std::string& phase = "main",
               std::size_t step = 0) {
    if (!has(key)) throw input_error("no model has the key '", key, "'");
    recipe& known = recipes_.at(key);
    check_inputs(key, known, inputs);
    if (known.tensor_of.empty()) enter(key, known);
    bind_inputs(known, inputs);
    add_actions(known, phase, step);
    tensors results;
    for (const port& output : known.alone.outputs) {
      results.push_back(known.tensor_of[output.tensor]);
    }
    for (const auto& given : known.alone.externals) {
      if (given.kind != "state") continue;
      tensor_id& latest = known.tensor_of[given.tensor.tensor];
      latest = known.tensor_of[given.next];
      plan_.externals[known.external_of.at(given.tensor.tensor)].next = latest;
    }
    return results;
  }

  /// The name, dtype and shape of a tensor.
  const port& type_of(tensor_id tensor) const {
    if (tensor >= types_.size()) throw input_error("the plan has no tensor ", tensor);
    return types_[tensor];
  }

  /// The plan so far, returning these tensors under these names. Each other tensor is released
  /// after its last use.
  plan finish(const std::vector<std::pair<std::string, tensor_id>>& outputs) const {
    plan whole = plan_;
    for (auto& given : whole.externals) given.tensor = types_[given.tensor.tensor];
    for (const auto& [name, tensor] : outputs) {
      whole.outputs.emplace_back(type_of(tensor)).name = name;
    }
    detail::schedule_releases(whole);
    return whole;
  }

 private:
  struct recipe {
    plan alone{};
    std::pair<std::size_t, byte_count> outline{};  ///< Its graph's nodes and weight.
    tensors tensor_of{};  ///< For each tensor of `alone`, ours in the latest call.
    /// Our index of each state of `alone`.
    std::map<detail::deferred<Owner, tensor_id>, std::size_t> external_of{};
  };

  /// An external of the user's own kind is no argument: it stays an external of the whole.
  static bool is_argument(const fxgraph::external& given) {
    return is_required(given) && given.kind == "input";
  }

  tensor_id add_tensor(port type, bool is_computed) {
    type.tensor = plan_.tensor_count;
    types_.push_back(std::move(type));
    is_computed_.push_back(is_computed);
    return plan_.tensor_count++;
  }

  tensor_id add_external(fxgraph::external given) {
    given.tensor.tensor = add_tensor(given.tensor, false);
    return plan_.externals.emplace_back(std::move(given)).tensor.tensor;
  }

  void check_inputs(const std::string& key, const recipe& known, const tensors& inputs) const {
    std::vector<const port*> wanted;
    std::string names;
    for (const auto& given : known.alone.externals) {
      if (!is_argument(given)) continue;
      wanted.push_back(&given.tensor);
      names += (names.empty() ? "" : ", ") + given.tensor.name;
    }
    if (wanted.size() != inputs.size()) {
      throw input_error("'", key, "' takes ", wanted.size(), " (", names, "), but is given ",
                        inputs.size());
    }
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (types_agree(*wanted[i], type_of(inputs[i]))) continue;
      throw input_error("'", key, "' ", known.tensor_of.empty() ? "takes " : "was split for ",
                        format_type(*wanted[i]), " as its input '", wanted[i]->name,
                        "', but is given ", format_type(type_of(inputs[i])));
    }
  }

  /// Takes over what a model brings only once: its shards, states and literals.
  void enter(const std::string& key, recipe& known) {
    const plan& alone = known.alone;
    known.tensor_of.assign(alone.tensor_count + 1, no_id);  // Never empty from here on.
    plan_.budget = std::max(plan_.budget, alone.budget);
    plan_.duplicated_bytes = checked_sum(plan_.duplicated_bytes, alone.duplicated_bytes);
    plan_.optimal = std::min(plan_.optimal, alone.optimal);
    plan_.least_shards += alone.least_shards;
    plan_.shards.insert(plan_.shards.end(), alone.shards.begin(), alone.shards.end());
    plan_.files.insert(plan_.files.end(), alone.files.begin(), alone.files.end());
    for (const dim& symbol : alone.dims) {
      plan_.dims.emplace_back(key + "." + symbol.symbol, symbol.size);
    }
    for (auto given : alone.externals) {
      if (is_argument(given)) continue;
      const tensor_id theirs = given.tensor.tensor;
      given.tensor.name = key + "." + given.tensor.name;
      if (given.kind == "input") given.kind = "literal";
      known.external_of[theirs] = plan_.externals.size();
      known.tensor_of[theirs] = add_external(std::move(given));
    }
  }

  void bind_inputs(recipe& known, const tensors& inputs) {
    auto next = inputs.begin();
    for (auto& given : known.alone.externals) {
      if (!is_argument(given)) continue;
      known.tensor_of[given.tensor.tensor] = *next;
      detail::complete_type(types_[*next], given.tensor);
      detail::complete_type(given.tensor, types_[*next++]);
    }
  }

  void add_actions(recipe& known, const std::string& phase, std::size_t step) {
    std::vector<bool> comes_from_a_call(known.alone.tensor_count);
    for (const auto& given : known.alone.externals) {
      const tensor_id theirs = given.tensor.tensor;
      comes_from_a_call[theirs] = is_argument(given) && is_computed_[known.tensor_of[theirs]];
    }
    byte_total traffic{plan_.traffic_bytes, plan_.unknown_crossings};
    traffic.add(known.alone.traffic_bytes);
    for (action made : known.alone.actions) {
      made.phase = phase;
      made.step = step;
      for (port& input : made.inputs) {
        const bool crosses = comes_from_a_call[input.tensor];
        input.tensor = known.tensor_of[input.tensor];
        if (crosses) traffic.add(bytes_of(types_[input.tensor]));
      }
      for (port& output : made.outputs) {
        tensor_id& ours = known.tensor_of[output.tensor];
        output.tensor = ours = add_tensor(output, true);
      }
      plan_.actions.push_back(std::move(made));
    }
    plan_.traffic_bytes = traffic.bytes;
    plan_.unknown_crossings = traffic.unknown + known.alone.unknown_crossings;
  }

  split_options options_;
  std::string extension_;
  plan plan_;
  std::vector<port> types_;  // By tensor.
  std::vector<bool> is_computed_;
  std::map<detail::deferred<Owner, std::string>, recipe> recipes_;
};

/// A builder that joins calls of several models into one plan. Each model has a key and is split
/// once, however often it is called. Mistakes throw `input_error`, and leave the builder as it was.
using plan_builder = basic_plan_builder<>;

}  // namespace fxgraph
