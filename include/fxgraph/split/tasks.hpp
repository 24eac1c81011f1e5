#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include <fxgraph/core/sort.hpp>
#include <fxgraph/core/storage_index.hpp>
#include <fxgraph/split/components.hpp>
#include <fxgraph/split/problem.hpp>
#include <fxgraph/split/ties.hpp>

namespace fxgraph::detail {

/// How the nodes of a graph become the tasks of a `split_problem`.
template <computation_graph G>
class task_layout {
 public:
  /// Linear, or O(E log n) if nodes are tied. Throws what `wire` and `select` throw, and
  /// `constraint_error` for a forced cut between nodes that must stay together.
  task_layout(const G& source, const split_options& options)
      : graph(source),
        wires(wire(source)),
        storages(source),
        outputs(graph.outputs()),
        recomputed(find_recomputed(graph, wires)) {
    std::vector<tie> ties = find_ties(graph, wires, recomputed);
    for (const auto& pattern : options.keep) {
      for (auto& found : select(graph, wires.order, pattern, selectable::modules)) {
        tie_module(found, wires, recomputed, ties);
        kept_.push_back(std::move(found));
      }
    }
    number_tasks(ties);
    for (const auto& pattern : options.cut_after) {
      for (const auto& found : select(graph, wires.order, pattern, selectable::any_name)) {
        cut_places_.emplace_back(found.places.back(), found.name);
      }
    }
    find_forced_cuts();
    add_returned_weights();
  }

  graph_view<G> graph;
  wiring wires;
  storage_index<G> storages;
  std::vector<value_id> outputs;
  std::vector<bool> recomputed;  ///< By node.
  std::vector<task_id> task_of;  ///< By node; `no_id` if it only ever runs as a copy.
  adjacency members;             ///< By task: its nodes, in order.
  std::vector<task_id> forced_cuts;
  /// Outputs that are weights which no node uses. They are the last tasks, which have no nodes.
  std::vector<value_id> returned_weights;

  value_id returned_weight(task_id task) const {
    return returned_weights[returned_weights.size() - (members.size() - task)];
  }

  /// Names a task, and says why it has several nodes.
  std::string describe(task_id task) const {
    const auto nodes = members[task];
    if (nodes.empty()) return "the output " + graph.value(returned_weight(task)).label();
    std::string first = "node " + graph.node(nodes.front()).label();
    if (nodes.size() == 1) return first;
    for (const selection& kept : kept_) {
      const auto inside = [&](node_id place) { return task_of[wires.order[place]] == task; };
      if (std::ranges::any_of(kept.places, inside)) return "the kept module '" + kept.name + "'";
    }
    return concat("the group of ", nodes.size(), " inseparable nodes from ", first, " to ",
                  graph.node(nodes.back()).label());
  }

  /// Names a storage as a task reads it, and by its first name too if that is another.
  std::string weight_label(task_id task, value_id leader) const {
    std::string first = graph.value(leader).label();
    for (const node_id id : members[task]) {
      for (const auto value : graph.node(id).inputs()) {
        if (!value.is_weight() || storages.leader(value.id()) != leader) continue;
        return value.id() == leader ? first : concat(value.label(), ", tied to ", first, ",");
      }
    }
    return first;
  }

 private:
  /// A recomputed node needs a task only to return its result.
  std::vector<bool> find_taskless() const {
    std::vector<bool> taskless = recomputed;
    for (const value_id output : outputs) {
      if (wires.writer[output] != no_id) taskless[wires.writer[output]] = false;
    }
    return taskless;
  }

  void number_tasks(const std::vector<tie>& ties) {
    const std::vector<bool> taskless = find_taskless();
    task_of.assign(graph.node_count(), no_id);
    members.reserve(graph.node_count(), graph.node_count());
    const auto add_task = [&](const auto& places) {
      const std::size_t before = members.flat().size();
      for (const node_id place : places) {
        const node_id id = wires.order[place];
        if (taskless[id]) continue;
        task_of[id] = static_cast<task_id>(members.size());
        members.push(id);
      }
      if (members.flat().size() > before) members.end_row();
    };
    if (ties.empty()) {
      for (node_id place = 0; place < graph.node_count(); ++place) add_task(std::span(&place, 1));
      return;
    }

    // Sets of places go by their first place, so the given order changes no more than it must.
    std::vector<node_id> place_of(graph.node_count());
    for (node_id place = 0; place < place_of.size(); ++place) place_of[wires.order[place]] = place;
    disjoint_sets sets(place_of.size());
    for (const auto& [a, b] : ties) sets.join(place_of[a], place_of[b]);
    const auto predecessors = [&] {
      return adjacency::from_pairs(place_of.size(), [&](auto add) {
        for (const auto node : graph.nodes()) {
          const node_id set = sets.find(place_of[node.id()]);
          for_each_predecessor(node, wires.writer, [&](node_id earlier) {
            if (sets.find(place_of[earlier]) != set) add(set, sets.find(place_of[earlier]));
          });
        }
      });
    };
    join_cycles(predecessors(), sets);  // A path that leaves a set and returns is part of it.
    const auto places = adjacency::from_pairs(place_of.size(), [&](auto add) {
      for (node_id place = 0; place < place_of.size(); ++place) add(sets.find(place), place);
    });
    for (const node_id set : smallest_first_order(predecessors())) add_task(places[set]);
  }

  /// A cut falls between tasks only if the nodes before it fill the first tasks exactly.
  void find_forced_cuts() {
    detail::sort_for<G>(cut_places_);
    std::vector<bool> before(cut_places_.empty() ? 0 : graph.node_count());
    std::size_t nodes_before = 0;
    task_id tasks_before = 0;
    node_id place = 0;
    for (const auto& [last_place, name] : cut_places_) {
      for (; place <= last_place; ++place) {
        const task_id task = task_of[wires.order[place]];
        if (task == no_id) continue;
        before[wires.order[place]] = true;
        ++nodes_before;
        tasks_before = std::max(tasks_before, task + 1);
      }
      for (task_id task = 0; members.start_of(tasks_before) != nodes_before; ++task) {
        if (!before[members[task].front()] || before[members[task].back()]) continue;
        throw constraint_error("the cut after '", name, "' would divide ", describe(task));
      }
      const bool is_new = tasks_before > (forced_cuts.empty() ? 0 : forced_cuts.back());
      if (is_new && tasks_before < members.size()) forced_cuts.push_back(tasks_before);
    }
  }

  void add_returned_weights() {
    const auto is_weight = [this](value_id id) { return graph.value(id).is_weight(); };
    if (std::ranges::none_of(outputs, is_weight)) return;
    std::vector<bool> used(graph.value_count());
    for (const auto node : graph.nodes()) {
      for (const auto value : node.inputs()) used[storages.leader(value.id())] = true;
    }
    for (const value_id output : outputs) {
      if (!is_weight(output) || used[storages.leader(output)]) continue;
      used[storages.leader(output)] = true;
      returned_weights.push_back(output);
      members.end_row();
    }
  }

  std::vector<selection> kept_;
  std::vector<std::pair<node_id, std::string>> cut_places_;
};

}  // namespace fxgraph::detail
