#pragma once

#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include <fxgraph/split/splitter.hpp>

namespace fxgraph::detail {

/// The device and server problem, as a `split_problem` between two more tasks. The first writes the
/// graph's inputs and is always on the device. The last reads its outputs and is always on the
/// server. So a cut is an ideal, and sends just the tensors that leave it.
struct cut_problem : split_problem {
  /// For each task of the splitter's problem, the task here that holds it.
  std::vector<task_id> holder;

  static constexpr task_id source = 0;
  task_id sink() const { return task_count() - 1; }

  /// By task: the cost of all that it writes for others.
  std::vector<traffic_cost> written_costs() const {
    std::vector<traffic_cost> costs(task_count());
    std::vector<bool> counted(tensor_count());
    for (const auto tensor : reads.flat()) {
      if (!counted[tensor]) costs[producer[tensor]] += size[tensor];
      counted[tensor] = true;
    }
    return costs;
  }
};

/// Whether a value takes bytes on the link. The server can store a weight or a literal itself.
template <class G>
bool must_be_sent(value_view<G> value) {
  return !value.is_weight() && value.literal().empty();
}

/// Puts a splitter's tasks between a source and a sink. Linear.
template <computation_graph G>
class cut_problem_builder {
 public:
  explicit cut_problem_builder(const splitter<G>& prepared)
      : tasks_(prepared.problem()),
        layout_(prepared.layout()),
        last_reader_(tasks_.tensor_count(), no_id) {}

  /// The problem, and the cost of one tensor of unknown size, which is above all the known ones.
  std::pair<cut_problem, traffic_cost> build() {
    problem_.size = tasks_.size;
    problem_.producer.assign(tasks_.tensor_count(), no_id);
    end_task();
    for (task_id task = 0; task < tasks_.task_count(); ++task) add_task(task);
    for (const value_id output : layout_.outputs) {
      const node_id writer = layout_.wires.writer[output];
      add_read(output, writer == no_id ? cut_problem::source : layout_.task_of[writer] + 1);
    }
    end_task();
    const traffic_cost unknown_cost = price_tensors();
    return {std::move(problem_), unknown_cost};
  }

 private:
  void add_task(task_id task) {
    problem_.holder.push_back(task + 1);
    for (const auto storage : tasks_.weights[task]) problem_.weights.push(storage);
    for (const task_id earlier : tasks_.after[task]) problem_.after.push(earlier + 1);
    for (const auto tensor : tasks_.reads[task]) {
      // The server makes its own copy of a constant, so all that is left of the read is the order.
      const task_id producer = tasks_.producer[tensor];
      if (tasks_.constant[producer] || !must_be_sent(layout_.graph.value(tensor))) {
        problem_.after.push(producer + 1);
      } else {
        add_read(tensor, producer + 1);
      }
    }
    add_graph_inputs(layout_.members[task]);
    end_task();
  }

  /// Splitting leaves these out, since there they are free.
  void add_graph_inputs(std::span<const node_id> members) {
    pending_.assign(members.begin(), members.end());
    while (!pending_.empty()) {
      const auto node = layout_.graph.node(pending_.back());
      pending_.pop_back();
      for (const auto value : node.inputs()) {
        const node_id writer = layout_.wires.writer[value.id()];
        if (writer == no_id) {
          add_read(value.id(), cut_problem::source);
        } else if (layout_.recomputed[writer] && is_first_read(value.id())) {
          pending_.push_back(writer);
        }
      }
    }
  }

  bool is_first_read(value_id tensor) {
    return std::exchange(last_reader_[tensor], problem_.task_count()) != problem_.task_count();
  }

  void add_read(value_id tensor, task_id producer) {
    if (!is_first_read(tensor) || !must_be_sent(layout_.graph.value(tensor))) return;
    problem_.reads.push(tensor);
    problem_.producer[tensor] = producer;
  }

  void end_task() {
    problem_.weights.end_row();
    problem_.reads.end_row();
    problem_.after.end_row();
  }

  traffic_cost price_tensors() {
    byte_count price = 1;
    std::vector<value_id> unknown;
    for (const auto value : layout_.graph.values()) {
      if (problem_.producer[value.id()] == no_id) continue;
      if (const auto bytes = value.bytes()) {
        price = checked_sum(price, *bytes);
        problem_.size[value.id()] = static_cast<traffic_cost>(*bytes);
      } else {
        unknown.push_back(value.id());
      }
    }
    checked_product(unknown.size() + 1, price);
    for (const value_id id : unknown) problem_.size[id] = static_cast<traffic_cost>(price);
    return static_cast<traffic_cost>(price);
  }

  const split_problem& tasks_;
  const task_layout<G>& layout_;
  cut_problem problem_;
  std::vector<task_id> last_reader_;  // By tensor.
  std::vector<node_id> pending_;
};

}  // namespace fxgraph::detail
