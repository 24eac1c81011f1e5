#pragma once

#include <algorithm>
#include <cstddef>
#include <vector>

#include <fxgraph/core/adjacency.hpp>
#include <fxgraph/core/graph_view.hpp>
#include <fxgraph/core/sort.hpp>
#include <fxgraph/split/partition.hpp>

namespace fxgraph {

/// One shard as a graph of its own, so that any analyzer can measure it. Its nodes and values are
/// numbered afresh. The whole graph and the shard must outlive it. O(E log V), for the shard alone.
template <computation_graph G>
class shard_graph {
 public:
  shard_graph(const G& whole, const shard& part) : whole_(whole), part_(&part) {
    values_ = part.weights;
    values_.insert(values_.end(), part.inputs.begin(), part.inputs.end());
    for (const node_id id : part.nodes) {
      for (const auto value : whole_.node(id).outputs()) values_.push_back(value.id());
    }
    detail::sort_for<G>(values_);
    for (const node_id id : part.nodes) {
      for (const auto value : whole_.node(id).inputs()) inputs_.push(local_id(value.id()));
      for (const auto value : whole_.node(id).outputs()) outputs_.push(local_id(value.id()));
      inputs_.end_row();
      outputs_.end_row();
    }
  }

  /// The node or value of the whole graph behind an id of this one.
  node_view<G> node(std::size_t id) const { return whole_.node(part_->nodes[id]); }
  value_view<G> value(std::size_t id) const { return whole_.value(values_[id]); }

 private:
  friend graph_traits<shard_graph>;

  value_id local_id(value_id id) const {
    return static_cast<value_id>(std::lower_bound(values_.begin(), values_.end(), id) -
                                 values_.begin());
  }
  std::vector<value_id> local_ids(std::vector<value_id> ids) const {
    for (value_id& id : ids) id = local_id(id);
    return ids;
  }

  graph_view<G> whole_;
  const shard* part_;
  std::vector<value_id> values_;
  adjacency inputs_;
  adjacency outputs_;
};

/// The traits of a `shard_graph`. Those that hold ids of the whole graph, or only steer a split,
/// are left out.
template <class Whole>
struct graph_traits<shard_graph<Whole>> {
  using G = shard_graph<Whole>;
  using id = std::size_t;

  static id node_count(const G& g) { return g.part_->nodes.size(); }
  static id value_count(const G& g) { return g.values_.size(); }
  static auto inputs(const G& g, id n) { return g.inputs_[n]; }
  static auto outputs(const G& g, id n) { return g.outputs_[n]; }
  static value_info value(const G& g, id v) { return {g.value(v).bytes(), g.value(v).is_weight()}; }
  static auto graph_inputs(const G& g) { return g.local_ids(g.part_->inputs); }
  static auto graph_outputs(const G& g) { return g.local_ids(g.part_->outputs); }

  static decltype(auto) node_name(const G& g, id n) { return g.node(n).name(); }
  static decltype(auto) op(const G& g, id n) { return g.node(n).op(); }
  static decltype(auto) module(const G& g, id n) { return g.node(n).module(); }
  static auto family(const G& g, id n) { return g.node(n).family(); }
  static decltype(auto) products(const G& g, id n) { return g.node(n).products(); }
  static decltype(auto) bodies(const G& g, id n) { return g.node(n).bodies(); }
  static decltype(auto) value_name(const G& g, id v) { return g.value(v).name(); }
  static decltype(auto) value_module(const G& g, id v) { return g.value(v).module(); }
  static decltype(auto) shape(const G& g, id v) { return g.value(v).shape(); }
  static auto dtype(const G& g, id v) { return g.value(v).dtype(); }
  static auto is_buffer(const G& g, id v) { return g.value(v).is_buffer(); }
  static auto literal(const G& g, id v) { return g.value(v).literal(); }
  static auto storage(const G& g, id v) { return g.value(v).storage(); }
};

}  // namespace fxgraph
