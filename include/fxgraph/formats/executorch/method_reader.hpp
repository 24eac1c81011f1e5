#pragma once

#include <cstddef>
#include <iterator>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/formats/executorch/scope.hpp>
#include <fxgraph/formats/pt2/products.hpp>

namespace fxgraph::executorch {

/// Whether the runtime has an operator whatever kernels a build selects.
constexpr bool is_primitive(std::string_view op) {
  return pt2::is_listed(
      op, "executorch_prim::* aten::sym_size.int aten::sym_numel aten::_local_scalar_dense");
}

/// Turns a plan into a graph. Jumps become the branches and loops that they were compiled from.
class method_reader {
 public:
  /// Of branches and loops.
  static constexpr std::size_t max_depth = 32;

  /// Each call of a delegate copies its graph. `room` is how many more nodes and values the whole
  /// program may copy.
  method_reader(const execution_plan& plan, const plan_links& links,
                const std::vector<delegate_blob>& blobs, std::size_t& room)
      : plan_(&plan), links_(&links), blobs_(&blobs), room_(&room), flow_(plan, links) {
    for (const std::string& op : plan.operators) kernels_.push_back(kernel_called(op));
    for (std::size_t at = 0; at < plan.instructions.size(); ++at) {
      const instruction& jump = plan.instructions[at];
      if (jump.code == opcode::jump_if_false && jump.target <= at) loops_.emplace(jump.target, at);
    }
  }

  /// Call it once. Throws `input_error`.
  method read() {
    scope top(*plan_, flow_);
    for (const auto& [id, weight] : links_->weights) {
      if (flow_.uses[id].view_of == no_id) top.define(id, weight);
    }
    for (const evalue_id id : plan_->inputs) {
      value input = top.describe(id, value_kind::input);
      input.name = detail::concat("input_", top.draft().inputs.size());
      top.define(id, std::move(input));
    }
    add_range(top, {0, plan_->instructions.size()}, 0);
    for (const evalue_id id : plan_->outputs) top.output(id);
    return {.name = plan_->name,
            .graph = top.finish().first,
            .notes = {notes_.begin(), notes_.end()},
            .planned_bytes = plan_->planned_bytes};
  }

 private:
  struct range {
    std::size_t begin;
    std::size_t end;
  };

  struct kernel {
    std::string short_name;
    op_family family;
    bool is_built_in;
    bool is_known;
    bool is_view;
  };

  static kernel kernel_called(const std::string& op) {
    const std::size_t colons = op.find("::");
    const std::string rest = colons == std::string::npos ? op : op.substr(colons + 2);
    kernel made{rest.substr(0, rest.find('.')), op_family::size, is_primitive(op), true,
                op.starts_with("executorch_prim::et_view")};
    if (made.is_built_in) {
      if (rest.starts_with("et_")) made.family = op_family::layout;
      return made;
    }
    const std::string target = detail::concat("ops.", op.substr(0, colons), ".", rest);
    const pt2::operator_facts facts = pt2::facts_of(target);
    made.family = facts.family;
    made.is_known = facts.is_known;
    return made;
  }

  /// A program does not name arguments, so the one that matters is found by its place.
  static std::vector<dot_products> products_of(const node& call) {
    constexpr std::size_t transposed = 6;
    if (!call.op.starts_with("aten::")) return {};
    node renamed{.op = "aten." + call.op.substr(6), .family = call.family};
    if (call.op.starts_with("aten::convolution.") && call.attributes.size() > transposed) {
      renamed.attributes.push_back({"transposed", call.attributes[transposed].text});
    }
    return pt2::products_of(graph(), renamed);
  }

  void add_range(scope& into, range part, std::size_t depth) {
    if (depth > max_depth) throw input_error("control flow is nested over ", max_depth, " deep");
    for (std::size_t at = part.begin; at < part.end;) {
      const instruction& call = plan_->instructions[at];
      const auto past = loops_.lower_bound({at, part.end});
      if (past != loops_.begin() && std::prev(past)->first == at) {
        const std::size_t jump = std::prev(past)->second;
        add_control(into, "loop", {at, jump + 1}, {{at, jump}}, depth);
        at = jump + 1;
      } else if (call.code == opcode::jump_if_false && call.target > at &&
                 call.target <= part.end) {
        at = add_branches(into, {at, part.end}, depth);
      } else {
        if (call.code != opcode::free) add_call(into, at);
        ++at;
      }
    }
  }

  /// The true branch ends by jumping over the false one, on a constant. Returns where they end.
  std::size_t add_branches(scope& into, range rest, std::size_t depth) {
    const std::size_t middle = plan_->instructions[rest.begin].target;
    const instruction& skip = plan_->instructions[middle - 1];
    const bool has_else = middle - 1 > rest.begin && skip.code == opcode::jump_if_false &&
                          skip.target >= middle && skip.target <= rest.end &&
                          !into.knows(skip.args[0]);
    const std::size_t end = has_else ? skip.target : middle;
    add_control(into, "cond", {rest.begin, end},
                {{rest.begin + 1, has_else ? middle - 1 : middle}, {middle, end}}, depth);
    return end;
  }

  /// What the instructions write that a later one reads.
  std::set<evalue_id> results_of(range whole) const {
    std::set<evalue_id> results;
    for (std::size_t at = whole.begin; at < whole.end; ++at) {
      for (const evalue_id id : flow_.steps[at].results) {
        if (flow_.uses[id].last_read > whole.end) results.insert(id);
      }
    }
    return results;
  }

  void add_control(scope& into, const std::string& op, range whole,
                   const std::vector<range>& bodies, std::size_t depth) {
    node made{
        .name = detail::concat(op, "_", whole.begin), .op = op, .family = op_family::control_flow};
    note_built_in(made);
    if (op == "cond") add_operand(into, plan_->instructions[whole.begin].args[0], made);
    const std::set<evalue_id> results = results_of(whole);
    memory_effects effects;
    for (const range part : bodies) {
      scope body(*plan_, flow_, &into);
      add_range(body, part, depth + 1);
      for (const evalue_id id : results) {
        if (body.knows(id)) body.output(id);
      }
      const std::vector<value_id>& captures = body.captures();
      made.inputs.append_range(captures);
      auto [built, summary] = body.finish();
      made.bodies.push_back(std::move(built));
      if (summary.writes_inputs) effects.writes.append_range(captures);
      effects.is_ordered |= summary.is_ordered;
    }
    for (const evalue_id id : results) made.outputs.push_back(into.write(id));
    into.add_node(std::move(made), std::move(effects));
  }

  void add_operand(scope& into, evalue_id arg, node& made) const {
    attribute read{std::to_string(made.attributes.size())};
    for (const evalue_id id : plan_->expand(arg)) {
      if (const value_id found = into.read(id); found != no_id) read.values.push_back(found);
    }
    if (read.values.empty()) read.text = literal_text(*plan_, arg);
    made.inputs.append_range(read.values);
    made.attributes.push_back(std::move(read));
  }

  void add_call(scope& into, std::size_t at) {
    const instruction& call = plan_->instructions[at];
    const dataflow::step& step = flow_.steps[at];
    node made;
    memory_effects effects;
    for (const evalue_id arg : step.operands) add_operand(into, arg, made);
    const bool is_transparent = describe(into, call, made);
    made.name += detail::concat("_", at);
    effects.is_ordered = made.family == op_family::random || call.code == opcode::jump_if_false;
    for (const evalue_id arg : step.operands) {
      if (!is_transparent && flow_.uses[arg].is_state) effects.writes.push_back(into.read(arg));
    }

    const bool is_view =
        call.code == opcode::move || (call.code == opcode::kernel && kernels_[call.target].is_view);
    std::set<value_id> read(made.inputs.begin(), made.inputs.end());
    for (const evalue_id id : step.results) {
      const bool overwrites = into.knows(id) && plan_->values[id].is_tensor();
      const value_id before = overwrites ? into.read(id) : no_id;
      made.outputs.push_back(into.write(id));
      if (before != no_id) {
        if (read.insert(before).second) made.inputs.push_back(before);
        effects.writes.push_back(before);
        effects.views.emplace_back(made.outputs.back(), before);
      } else if (is_view && !made.inputs.empty()) {
        effects.views.emplace_back(made.outputs.back(), made.inputs.front());
      }
    }
    made.pure = is_transparent && effects.writes.empty() && !effects.is_ordered;
    into.add_node(std::move(made), std::move(effects));
  }

  /// Names the call. Returns whether it is known to write nothing but its results.
  bool describe(scope& into, const instruction& call, node& made) {
    if (call.code == opcode::kernel) {
      const kernel& known = kernels_[call.target];
      made.name = known.short_name;
      made.op = plan_->operators[call.target];
      made.family = known.family;
      made.products = products_of(made);
      if (known.is_built_in) note_built_in(made);
      return known.is_known;
    }
    if (call.code == opcode::delegate) return describe_delegate(into, call, made);
    made.name = made.op = call.code == opcode::move ? "move" : "jump";
    made.family = call.code == opcode::move ? op_family::layout : op_family::control_flow;
    note_built_in(made);
    if (call.code == opcode::move) return true;
    notes_.insert("a jump is part of no branch or loop, so the graph does not show its effect");
    return false;
  }

  bool describe_delegate(scope& into, const instruction& call, node& made) {
    const known_delegate& known = *links_->delegates[call.target];
    const delegate_blob& blob = (*blobs_)[known.blob];
    made.name = "call_delegate";
    made.op = "executorch_call_delegate";
    made.family = op_family::delegate;
    note_delegate(made, blob, known.blob);
    if (known.copy_cost > *room_) {
      throw input_error("its delegate calls unfold to far more nodes than the file could hold");
    }
    *room_ -= known.copy_cost;
    for (const value& weight : known.weights) made.inputs.push_back(into.weight(weight));
    if (known.body) {
      made.bodies.push_back(*known.body);
    } else {
      notes_.insert("the blobs of " + blob.backend_id +
                    " are opaque, so which arguments they write is inferred from the memory plan");
    }
    return false;
  }

  const execution_plan* plan_;
  const plan_links* links_;
  const std::vector<delegate_blob>* blobs_;
  std::size_t* room_;
  dataflow flow_;
  std::vector<kernel> kernels_;
  std::set<std::pair<std::size_t, std::size_t>> loops_;  // Where each begins, and its jump back.
  std::set<std::string> notes_;
};

}  // namespace fxgraph::executorch
