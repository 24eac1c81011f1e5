#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <fxgraph/split/tasks.hpp>

namespace fxgraph::detail {

/// Flattens a graph into a `split_problem`, all but its budgets. A tensor has the id of its value,
/// and a storage that of its leader. Linear.
template <computation_graph G>
class problem_builder {
 public:
  explicit problem_builder(const task_layout<G>& layout)
      : layout_(layout), last_user_(layout.graph.value_count(), no_id) {}

  /// Throws `input_error` for a weight of unknown size, and for sizes that overflow.
  split_problem build() {
    const std::size_t tasks = layout_.members.size();
    problem_.size.resize(last_user_.size());
    problem_.producer.resize(last_user_.size(), no_id);
    problem_.weights.reserve(tasks, tasks);
    problem_.reads.reserve(tasks, 2 * tasks);
    problem_.after.reserve(tasks, 0);
    problem_.constant.resize(tasks);
    for (task_id task = 0; task < tasks; ++task) add_task(task);
    price_unknown_sizes();
    if (any_pure_) find_constants();
    problem_.forced_cuts = layout_.forced_cuts;
    return std::move(problem_);
  }

 private:
  void add_task(task_id task) {
    const auto nodes = layout_.members[task];
    if (nodes.empty()) add_weight(task, layout_.returned_weight(task));
    for (const node_id id : nodes) {
      const auto node = layout_.graph.node(id);
      any_pure_ = any_pure_ || node.pure();
      for (const auto earlier : node.after()) {
        const task_id other = layout_.task_of[earlier.id()];
        if (other != task) problem_.after.push(other);
      }
      add_inputs(task, node);
    }
    while (!copies_.empty()) {  // A task reads all that its recomputed values are made from.
      const node_id copy = copies_.back();
      copies_.pop_back();
      add_inputs(task, layout_.graph.node(copy));
    }
    problem_.weights.end_row();
    problem_.reads.end_row();
    problem_.after.end_row();
  }

  void add_inputs(task_id task, node_view<G> node) {
    for (const auto value : node.inputs()) {
      const node_id writer = layout_.wires.writer[value.id()];
      if (writer == no_id) {
        if (value.is_weight()) add_weight(task, value.id());
      } else if (layout_.task_of[writer] != task && is_first_use(task, value.id())) {
        if (layout_.recomputed[writer]) {
          copies_.push_back(writer);
        } else {
          add_read(value, layout_.task_of[writer]);
        }
      }
    }
  }

  bool is_first_use(task_id task, value_id tensor) {
    return std::exchange(last_user_[tensor], task) != task;
  }

  void add_weight(task_id task, value_id weight) {
    const value_id storage = layout_.storages.leader(weight);
    const bool is_new = last_user_[storage] == no_id;
    if (!is_first_use(task, storage)) return;
    if (is_new) {
      const auto bytes = layout_.storages.bytes(storage);
      if (!bytes) refuse_weight(weight);
      total_weight_ = add_size(total_weight_, *bytes, weight);
      problem_.size[storage] = static_cast<std::int64_t>(*bytes);
    }
    if (problem_.size[storage] > 0) problem_.weights.push(storage);
  }

  byte_count add_size(byte_count total, byte_count bytes, value_id of) const {
    if (bytes > max_bytes) refuse_size_of(of);
    return checked_sum(total, bytes);
  }

  [[noreturn]] void refuse_size_of(value_id id) const {
    throw input_error("the size of value ", layout_.graph.value(id).label(),
                      " is negative or over 1 EiB");
  }

  [[noreturn]] void refuse_weight(value_id weight) const {
    throw input_error("weight ", layout_.graph.value(weight).label(),
                      " has no known size, so no budget can be checked");
  }

  void add_read(value_view<G> value, task_id producer) {
    problem_.reads.push(value.id());
    problem_.producer[value.id()] = producer;
    if (const auto bytes = value.bytes()) {
      known_traffic_ = add_size(known_traffic_, *bytes, value.id());
      problem_.size[value.id()] = static_cast<traffic_cost>(*bytes);
    } else {
      unknown_reads_.push_back(value.id());
    }
  }

  void price_unknown_sizes() {
    const byte_count price = known_traffic_ + 1;
    checked_product(unknown_reads_.size() + 1, price);
    for (const value_id id : unknown_reads_) problem_.size[id] = static_cast<traffic_cost>(price);
  }

  void find_constants() {
    // Copies may run only for the sake of readers, so a task with any other duty stays put.
    std::vector<bool> has_duty(problem_.task_count(), true);
    for (const auto tensor : problem_.reads.flat()) has_duty[problem_.producer[tensor]] = false;
    for (const task_id earlier : problem_.after.flat()) has_duty[earlier] = true;
    for (const value_id output : layout_.outputs) {
      const node_id writer = layout_.wires.writer[output];
      if (writer != no_id) has_duty[layout_.task_of[writer]] = true;
    }
    for (task_id task = 0; task < problem_.task_count(); ++task) {
      if (has_duty[task] || layout_.members[task].size() != 1) continue;
      const auto node = layout_.graph.node(layout_.members[task][0]);
      bool constant = node.pure() && problem_.after[task].empty();
      for (const auto value : node.inputs()) constant = constant && is_constant(value);
      problem_.constant[task] = constant;
    }
  }

  bool is_constant(value_view<G> value) const {
    const node_id writer = layout_.wires.writer[value.id()];
    if (writer == no_id) return value.is_weight();
    return !layout_.recomputed[writer] && problem_.constant[layout_.task_of[writer]];
  }

  const task_layout<G>& layout_;
  split_problem problem_;
  std::vector<task_id> last_user_;  // By tensor.
  std::vector<node_id> copies_;
  std::vector<value_id> unknown_reads_;
  byte_count total_weight_ = 0;
  byte_count known_traffic_ = 0;
  bool any_pure_ = false;
};

}  // namespace fxgraph::detail
