#pragma once

#include <algorithm>
#include <cstddef>
#include <unordered_map>
#include <utility>
#include <vector>

#include <fxgraph/core/builder.hpp>
#include <fxgraph/core/disjoint_sets.hpp>

namespace fxgraph {

/// What a node does to memory that its inputs and outputs do not show.
struct memory_effects {
  std::vector<value_id> writes{};  ///< Inputs that it changes in place.
  /// An output, and an input that it may alias.
  std::vector<std::pair<value_id, value_id>> views{};
  bool writes_are_assumed = false;  ///< Its operator is not known, so it is taken to write.
  bool depends_on_layout = false;   ///< It sees strides or offsets, which a copy does not keep.
  bool has_odd_strides = false;     ///< Its outputs may not be contiguous.
  bool reads_only_sizes = false;
  bool is_ordered = false;  ///< Random, or with an effect outside the graph.
};

/// What a whole graph does to its caller's tensors.
struct effect_summary {
  bool writes_inputs = false;
  bool surely_writes_inputs = false;
  bool returns_views = false;
  bool depends_on_layout = false;
  bool is_ordered = false;
  std::vector<value_id> written_weights{};  ///< Rising. Assumed writes do not count.
};

/// Turns in-place operations into the `after` and `group` of nodes, so that shards compute the same
/// even though every tensor that crosses is copied.
///
/// Values that may share memory are names for one block. A write keeps its order against every
/// other use of the block. And a name that is older than a write sees it only through shared
/// memory, so whatever reads that name later joins the write, with the views that lead from one
/// name to the other. A write whose older names are never read again ties nothing. Near linear.
class in_place_analysis {
 public:
  /// Requires that the nodes are in order, and `effects` has an entry for each.
  static effect_summary apply(graph& target, const std::vector<memory_effects>& effects) {
    in_place_analysis analysis(target, effects);
    analysis.find_blocks();
    node_id last_ordered = no_id;
    for (node_id id = 0; id < effects.size(); ++id) {
      analysis.visit(id);
      if (effects[id].is_ordered) analysis.order(std::exchange(last_ordered, id), id);
    }
    for (const value_id output : target.outputs) analysis.visit_output(output);
    analysis.assign_groups();
    return analysis.summarise(last_ordered != no_id);
  }

 private:
  struct name {
    value_id parent = no_id;  // What it is a view of.
    node_id writer = no_id;
    node_id anchor = no_id;  // On the topmost of some tied names: a node that their views are with.
    bool is_dense = true;    // It is contiguous and no view, so a copy has the same strides.
  };

  struct write {
    node_id node;
    value_id through;
  };

  struct block {
    node_id last_writer = no_id;
    bool is_stored = false;  // A weight: its changes outlast the call.
    bool is_input = false;
    bool is_surely_written = false;
    bool is_tangled = false;  // A view has several sources, or a node writes it twice.
    bool is_layout_bound = false;
    node_id last_user = no_id;
    std::vector<node_id> readers{};  // Since the last write.
    std::vector<write> writes{};
    std::vector<std::size_t> run_starts{};  // The writes in each run are tied to each other.

    bool is_written() const { return last_writer != no_id; }
    /// Where names cannot be followed one by one, all users simply stay together.
    bool is_indivisible() const {
      return is_layout_bound || (is_written() && (is_tangled || is_stored));
    }
  };

  in_place_analysis(graph& target, const std::vector<memory_effects>& effects)
      : graph_(&target),
        effects_(&effects),
        names_(target.values.size()),
        memory_(target.values.size()),
        tied_names_(target.values.size()),
        tied_nodes_(target.nodes.size()) {}

  block* block_of(value_id id) {
    const auto found = blocks_.find(memory_.find(id));
    return found == blocks_.end() ? nullptr : &found->second;
  }

  /// Only blocks that are written or bound to their layout get an entry.
  void find_blocks() {
    std::unordered_map<std::size_t, value_id> first_on_storage;
    for (value_id id = 0; id < names_.size(); ++id) {
      const auto& storage = graph_->values[id].storage;
      if (storage) memory_.join(id, first_on_storage.try_emplace(storage->id, id).first->second);
    }
    std::vector<value_id> tangled;
    for (node_id id = 0; id < effects_->size(); ++id) {
      for (const value_id output : graph_->nodes[id].outputs) {
        names_[output] = {.writer = id, .is_dense = !(*effects_)[id].has_odd_strides};
      }
      std::vector<value_id> written = (*effects_)[id].writes;
      std::ranges::sort(written);
      for (const auto& [view, source] : (*effects_)[id].views) {
        if (std::exchange(names_[view].parent, source) != no_id) tangled.push_back(view);
        memory_.join(view, source);
        const bool is_same_tensor = std::ranges::binary_search(written, source);
        names_[view].is_dense = is_same_tensor && names_[source].is_dense;
      }
    }
    for (node_id id = 0; id < effects_->size(); ++id) {
      for (const value_id used : (*effects_)[id].writes) {
        block& changed = blocks_[memory_.find(used)];
        changed.is_surely_written |= !(*effects_)[id].writes_are_assumed;
        changed.is_tangled |= std::exchange(changed.last_writer, id) == id;
      }
      if (!(*effects_)[id].depends_on_layout) continue;
      for (const value_id used : graph_->nodes[id].inputs) {
        if (graph_->values[used].may_cross) blocks_[memory_.find(used)].is_layout_bound = true;
      }
    }
    for (const value_id id : tangled) {
      if (block* found = block_of(id)) found->is_tangled = true;
    }
    for (value_id id = 0; id < names_.size(); ++id) {
      block* found = names_[id].writer == no_id ? block_of(id) : nullptr;
      if (found == nullptr) continue;
      (graph_->values[id].kind == value_kind::weight ? found->is_stored : found->is_input) = true;
    }
  }

  void visit(node_id id) {
    const memory_effects& effects = (*effects_)[id];
    for (const value_id input : graph_->nodes[id].inputs) {
      block* used = block_of(input);
      if (used == nullptr || (effects.reads_only_sizes && !used->is_indivisible())) continue;
      const node_id last_write = used->writes.empty() ? no_id : used->writes.back().node;
      if (last_write != names_[input].writer) order(last_write, id);
      if (used->is_written()) used->readers.push_back(id);
      read(*used, input, id);
    }
    for (const value_id changed : effects.writes) {
      block& used = *block_of(changed);
      for (const node_id reader : std::exchange(used.readers, {})) order(reader, id);
      used.run_starts.push_back(used.writes.size());
      used.writes.push_back({id, changed});
      // The caller must see the change, so it is made to the input itself.
      if (used.is_input && !used.is_indivisible()) tie_names(changed, memory_.find(changed), id);
    }
  }

  /// A returned value is read at the very end, from the shard that wrote it.
  void visit_output(value_id output) {
    block* used = block_of(output);
    if (used != nullptr && names_[output].writer != no_id)
      read(*used, output, names_[output].writer);
  }

  void read(block& used, value_id through, node_id reader) {
    const node_id born = names_[through].writer;
    if (used.is_indivisible()) {
      tie(std::exchange(used.last_user, reader), reader);
      return tie(born, reader);
    }
    const auto missed = std::ranges::partition_point(used.writes, [born](const write& earlier) {
      return born != no_id && earlier.node <= born;
    });
    if (missed == used.writes.end()) return;
    tie(missed->node, reader);
    tie_names(missed->through, through, reader);
    const auto first = static_cast<std::size_t>(missed - used.writes.begin());
    for (; used.run_starts.back() > first; used.run_starts.pop_back()) {
      const write& later = used.writes[used.run_starts.back()];
      tie(later.node, reader);
      tie_names(later.through, through, reader);
    }
  }

  /// Ties to `anchor` the views that lead from two names up to a dense name that both come from: it
  /// must be dense, since its strides decide whether `reshape` and its like alias or copy. A view
  /// has a higher id than its source, so each set of tied names goes by its topmost.
  void tie_names(value_id a, value_id b, node_id anchor) {
    const auto top_of = [&](value_id id) {
      const value_id top = tied_names_.find(id);
      tie(std::exchange(names_[top].anchor, anchor), anchor);
      return top;
    };
    if (a == b) return;
    for (a = top_of(a), b = top_of(b); a != b || !names_[a].is_dense; a = top_of(a)) {
      if (a < b) std::swap(a, b);
      tie(names_[a].writer, anchor);
      if (names_[a].parent == no_id) return;
      tied_names_.join(a, names_[a].parent);
      b = tied_names_.find(b);
    }
  }

  void tie(node_id a, node_id b) {
    if (a != no_id) tied_nodes_.join(a, b);
  }

  void order(node_id earlier, node_id later) {
    auto& after = graph_->nodes[later].after;
    if (earlier == no_id || earlier == later || (!after.empty() && after.back() == earlier)) return;
    after.push_back(earlier);
  }

  void assign_groups() {
    for (node_id id = 0; id < graph_->nodes.size(); ++id) {
      const node_id first = tied_nodes_.find(id);
      if (first != id) graph_->nodes[id].group = graph_->nodes[first].group = first;
    }
  }

  effect_summary summarise(bool is_ordered) {
    effect_summary summary{.is_ordered = is_ordered};
    for (value_id id = 0; id < names_.size(); ++id) {
      const block* used = graph_->values[id].kind == value_kind::weight ? block_of(id) : nullptr;
      if (used != nullptr && used->is_surely_written) summary.written_weights.push_back(id);
    }
    std::vector<bool> is_outside(names_.size());
    for (const value_id input : graph_->inputs) {
      is_outside[memory_.find(input)] = true;
      const block* used = block_of(input);
      summary.writes_inputs |= used != nullptr && used->is_written();
      summary.surely_writes_inputs |= used != nullptr && used->is_surely_written;
      summary.depends_on_layout |= used != nullptr && used->is_layout_bound;
    }
    for (const value_id output : graph_->outputs) {
      // Two results that share memory are as much a view as one that shares an input's.
      summary.returns_views |= is_outside[memory_.find(output)];
      is_outside[memory_.find(output)] = true;
    }
    return summary;
  }

  graph* graph_;
  const std::vector<memory_effects>* effects_;
  std::vector<name> names_;
  detail::disjoint_sets memory_;
  detail::disjoint_sets tied_names_;
  detail::disjoint_sets tied_nodes_;
  std::unordered_map<value_id, block> blocks_;
};

/// A `graph_builder` whose nodes come with their effects.
class in_place_builder : graph_builder {
 public:
  using graph_builder::add_value;
  using graph_builder::draft;
  using graph_builder::output;

  /// Nodes must come in order. `effects` may list a write more than once.
  void add_node(node made, memory_effects effects) {
    std::ranges::sort(effects.writes);
    effects.writes.erase(std::ranges::unique(effects.writes).begin(), effects.writes.end());
    graph_builder::add_node(std::move(made));
    effects_.push_back(std::move(effects));
  }

  /// Applies `in_place_analysis`, and hands over the graph. Throws what `graph_builder` throws.
  std::pair<graph, effect_summary> finish() {
    const effect_summary summary = in_place_analysis::apply(draft(), effects_);
    return {build(), summary};
  }

 private:
  std::vector<memory_effects> effects_;
};

}  // namespace fxgraph
