#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <fxgraph/config/json.hpp>
#include <fxgraph/formats/executorch/dataflow.hpp>
#include <fxgraph/formats/in_place.hpp>

namespace fxgraph::executorch {

/// What a value holds before any instruction runs; null for a tensor.
inline json literal_of(const execution_plan& plan, evalue_id id, bool is_item = false) {
  const evalue& given = plan.values[id];
  const flat::table& fields = given.fields;
  if (given.kind == evalue_kind::integer) return fields.scalar<std::int64_t>(slot::payload);
  if (given.kind == evalue_kind::boolean) return fields.scalar<std::uint8_t>(slot::payload) != 0;
  if (given.kind == evalue_kind::real) return fields.scalar<double>(slot::payload);
  if (given.kind == evalue_kind::string) return fields.string(slot::payload);
  if (given.kind == evalue_kind::real_list) return fields.numbers<double>(slot::payload);
  if (given.kind == evalue_kind::boolean_list) {
    return json_list(fields.numbers<std::uint8_t>(slot::payload), [](auto on) { return on != 0; });
  }
  if (given.kind < evalue_kind::integer_list || is_item) return {};
  return json_list(given.items, [&](evalue_id item) { return literal_of(plan, item, true); });
}

/// `literal_of`, as JSON text.
inline std::string literal_text(const execution_plan& plan, evalue_id id) {
  return literal_of(plan, id).dump(-1, ' ', true, json::error_handler_t::replace);
}

/// Marks a node as one that needs no kernel.
inline void note_built_in(node& call) {
  call.metadata.push_back({std::string(note::built_in), "true"});
}

/// One graph in the making: a method, or a branch or loop in it. A program's values are variables,
/// so each write makes a new value of the graph. What a body reads from outside becomes its input.
class scope {
 public:
  scope(const execution_plan& plan, const dataflow& flow, scope* outer = nullptr)
      : plan_(&plan), flow_(&flow), outer_(outer) {}

  graph& draft() { return builder_.draft(); }

  /// The values of the outer graph that this one's inputs stand for.
  const std::vector<value_id>& captures() const { return captures_; }

  /// A value with the type of `id`.
  value describe(evalue_id id, value_kind kind) {
    const evalue& given = plan_->values[id];
    const std::size_t version = versions_[id]++;
    value made{.name = detail::concat("value_", id), .kind = kind};
    made.is_buffer = kind == value_kind::weight;  // Other weights come with their data.
    if (version > 0) made.name += detail::concat("_", version);
    if (given.is_tensor()) {
      made.dtype = dtype_of_code(given.scalar_type);
      made.shape = given.shape;
    } else {
      made.bytes = sizeof(std::int64_t);
      made.may_cross = false;
    }
    return made;
  }

  /// Adds a value, which `id` holds from now on.
  value_id define(evalue_id id, value made) { return current_[id] = add(std::move(made)); }
  value_id write(evalue_id id) { return define(id, describe(id, value_kind::activation)); }
  value_id add(value made) { return builder_.add_value(std::move(made)); }

  /// Whether this graph or one around it has a value for `id`.
  bool knows(evalue_id id) const {
    return current_.contains(id) || (outer_ != nullptr && outer_->knows(id));
  }

  /// What `id` holds now; `no_id` if that is a literal.
  value_id read(evalue_id id) {
    if (const auto found = current_.find(id); found != current_.end()) return found->second;
    if (!knows(id)) {
      if (!plan_->values[id].is_tensor() || plan_->values[id].bytes == 0U) return no_id;
      const evalue_id source = flow_->uses[id].view_of;
      if (source != no_id) return current_[id] = add_view(id, read(source));
      if (outer_ == nullptr) return define(id, describe(id, value_kind::weight));  // State.
    }
    return current_[id] = capture(outer_->read(id));
  }

  /// A delegate's weight. It belongs to the method, whichever body calls the delegate.
  value_id weight(const value& wanted) {
    const auto [known, is_new] = weights_.try_emplace({wanted.storage->id, wanted.dtype});
    if (is_new) known->second = outer_ == nullptr ? add(wanted) : capture(outer_->weight(wanted));
    return known->second;
  }

  /// Returns what `id` holds now.
  void output(evalue_id id) {
    const value_id result = read(id);
    builder_.output(result != no_id ? result
                                    : add({.name = describe(id, value_kind::activation).name,
                                           .bytes = 0,
                                           .literal = literal_text(*plan_, id)}));
  }

  /// `effects` may list `no_id`, for a literal, among its writes.
  void add_node(node made, memory_effects effects) {
    std::erase(effects.writes, no_id);
    builder_.add_node(std::move(made), std::move(effects));
  }

  /// Applies the rules for in-place operators, and hands over the graph.
  std::pair<graph, effect_summary> finish() { return builder_.finish(); }

 private:
  value_id capture(value_id outside) {
    value copy = outer_->draft().values[outside];
    copy.kind = value_kind::input;
    copy.storage.reset();
    captures_.push_back(outside);
    return add(std::move(copy));
  }

  value_id add_view(evalue_id id, value_id source) {
    if (source == no_id || draft().values[source].shape == plan_->values[id].shape) return source;
    const value_id view = write(id);
    node made{.name = detail::concat("view_", id),
              .inputs = {source},
              .outputs = {view},
              .op = "view",
              .family = op_family::layout,
              .pure = true};
    note_built_in(made);
    add_node(std::move(made), {.views = {{view, source}}});
    return view;
  }

  const execution_plan* plan_;
  const dataflow* flow_;
  scope* outer_;
  in_place_builder builder_;
  std::unordered_map<evalue_id, value_id> current_;
  std::unordered_map<evalue_id, std::size_t> versions_;
  std::map<std::pair<std::size_t, dtype>, value_id> weights_;
  std::vector<value_id> captures_;
};

}  // namespace fxgraph::executorch
