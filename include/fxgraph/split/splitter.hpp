#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include <fxgraph/split/accounting.hpp>
#include <fxgraph/split/fill.hpp>
#include <fxgraph/split/make_problem.hpp>
#include <fxgraph/split/verify.hpp>

namespace fxgraph {

/// A graph prepared for splitting. `split` makes one and runs it once; keep one to try several
/// strategies or budgets on the same graph, which must outlive it.
template <computation_graph G>
class splitter {
 public:
  /// Throws `input_error` for a malformed graph or a name that matches nothing, and
  /// `constraint_error` for options that conflict.
  explicit splitter(const G& graph, const split_options& options = {})
      : layout_(graph, options), problem_(detail::problem_builder<G>(layout_).build()) {
    problem_.shards = options.shards;
    problem_.minimise_budget = options.shards && options.budgets.empty();
    problem_.allow_oversized = options.allow_oversized && !problem_.minimise_budget;
    if (options.shards) check_shard_count(*options.shards);
    problem_.budgets = options.budgets;
    if (!options.budgets.empty()) return;
    problem_.budgets = {options.shards ? detail::least_budget(problem_, *options.shards)
                                       : default_budget};
  }

  /// What a strategy is given.
  const split_problem& problem() const { return problem_; }
  /// Which nodes each task stands for.
  const detail::task_layout<G>& layout() const { return layout_; }

  /// Replaces the budgets for later runs.
  void set_budget(byte_count budget) {
    problem_.budgets = {budget};
    problem_.minimise_budget = false;
  }

  /// The least single budget with which any split exists: the weight of the heaviest task.
  byte_count least_budget() const {
    if (problem_.shards) return detail::least_budget(problem_, *problem_.shards);
    return problem_.task_count() == 0 ? 0 : problem_.weight_of(heaviest_task());
  }

  /// Asks the strategy, does the accounting and verifies the result. Throws `budget_error`, or
  /// `partition_error` if the proposal breaks a rule.
  partition run(split_strategy auto&& strategy) const {
    try {
      refuse_heavy_task();
      return accept(strategy(problem_));
    } catch (const no_split& failure) {
      refuse(failure);
    }
  }

  /// The checked partition for a proposal. Throws `partition_error`.
  partition accept(const proposal& proposed) const {
    const std::size_t count = count_shards(proposed.shard_of);
    partition parts = detail::accountant<G>(layout_, proposed.shard_of, count).settle();
    byte_count largest = 0;
    for (const shard& part : parts) largest = std::max(largest, part.weight_bytes);
    for (std::size_t id = 0; id < count; ++id) {
      parts.shards[id].budget = problem_.minimise_budget ? std::min(largest, problem_.budgets[0])
                                                         : problem_.budget_of(id);
    }
    if (problem_.allow_oversized) flag_oversized(proposed.shard_of, parts);
    parts.optimal = proposed.optimal;
    parts.least_shards = std::max(proposed.least_shards, least_shards_by_weight(parts));
    verify(layout_.graph.base(), parts);
    return parts;
  }

 private:
  void check_shard_count(std::size_t shards) const {
    if (shards == 0) throw input_error("the number of shards must be at least 1");
    if (shards > problem_.task_count()) {
      throw constraint_error(shards, " shards were asked for, but the graph has only ",
                             problem_.task_count(), " parts that can be separated");
    }
    if (shards <= problem_.forced_cuts.size()) {
      throw constraint_error(shards, " shards were asked for, but the forced cuts make at least ",
                             problem_.forced_cuts.size() + 1);
    }
  }

  task_id heaviest_task() const {
    task_id heaviest = 0;
    byte_count most = 0;
    for (task_id task = 0; task < problem_.task_count(); ++task) {
      const byte_count weight = problem_.weight_of(task);
      if (weight > most) heaviest = task, most = weight;
    }
    return heaviest;
  }

  void refuse_heavy_task() const {
    if (problem_.allow_oversized || problem_.task_count() == 0) return;
    const auto most = std::max_element(problem_.budgets.begin(), problem_.budgets.end());
    const task_id task = heaviest_task();
    if (problem_.weight_of(task) <= *most) return;
    throw no_split(task, static_cast<std::size_t>(most - problem_.budgets.begin()));
  }

  [[noreturn]] void refuse(const no_split& failure) const {
    const byte_count least = least_budget();
    std::string cause = "the budget is too small";
    if (failure.task < problem_.task_count() && !problem_.weights[failure.task].empty()) {
      const auto storages = problem_.weights[failure.task];
      const auto size_of = [this](value_id id) {
        return static_cast<byte_count>(problem_.size[id]);
      };
      const value_id largest = *std::ranges::max_element(storages, {}, size_of);
      cause = detail::concat(
          layout_.describe(failure.task), " needs ", format_bytes(problem_.weight_of(failure.task)),
          " of weights (", layout_.weight_label(failure.task, largest), " is ",
          format_bytes(size_of(largest)), "), over the budget of ",
          format_bytes(problem_.budget_of(failure.shard)),
          problem_.budgets.size() > 1 ? detail::concat(" for shard ", failure.shard) : "");
    }
    throw budget_error(detail::concat(cause, "; the least budget that works",
                                      problem_.shards ? detail::concat(" for ", *problem_.shards,
                                                                       " shards in this order")
                                                      : "",
                                      " is ", format_bytes(least), " (", least, " bytes)"),
                       least);
  }

  /// Checks the rules that are about tasks, which the verifier cannot see.
  std::size_t count_shards(const std::vector<shard_id>& shard_of) const {
    if (shard_of.size() != problem_.task_count()) {
      throw partition_error("the strategy placed ", shard_of.size(), " tasks, but there are ",
                            problem_.task_count());
    }
    shard_id count = 0;
    shard_id earliest = 0;
    auto next_cut = problem_.forced_cuts.begin();
    for (task_id task = 0; task < shard_of.size(); ++task) {
      if (next_cut != problem_.forced_cuts.end() && *next_cut == task) earliest = count, ++next_cut;
      const shard_id id = shard_of[task];
      if (id == copied && problem_.constant[task]) continue;
      if (id < earliest || id >= shard_of.size()) refuse_placement(task, id, earliest);
      count = std::max(count, id + 1);
    }
    if (count != problem_.shards.value_or(count)) {
      throw partition_error("the strategy made ", count, " shards, not the number required");
    }
    return count;
  }

  [[noreturn]] void refuse_placement(task_id task, shard_id id, shard_id earliest) const {
    if (id == copied) throw partition_error(layout_.describe(task), " may not be copied");
    throw partition_error(layout_.describe(task), " is in shard ", id,
                          id < earliest ? ", before a forced cut" : ", so some shard is empty");
  }

  /// A shard may pass its budget only if one task accounts for all its weight.
  void flag_oversized(const std::vector<shard_id>& shard_of, partition& parts) const {
    for (task_id task = 0; task < shard_of.size(); ++task) {
      if (shard_of[task] == copied) continue;
      shard& part = parts.shards[shard_of[task]];
      if (part.weight_bytes > part.budget && part.weight_bytes == problem_.weight_of(task)) {
        part.oversized = true;
      }
    }
  }

  /// How many budgets it takes to hold each weight once.
  std::size_t least_shards_by_weight(const partition& parts) const {
    byte_count weight = 0;
    for (const shard& part : parts) weight += part.weight_bytes;
    return parts.empty() ? 0 : detail::shards_to_hold(problem_, 0, weight - parts.duplicated_bytes);
  }

  detail::task_layout<G> layout_;
  split_problem problem_;
};

}  // namespace fxgraph
