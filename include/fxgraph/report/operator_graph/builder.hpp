#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <ranges>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/core/storage_index.hpp>
#include <fxgraph/report/operator_graph/module_tree.hpp>

namespace fxgraph::detail {

/// Whether a node is in a module, or runs a graph with a node that is.
inline bool reaches_module(const node& call, std::string_view module) {
  if (is_in_module(call.module, module)) return true;
  return module != unattributed_name && std::ranges::any_of(call.bodies, [&](const graph& body) {
           return std::ranges::any_of(
               body.nodes, [&](const node& inner) { return reaches_module(inner, module); });
         });
}

/// A graph that has its group, and waits to be put in it.
struct pending_graph {
  const graph* source = nullptr;
  std::size_t group = 0;
  std::string_view focus{};  ///< Empty if all of it is shown.
};

/// Fills the group of one graph. Those nested in it join `pending`.
class operator_graph_builder {
  using enum operator_graph::vertex_kind;
  using group_kind = operator_graph::group_kind;
  using vertex = operator_graph::vertex;
  static constexpr std::size_t none = operator_graph::none;

 public:
  operator_graph_builder(operator_graph& drawn, pending_graph job,
                         const operator_graph_options& options, std::vector<pending_graph>& pending)
      : drawn_(&drawn),
        source_(job.source),
        focus_(job.focus),
        pending_(&pending),
        owner_(drawn.groups[job.group].owner),
        inputs_(add_group(drawn, {"inputs", group_kind::inputs, job.group})),
        forward_(add_group(drawn, {"forward", group_kind::forward, job.group})),
        outputs_(add_group(drawn, {"outputs", group_kind::outputs, job.group})),
        modules_(drawn, forward_, *source_, owner_ == none ? nullptr : at(owner_).call, options),
        storages_(*source_),
        values_(source_->values.size()),
        nodes_(source_->nodes.size()) {
    if (owner_ == none && options.parts != nullptr) mark_shards(*options.parts);
  }

  /// Nodes may be in any order, so all vertices come before any edge.
  void build() {
    for (node_id id = 0; id < nodes_.size(); ++id) add_node(id);
    for (value_id id = 0; id < values_.size(); ++id) {
      const value& given = source_->values[id];
      if (given.kind == value_kind::weight && shows(given.module)) add_weight(id);
      if (given.kind == value_kind::input && focus_.empty()) add_value(id, input, inputs_);
    }
    for (node_id id = 0; id < nodes_.size(); ++id) {
      if (nodes_[id].vertex != none) connect(id);
    }
    add_output();
  }

 private:
  struct value_state {
    std::size_t vertex = none;
    std::size_t result = none;  ///< A folded module lists a result once it is read from outside.
    bool is_scratch = false;
    node_id named_by = no_id;  ///< The last node that had it in a named argument.
    std::vector<shard_id> shards{};
  };

  struct node_state {
    std::size_t vertex = none;
    std::size_t first_constant = none;
    std::vector<shard_id> shards{};
  };

  vertex& at(std::size_t index) { return drawn_->vertices[index]; }
  bool shows(std::string_view path) const { return focus_.empty() || is_in_module(path, focus_); }
  static bool is_constant(const attribute& given) {
    return !given.text.empty() && given.text != "null";
  }

  void mark_shards(const partition& parts) {
    for (shard_id index = 0; index < parts.size(); ++index) {
      for (const node_id id : parts[index].nodes) nodes_.at(id).shards.push_back(index);
      for (const value_id id : parts[index].weights) values_.at(id).shards.push_back(index);
      for (const value_id id : parts[index].inputs) {
        if (source_->values.at(id).kind != value_kind::input) received_.emplace(index, id);
      }
    }
  }

  std::size_t add_vertex(vertex added, std::size_t listed_in) {
    if (owner_ != none) added.shards = at(owner_).shards;
    drawn_->groups[listed_in].elements.push_back({false, drawn_->vertices.size()});
    drawn_->vertices.push_back(std::move(added));
    return drawn_->vertices.size() - 1;
  }

  void add_value(value_id id, operator_graph::vertex_kind kind, std::size_t place) {
    const value& given = source_->values[id];
    values_[id].result = 0;
    values_[id].vertex = add_vertex({.name = given.name.empty() ? "value" : given.name,
                                     .kind = kind,
                                     .place = place,
                                     .literal = given.literal,
                                     .summary = module_summary{given.module},
                                     .results = {&given},
                                     .shards = values_[id].shards},
                                    kind == constant ? forward_ : inputs_);
  }

  void add_node(node_id id) {
    const node& call = source_->nodes[id];
    if (find_note(call, note::allocates) != nullptr) {
      for (const value_id result : call.outputs) values_[result].is_scratch = true;
      return;
    }
    if (find_note(call, note::writes_back) != nullptr) return;
    if (!focus_.empty() && !reaches_module(call, focus_)) return;

    const module_tree::position where = modules_.locate(call.module);
    modules_.count_node(where.group);
    if (where.folded.empty()) {
      add_operation(id, where.group);
    } else {
      nodes_[id].vertex = box_for(where, nodes_[id].shards);
      ++at(nodes_[id].vertex).summary.nodes;
    }
    for (const value_id result : call.outputs) {
      values_[result].vertex = nodes_[id].vertex;
      if (where.folded.empty()) list_result(result);
    }
  }

  void add_operation(node_id id, std::size_t place) {
    const node& call = source_->nodes[id];
    node_state& state = nodes_[id];
    state.first_constant = drawn_->vertices.size();
    std::vector<std::string_view> body_names;  // Arguments with no content stand for graphs.
    for (const attribute& given : call.attributes) {
      if (given.text.empty() && given.values.empty()) body_names.push_back(given.name);
      if (!is_constant(given)) continue;
      const bool is_named = given.name.find_first_not_of("0123456789") != std::string::npos;
      add_vertex({.name = is_named ? given.name : "CONST",
                  .kind = constant,
                  .place = place,
                  .literal = given.text,
                  .summary = module_summary{call.module},
                  .shards = state.shards},
                 place);
    }
    state.vertex = add_vertex({.name = call.name.empty() ? concat("node_", id) : call.name,
                               .place = place,
                               .call = &call,
                               .summary = module_summary{call.module},
                               .shards = state.shards},
                              place);
    for (std::size_t i = 0; i < call.bodies.size(); ++i) {
      const bool is_named = body_names.size() == call.bodies.size() && !body_names[i].empty();
      const std::size_t group =
          add_group(*drawn_, {.name = is_named ? std::string(body_names[i]) : concat("body_", i),
                              .parent = place,
                              .owner = state.vertex});
      at(state.vertex).bodies.push_back(group);
      pending_->push_back({&call.bodies[i], group, shows(call.module) ? "" : focus_});
    }
  }

  std::size_t box_for(module_tree::position where, const std::vector<shard_id>& shards) {
    const auto [known, is_new] = boxes_.try_emplace({where.folded, shards});
    if (!is_new) return known->second;
    return known->second = add_vertex({.name = std::string(where.folded),
                                       .kind = module,
                                       .place = where.group,
                                       .summary = modules_.describe(where.folded),
                                       .shards = shards},
                                      where.group);
  }

  void add_weight(value_id id) {
    const module_tree::position where = modules_.locate(source_->values[id].module);
    modules_.count_weight(where.group, storages_.leader(id), storages_.bytes(id));
    if (where.folded.empty()) return add_value(id, weight, where.group);
    // It joins the first of its module's boxes that starts in its first shard, or any if it has
    // none.
    const std::vector first(std::from_range, values_[id].shards | std::views::take(1));
    const auto near = boxes_.lower_bound({where.folded, first});
    const bool fits = near != boxes_.end() && near->first.first == where.folded &&
                      (first.empty() || near->first.second.at(0) == first[0]);
    const std::size_t box = values_[id].vertex = fits ? near->second : box_for(where, first);
    if (boxed_.emplace(box, storages_.leader(id)).second) {
      at(box).summary.weight.add(storages_.bytes(id));
    }
  }

  void list_result(value_id id) {
    std::vector<const value*>& results = at(values_[id].vertex).results;
    values_[id].result = results.size();
    results.push_back(&source_->values[id]);
  }

  void connect(node_id id) {
    const node& call = source_->nodes[id];
    const node_state& state = nodes_[id];
    const auto read = [&](value_id input_id, std::string_view argument) {
      link(state.vertex, input_id, argument, state.shards);
    };
    if (at(state.vertex).kind == module) {
      for (const value_id each : call.inputs) {
        // It may hold a tied weight under another name.
        if (values_[each].vertex == state.vertex ||
            boxed_.contains({state.vertex, storages_.leader(each)})) {
          continue;
        }
        if (linked_.emplace(state.vertex, each).second) read(each, {});
      }
      return;
    }

    bool names_values = false;
    for (const attribute& given : call.attributes) {
      for (const value_id each : given.values) values_.at(each).named_by = id;
      names_values = names_values || !given.values.empty();
    }
    const auto read_unnamed = [&] {
      for (const value_id each : call.inputs) {
        if (values_[each].named_by != id) read(each, {});
      }
    };
    if (!names_values) read_unnamed();
    std::size_t next_constant = state.first_constant;
    for (const attribute& given : call.attributes) {
      for (const value_id each : given.values) read(each, given.name);
      if (is_constant(given)) at(state.vertex).inputs.push_back({next_constant++, 0, given.name});
    }
    if (names_values) read_unnamed();
  }

  void link(std::size_t reader, value_id id, std::string_view argument,
            const std::vector<shard_id>& shards = {}) {
    const value_state& read = values_[id];
    if (read.is_scratch) return;
    if (read.vertex == none) {  // A returned literal, or something from outside the focus.
      const value& given = source_->values[id];
      const bool is_literal = given.kind == value_kind::activation && !given.literal.empty();
      const auto outside = given.kind == value_kind::weight ? weight : input;
      add_value(id, is_literal ? constant : outside, is_literal ? forward_ : inputs_);
    }
    if (read.result == none) list_result(id);
    const bool crosses = std::ranges::any_of(
        shards, [&](shard_id index) { return received_.contains({index, id}); });
    at(reader).inputs.push_back({read.vertex, read.result, argument, crosses});
  }

  void add_output() {
    std::size_t index = none;
    const auto give = [&](value_id id, std::string_view name, const std::vector<shard_id>& shards) {
      const std::size_t from = values_[id].vertex;
      if (!focus_.empty()) {
        if (from == none || source_->values[id].kind != value_kind::activation) return;
        if (at(from).kind == input || !linked_.emplace(none, id).second) return;
      }
      if (index == none) index = add_vertex({"output", output, outputs_}, outputs_);
      link(index, id, name, shards);
      at(index).results.push_back(&source_->values[id]);
    };
    for (node_id id = 0; id < nodes_.size(); ++id) {
      const node& call = source_->nodes[id];
      if (find_note(call, note::writes_back) != nullptr && call.inputs.size() == 2) {
        give(call.inputs[1], source_->values[call.inputs[0]].name, nodes_[id].shards);
      } else if (nodes_[id].vertex == none && !focus_.empty()) {
        for (const value_id each : call.inputs) give(each, {}, nodes_[id].shards);
      }
    }
    for (const value_id id : source_->outputs) give(id, {}, {});
  }

  operator_graph* drawn_;
  const graph* source_;
  std::string_view focus_;
  std::vector<pending_graph>* pending_;
  std::size_t owner_;
  std::size_t inputs_;
  std::size_t forward_;
  std::size_t outputs_;
  module_tree modules_;
  storage_index<graph> storages_;
  std::vector<value_state> values_;
  std::vector<node_state> nodes_;
  std::map<std::pair<std::string_view, std::vector<shard_id>>, std::size_t> boxes_;
  std::set<std::pair<std::size_t, value_id>> boxed_;   // The storages in each box.
  std::set<std::pair<std::size_t, value_id>> linked_;  // What each box reads.
  std::set<std::pair<shard_id, value_id>> received_;
};

}  // namespace fxgraph::detail
