#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_set>
#include <utility>
#include <vector>

#include <fxgraph/core/builder.hpp>
#include <fxgraph/formats/tflite/names.hpp>
#include <fxgraph/formats/tflite/tensors.hpp>
#include <fxgraph/formats/tflite/ties.hpp>

namespace fxgraph::tflite {

/// How deep subgraphs may call each other.
inline constexpr std::size_t max_nesting = 32;
/// Of tensors and operators in a file. A subgraph counts once for each operator that calls it.
inline constexpr std::size_t max_items = std::size_t{1} << 21;

/// What the graphs of one file share while they are read.
struct reading {
  const contents& file;
  tensor_reader tensors;
  dim varying{};  ///< For the method in hand, as is the next.
  bool has_variables = false;
  std::size_t items = 0;
};

/// Reads one subgraph. A value has the index of its tensor, and a node that of its operator. The
/// weights of bodies follow, since the node that owns a body must be charged for them.
class graph_reader {
 public:
  graph_reader(reading& shared, std::uint32_t index, std::size_t depth = 0)
      : shared_(&shared),
        index_(index),
        depth_(depth),
        fields_(shared.file.subgraphs[index]),
        tensors_(fields_.tables(slot::tensors)),
        operators_(fields_.tables(slot::operators)) {
    if (depth > max_nesting)
      fields_.fail("subgraphs call themselves, or nest over ", max_nesting, " deep");
    count(tensors_.size() + operators_.size() + 1);
  }

  /// A signature gives its names to the inputs and outputs.
  graph read(const std::optional<flat::table>& signature = {}) {
    for (const flat::table& tensor : tensors_)
      values().push_back(shared_->tensors.read(tensor, shared_->varying));
    find_sources();
    for (const flat::table& op : operators_) add_node(op);
    for (const value_id id : listed(fields_, slot::graph_outputs)) builder_.output(id);
    name_values(signature);
    for (const value_id id : builder_.draft().outputs) {
      if (!has_source_[id]) return_constant(id);
    }
    tie_nodes(builder_.draft(), state_);
    return builder_.build();
  }

 private:
  std::vector<value>& values() { return builder_.draft().values; }

  void count(std::size_t items) {
    shared_->items += items;
    if (shared_->items > max_items)
      fields_.fail("the graphs have over ", max_items,
                   " tensors and operators, where a long name counts as several");
  }

  /// For a name that is read or copied once more.
  std::string_view counted(std::string_view name) {
    count(name.size() / 256);
    return name;
  }

  std::vector<value_id> checked(const flat::table& holder,
                                const std::vector<std::int32_t>& indices) const {
    std::vector<value_id> ids;
    for (const auto index : indices) {
      if (index != no_tensor)
        ids.push_back(checked_index(holder, index, tensors_.size(), "tensor"));
    }
    return ids;
  }

  std::vector<value_id> listed(const flat::table& holder, flat::field list) const {
    return checked(holder, holder.numbers<std::int32_t>(list));
  }

  bool is_variable(value_id id) const {
    return tensors_[id].scalar<std::uint8_t>(slot::is_variable) != 0;
  }

  void find_sources() {
    for (const value_id id : listed(fields_, slot::graph_inputs)) {
      if (values()[id].kind != value_kind::activation) continue;  // Stored data cannot be replaced.
      values()[id].kind = value_kind::input;
      builder_.draft().inputs.push_back(id);
    }
    for (const value& entry : values()) has_source_.push_back(entry.kind != value_kind::activation);
    for (const flat::table& op : operators_) {
      for (const value_id id : listed(op, slot::outputs)) has_source_[id] = true;
    }
    for (value_id id = 0; id < tensors_.size(); ++id) {
      scales_.push_back(checked(tensors_[id], indices_under({tensors_[id], 'N'}, 't', 'T')));
      if (is_variable(id) || !scales_[id].empty()) values()[id].may_cross = false;
    }
  }

  /// An empty constant has no buffer to show that it is one.
  void return_constant(value_id id) {
    if (values()[id].bytes == 0U || is_variable(id)) values()[id].kind = value_kind::weight;
  }

  void add_node(const flat::table& op) {
    const operator_kind& kind = shared_->file.kind_of(op);
    node made{.outputs = listed(op, slot::outputs),
              .op = std::string(counted(kind.name)),
              .family = kind.family};
    state_names state;
    if (kind.is_opaque || kind.family == op_family::random) {
      state.insert(detail::concat("operator ", index_, " ", state_.size()));
    }
    add_inputs(op, made, state);
    if (!kind.is_custom) {
      add_products(op, made);
      read_options(op, made, state);
    }
    for (const std::uint32_t index : shared_->file.called_by(op)) add_body(index, made, state);
    made.pure = state.empty() && !made.outputs.empty() && !touches_handles(made);
    assign_modules(made);
    builder_.add_node(std::move(made));
    state_.push_back(std::move(state));
  }

  /// A weight is often just "arith.constant7", so it takes the module of its first reader. A
  /// model's result is named after its signature, so there the filter lends the module.
  void assign_modules(node& made) {
    if (!made.outputs.empty())
      made.module = module_in(counted(values()[made.outputs.front()].name));
    if (made.module.empty() && !made.products.empty() && made.inputs.size() > 1) {
      made.module = module_in(counted(values()[made.inputs[1]].name));
    }
    for (const value_id id : made.inputs) {
      if (values()[id].storage && values()[id].module.empty())
        values()[id].module = counted(made.module);
    }
  }

  /// A tensor that nothing fills is the operator's own: scratch space, state or an empty constant.
  void add_inputs(const flat::table& op, node& made, state_names& state) {
    std::vector<value_id> used = listed(op, slot::inputs);
    const std::vector<value_id> all = checked(op, indices_under({op, 'R'}, 't', 'T'));
    for (const value_id id : all) {
      count(scales_[id].size());
      used.append_range(scales_[id]);
      if (!is_variable(id)) continue;
      state.insert(detail::concat("tensor ", index_, " ", id));
      shared_->has_variables = true;
    }
    for (const value_id id : used) {
      if (has_source_[id]) made.inputs.push_back(id);
    }
  }

  /// Products go by the places of inputs, and those shift after one that is left out.
  static void add_products(const flat::table& op, node& made) {
    for (const dot_products& term : products_of(made.op, op)) {
      const auto given = op.numbers<value_id>(slot::inputs);
      const auto in_place = std::ranges::mismatch(given, made.inputs).in1 - given.begin();
      if (std::cmp_less(std::max(term.along, term.per_input.value_or(0)), in_place))
        made.products.push_back(term);
    }
  }

  void read_options(const flat::table& op, node& made, state_names& state) {
    if (uses_variable_by_number(made)) {
      state.insert("numbered variables");
      shared_->has_variables = true;
    }
    const auto options = options_of(op);
    if (made.op == "VAR_HANDLE") {
      const auto text = [&](flat::field place) { return options ? options->string(place) : ""; };
      state.insert(
          detail::concat("variable ", text(slot::container), "/", text(slot::shared_name)));
      shared_->has_variables = true;
    } else if (made.op == "HASHTABLE") {
      state.insert(
          detail::concat("table ", options ? options->scalar<std::int32_t>(slot::table_id) : 0));
    } else {
      if (made.op == "STABLEHLO_COMPOSITE" && options) {
        made.attributes.push_back({"name", std::string(options->string(slot::composite_name))});
      }
      return;
    }
    // Older converters give handles an ordinary type.
    for (const value_id id : made.outputs) values()[id].may_cross = false;
  }

  /// In place of a handle, the kernels also take a plain int32.
  bool uses_variable_by_number(const node& made) {
    return (made.op == "READ_VARIABLE" || made.op == "ASSIGN_VARIABLE") && !made.inputs.empty() &&
           values()[made.inputs.front()].dtype != dtype::unknown;
  }

  bool touches_handles(const node& made) {
    const auto is_handle = [this](value_id id) { return values()[id].dtype == dtype::unknown; };
    return std::ranges::any_of(made.inputs, is_handle) ||
           std::ranges::any_of(made.outputs, is_handle);
  }

  void add_body(std::uint32_t index, node& owner, state_names& state) {
    graph_reader reader(*shared_, index, depth_ + 1);
    graph body = reader.read();
    for (state_names& inner : reader.state_) state.merge(inner);
    for (const value& weight : body.values) {
      if (!weight.storage) continue;
      count(1);
      const auto [found, is_new] =
          lifted_.try_emplace(weight.storage->id, static_cast<value_id>(values().size()));
      if (is_new) values().push_back(weight);
      owner.inputs.push_back(found->second);
    }
    owner.bodies.push_back(std::move(body));
  }

  /// Tensors' names may be missing or repeated, but a shard's ports go by them.
  void name_values(const std::optional<flat::table>& signature) {
    std::unordered_set<std::string> taken;
    std::vector<bool> is_named(tensors_.size());
    const auto give = [&](value_id id, std::string name) {
      if (is_named[id]) return;
      is_named[id] = true;
      while (name.empty() || !taken.insert(name).second) name += detail::concat("#", id);
      values()[id].name = std::move(name);
    };
    if (signature) {
      for (const flat::table& port : signature->tables(slot::signature_inputs)) {
        give(tensor_of(port), std::string(port.string(slot::port_name)));
      }
      add_signature_outputs(*signature, give);
    }
    for (value_id id = 0; id < tensors_.size(); ++id) give(id, short_name(values()[id], id));
    for (node_id id = 0; node& step : builder_.draft().nodes) {
      step.name = step.outputs.empty() ? detail::concat(step.op, "_", id)
                                       : values()[step.outputs.front()].name;
      ++id;
    }
  }

  void add_signature_outputs(const flat::table& signature, auto give) {
    const std::vector<value_id>& outputs = builder_.draft().outputs;
    std::set<value_id> returned(outputs.begin(), outputs.end());
    for (const flat::table& port : signature.tables(slot::signature_outputs)) {
      give(tensor_of(port), std::string(port.string(slot::port_name)));
      if (returned.insert(tensor_of(port)).second) builder_.output(tensor_of(port));
    }
  }

  value_id tensor_of(const flat::table& port) const {
    return checked_index(port, port.scalar<std::uint32_t>(slot::port_tensor), tensors_.size(),
                         "tensor");
  }

  reading* shared_;
  std::uint32_t index_;
  std::size_t depth_;
  flat::table fields_;
  std::vector<flat::table> tensors_;
  std::vector<flat::table> operators_;
  graph_builder builder_;
  std::vector<bool> has_source_;               // By tensor.
  std::vector<std::vector<value_id>> scales_;  // By tensor: blockwise, so no operator lists them.
  std::vector<state_names> state_;             // By node.
  std::map<std::size_t, value_id> lifted_;     // By storage: the value for a weight of a body.
};

}  // namespace fxgraph::tflite
