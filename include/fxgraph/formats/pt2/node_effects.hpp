#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>
#include <vector>

#include <fxgraph/formats/in_place.hpp>
#include <fxgraph/formats/pt2/operators.hpp>

namespace fxgraph::pt2 {

/// Works out what one call does to memory, from its operator and its arguments.
class effect_finder {
 public:
  /// `call` must have its attributes, inputs and outputs.
  effect_finder(const graph& owner, const node& call, const operator_facts& facts)
      : graph_(&owner), call_(&call) {
    effects_.depends_on_layout = facts.is_layout_bound;
    effects_.reads_only_sizes = facts.is_size_query;
    effects_.is_ordered = facts.has_effect || (facts.may_be_random && draws_numbers(facts));
    if (call.attributes.empty()) return;
    const auto& first = call.attributes.front().values;
    if (facts.writes_first) add_writes(first);
    if (facts.writes_first || facts.is_view) add_views(first, facts.writes_first);
    if (facts.is_multi_view) add_views(call.inputs, false);
    if (facts.writes_others && !is_off({"training", "use_input_stats"})) {
      for (std::size_t i = 1; i < call.attributes.size(); ++i)
        add_writes(call.attributes[i].values);
    }
    // set_ makes its first argument a view of the second.
    if (facts.writes_first && facts.is_layout_bound) add_views(call.inputs, false);
  }

  /// The results of a call such as add(x, y, out=z).
  void add_destinations(const std::vector<value_id>& destinations) {
    add_writes(destinations);
    add_views(destinations, true);
  }

  /// What the call's bodies do. They are not matched to arguments, so it holds for all of them.
  void add_summary(const effect_summary& body) {
    if (body.writes_inputs) add_writes(call_->inputs);
    if (body.returns_views) {
      add_views(call_->inputs, false);
      const auto& results = call_->outputs;
      for (std::size_t i = 1; i < results.size(); ++i) add_view(results[i], results[0]);
    }
    effects_.depends_on_layout |= body.depends_on_layout;
    effects_.is_ordered |= body.is_ordered;
  }

  /// Call it last.
  memory_effects result() { return std::move(effects_); }

 private:
  bool has_argument(std::string_view name) const {
    return std::ranges::contains(call_->attributes, name, &attribute::name);
  }

  bool is_off(std::initializer_list<std::string_view> names) const {
    return std::ranges::any_of(call_->attributes, [&](const attribute& argument) {
      return std::ranges::contains(names, argument.name) &&
             (argument.text == "false" || argument.text == "0" || argument.text == "0.0");
    });
  }

  bool draws_numbers(const operator_facts& facts) const {
    if (facts.family == op_family::attention && !has_argument("dropout_p")) return false;
    return !is_off({"train", "training", "dropout_p", "dropout"});
  }

  bool is_tensor(value_id id) const { return graph_->values[id].shape.has_value(); }

  void add_writes(const std::vector<value_id>& targets) {
    for (const value_id id : targets) {
      if (is_tensor(id)) effects_.writes.push_back(id);
    }
  }

  void add_view(value_id result, value_id source) {
    if (is_tensor(result) && is_tensor(source)) effects_.views.emplace_back(result, source);
  }

  void add_views(const std::vector<value_id>& sources, bool may_pair_up) {
    const auto& results = call_->outputs;
    if (sources.empty() || results.empty()) return;
    const bool pairs_up = may_pair_up && sources.size() == results.size();
    for (std::size_t i = 0; i < results.size(); ++i)
      add_view(results[i], sources[pairs_up ? i : 0]);
    if (pairs_up) return;
    // One result with every source joins them all, without a pair for each combination.
    const auto tensor =
        std::ranges::find_if(results, [this](value_id id) { return is_tensor(id); });
    for (std::size_t i = 1; i < sources.size() && tensor != results.end(); ++i) {
      add_view(*tensor, sources[i]);
    }
  }

  const graph* graph_;
  const node* call_;
  memory_effects effects_;
};

}  // namespace fxgraph::pt2
