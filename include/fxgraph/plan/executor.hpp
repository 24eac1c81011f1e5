#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <fxgraph/core/deferred.hpp>
#include <fxgraph/plan/backend.hpp>
#include <fxgraph/plan/check_plan.hpp>
#include <fxgraph/plan/residency.hpp>

namespace fxgraph {

/// How much an `executor` may keep in memory.
struct executor_options {
  /// Shards stay loaded while their weights, with those of the one that runs, fit in this. With
  /// zero, one is loaded at a time; with `max_bytes`, none is ever unloaded.
  byte_count resident_bytes = 0;
};

/// A runner of a plan on a `plan_backend`. It loads each shard when it is needed, frees tensors
/// when they die, and carries state from run to run.
///
/// A call that does not fit the plan throws `input_error`. If that or the backend stops a run, it
/// stands at the action that failed, and may go on from there. An action costs O(log plan) for each
/// port, besides the shards that it evicts.
template <class Backend>
class executor {
  using backend_type = std::conditional_t<plan_backend<Backend>, Backend, detail::unfit_backend>;
  using shard = detail::shard_of_backend<backend_type>;
  using id_key = detail::deferred<Backend, tensor_id>;
  using name_key = detail::deferred<Backend, std::string>;

 public:
  using tensor = detail::tensor_of_backend<backend_type>;
  /// One tensor may be several outputs and a state at once, and need not be copyable.
  using shared_tensor = std::shared_ptr<const tensor>;

  /// Throws what `check_plan` throws. Loads nothing yet.
  executor(fxgraph::plan steps, Backend backend, executor_options options = {})
      : plan_(checked(std::move(steps))),
        backend_(std::move(backend)),
        residency_(plan_, options.resident_bytes),
        loaded_(plan_.shards.size()) {
    detail::explain_backend<Backend>();
    for (std::size_t i = 0; i < plan_.externals.size(); ++i) {
      external_at_.emplace(plan_.externals[i].tensor.tensor, i);
    }
    for (const port& output : plan_.outputs) output_names_.emplace(output.tensor, output.name);
    reset();
  }

  const fxgraph::plan& plan() const { return plan_; }

  /// One whole run. `inputs` are the externals of kind "input" or of the user's own kinds, in the
  /// plan's order. Returns the plan's outputs.
  std::vector<shared_tensor> operator()(std::vector<tensor> inputs) {
    if (position_ > 0) throw input_error("a run is under way: call next_run or reset first");
    const auto wanted =
        static_cast<std::size_t>(std::ranges::count_if(plan_.externals, is_supplied));
    if (wanted != inputs.size()) {
      throw input_error("the plan takes ", wanted, " inputs, but ", inputs.size(), " were given");
    }
    auto input = inputs.begin();
    for (const external& given : plan_.externals) {
      if (is_supplied(given)) supply(given.tensor.tensor, std::move(*input++));
    }
    run();
    auto results = outputs();
    next_run();
    return results;
  }

  /// Gives an external its value, at any time before the first action that reads it. A value for a
  /// state replaces the one that was carried.
  void supply(tensor_id id, tensor value) {
    const external* given = external_of(id);
    if (!given || (!is_supplied(*given) && given->kind != "state")) {
      throw input_error("t", id, " is not an external that the caller supplies");
    }
    if (used_.contains(id)) throw input_error(label(*given), " has already been used in this run");
    live_[id] = std::make_shared<const tensor>(std::move(value));
    named_[given->tensor.name] = id;
  }

  /// Supplies the first input of this name that has no value yet: each step may have its own.
  void supply(std::string_view name, tensor value) {
    std::vector<tensor_id>& queue = awaited_[std::string(name)];
    while (!queue.empty() && (live_.contains(queue.back()) || used_.contains(queue.back()))) {
      queue.pop_back();
    }
    if (queue.empty()) throw input_error("this run awaits no input called '", name, "'");
    supply(queue.back(), std::move(value));
  }

  /// The action that runs next, or null at the end of a run.
  const action* upcoming() const {
    return position_ < plan_.actions.size() ? &plan_.actions[position_] : nullptr;
  }

  /// Runs all the actions that are left.
  void run() {
    while (upcoming()) run_action();
  }

  /// Runs actions as long as they are of this phase, or of this step of it. The first must be.
  void run_phase(std::string_view phase) { run_matching(phase, std::nullopt); }
  void run_step(std::string_view phase, std::size_t step) { run_matching(phase, step); }

  /// A tensor that is alive. A result that no action reads lives until the next step begins.
  shared_tensor get(tensor_id id) {
    if (const auto found = live_.find(id); found != live_.end()) return found->second;
    const external* given = external_of(id);
    if (!given || used_.contains(id)) {
      throw input_error("t", id, " is not alive: it has been released, or not made yet");
    }
    if (is_required(*given)) {
      throw input_error(label(*given), " has not been supplied");
    }
    if (const auto found = constants_.find(id); found != constants_.end()) return found->second;
    auto value = std::make_shared<const tensor>(backend_.read(*given));
    return (given->kind == "constant" ? constants_ : live_)[id] = std::move(value);
  }

  /// The newest tensor that the plan's outputs, a shard's outputs or the inputs call `name`.
  shared_tensor get(std::string_view name) {
    const auto found = named_.find(std::string(name));
    if (found == named_.end()) throw input_error("this run has no tensor called '", name, "' yet");
    return get(found->second);
  }

  /// The plan's outputs, once they are all made.
  std::vector<shared_tensor> outputs() {
    std::vector<shared_tensor> results;
    results.reserve(plan_.outputs.size());
    for (const port& output : plan_.outputs) results.push_back(get(output.tensor));
    return results;
  }

  /// Goes from the end of a run to the start of the next, with each state at its next value.
  void next_run() {
    if (upcoming()) throw input_error("the run is not over: finish it, or call reset");
    std::map<id_key, shared_tensor> states;
    for (const external& given : plan_.externals) {
      if (given.kind == "state") states.emplace(given.tensor.tensor, get(given.next));
    }
    reset();
    live_ = std::move(states);
  }

  /// Goes back to the start from anywhere, with each state at its first value. Shards stay loaded.
  void reset() {
    position_ = 0;
    residency_.rewind();
    live_.clear();
    used_.clear();
    unread_.clear();
    named_.clear();
    awaited_.clear();
    for (auto i = plan_.externals.size(); i-- > 0;) {
      const external& given = plan_.externals[i];
      if (is_supplied(given)) awaited_[given.tensor.name].push_back(given.tensor.tensor);
    }
  }

 private:
  static fxgraph::plan checked(auto steps) {
    check_plan(steps);
    return steps;
  }

  static std::string label(const external& given) {
    return detail::concat("the ", given.kind, " '", given.tensor.name, "' (t", given.tensor.tensor,
                          ")");
  }

  const external* external_of(tensor_id id) const {
    const auto found = external_at_.find(id);
    return found == external_at_.end() ? nullptr : &plan_.externals[found->second];
  }

  bool is_upcoming(std::string_view phase, std::optional<std::size_t> step) const {
    return upcoming() && upcoming()->phase == phase && (!step || upcoming()->step == *step);
  }

  void run_matching(std::string_view phase, std::optional<std::size_t> step) {
    if (!upcoming()) throw input_error("the run is over: call next_run or reset");
    if (!is_upcoming(phase, step)) {
      throw input_error("what comes next is step ", upcoming()->step, " of the phase '",
                        upcoming()->phase, "'");
    }
    while (is_upcoming(phase, step)) run_action();
  }

  void run_action() {
    const action& step = *upcoming();
    std::vector<const tensor*> inputs;
    inputs.reserve(step.inputs.size());
    for (const port& input : step.inputs) inputs.push_back(get(input.tensor).get());
    const action& before = plan_.actions[position_ > 0 ? position_ - 1 : 0];
    if (!is_upcoming(before.phase, before.step)) {
      for (const tensor_id dead : std::exchange(unread_, {})) live_.erase(dead);
    }
    record(step, call(step, inputs));
    ++position_;
  }

  std::vector<tensor> call(const action& step, std::span<const tensor* const> inputs) {
    for (const std::size_t evicted : residency_.make_room(position_)) loaded_[evicted].reset();
    // Held here while it runs, so that a shard which throws is unloaded.
    const std::size_t index = residency_.shard_of(position_);
    std::unique_ptr<shard> running = std::move(loaded_[index]);
    if (!running) running = std::make_unique<shard>(backend_.load(plan_.shards[index]));
    std::vector<tensor> results = backend_.run(*running, step, inputs);
    if (results.size() != step.outputs.size()) {
      throw input_error(detail::action_label(plan_, position_), " gave ", results.size(),
                        " outputs, but the plan lists ", step.outputs.size());
    }
    if (residency_.keeps(position_)) loaded_[index] = std::move(running);
    return results;
  }

  void record(const action& step, std::vector<tensor> results) {
    std::set<id_key> made;
    for (std::size_t i = 0; i < results.size(); ++i) {
      const port& output = step.outputs[i];
      made.insert(output.tensor);
      live_[output.tensor] = std::make_shared<const tensor>(std::move(results[i]));
      named_[output.name] = output.tensor;
      const auto [first, last] = output_names_.equal_range(output.tensor);
      for (auto name = first; name != last; ++name) named_[name->second] = output.tensor;
    }
    for (const port& input : step.inputs) {
      if (live_.contains(input.tensor) && external_of(input.tensor)) used_.insert(input.tensor);
    }
    for (const tensor_id dead : step.release) {
      if (made.contains(dead)) {
        unread_.push_back(dead);
      } else if (live_.erase(dead) > 0 && external_of(dead)) {
        used_.insert(dead);
      }
    }
  }

  fxgraph::plan plan_;
  backend_type backend_;  // Before the shards and tensors, which may need it until they are gone.
  detail::residency<Backend> residency_;
  std::vector<std::unique_ptr<shard>> loaded_;
  std::map<id_key, std::size_t> external_at_;
  std::multimap<id_key, std::string> output_names_;
  std::map<id_key, shared_tensor> constants_;

  // The run that is under way.
  std::size_t position_ = 0;
  std::map<id_key, shared_tensor> live_;
  std::set<id_key> used_;          // Externals, but for constants, that an action has read.
  std::vector<tensor_id> unread_;  // Released, but kept for the caller until the next step.
  std::map<name_key, tensor_id> named_;
  std::map<name_key, std::vector<tensor_id>> awaited_;  // The last is the first.
};

}  // namespace fxgraph
