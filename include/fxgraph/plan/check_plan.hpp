#pragma once

#include <concepts>
#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include <fxgraph/core/deferred.hpp>
#include <fxgraph/core/error.hpp>
#include <fxgraph/plan/plan.hpp>

namespace fxgraph {

namespace detail {

/// "actions[3] (shard-1.onnx)"
inline std::string action_label(const plan& steps, std::size_t index) {
  return concat("actions[", index, "] (", steps.actions[index].model, ")");
}

/// By Windows' rules too, since a plan is often followed on another system than wrote it.
inline void check_plan_path(std::string_view path) {
  if (path.empty()) throw input_error("the plan names a file by an empty path");
  if (path.find('\0') != std::string_view::npos) throw input_error("a path has a zero byte");
  bool leaves = path[0] == '/' || path[0] == '\\' || path.find(':') == 1;
  for (std::string_view rest = path; !leaves && !rest.empty();) {
    const std::string_view part = rest.substr(0, rest.find_first_of("/\\"));
    leaves = part == "..";
    rest.remove_prefix(part.size() < rest.size() ? part.size() + 1 : part.size());
  }
  if (leaves) throw input_error("the plan names ", path, ", which is outside its folder");
}

/// Follows a plan without running it. `who` is called for a name only when there is an error.
template <class Plan>
class tensor_lives {
 public:
  explicit tensor_lives(const Plan& steps) : steps_(&steps) {}

  void make(tensor_id tensor, auto who) {
    if (released_by_.try_emplace(tensor, alive).second) return;
    throw input_error(who(), " makes t", tensor, " a second time");
  }

  void require(tensor_id tensor, auto who, const char* verb) const {
    const auto found = released_by_.find(tensor);
    if (found == released_by_.end()) {
      throw input_error(who(), verb, "t", tensor, ", which nothing has made by then");
    }
    if (found->second == alive) return;
    throw input_error(who(), verb, "t", tensor, ", which ", action_label(*steps_, found->second),
                      " has released");
  }

  void follow(std::size_t index) {
    const action& step = steps_->actions[index];
    const auto who = [&] { return action_label(*steps_, index); };
    for (const port& input : step.inputs) require(input.tensor, who, " reads ");
    for (const port& output : step.outputs) make(output.tensor, who);
    for (const tensor_id dead : step.release) {
      require(dead, who, " releases ");
      released_by_[dead] = index;
    }
  }

 private:
  static constexpr std::size_t alive = SIZE_MAX;

  const Plan* steps_;
  // Not a vector, since a damaged plan may skip many ids.
  std::map<deferred<Plan, tensor_id>, std::size_t> released_by_;
};

inline void check_external(const external& given) {
  const auto refuse = [&](const char* cause) {
    throw input_error("the ", given.kind, " t", given.tensor.tensor, cause);
  };
  if (given.kind.empty()) throw input_error("the external t", given.tensor.tensor, " has no kind");
  if (is_stored(given) && given.path.empty()) refuse(" has no path");
  if (given.kind == "state" && given.next == no_id) refuse(" has no next value");
  if (given.kind == "literal" && given.literal.empty()) refuse(" has no value");
  if (!given.path.empty()) check_plan_path(given.path);
}

}  // namespace detail

/// Checks that a device can follow a plan. Each tensor is made once, and is read only between then
/// and its release; the outputs and the states' next values last to the end; each action calls a
/// listed shard; and no path is absolute or has "..". Throws `input_error`, which gives the cause.
/// O(n log n).
template <std::same_as<plan> Plan>
void check_plan(const Plan& steps) {
  for (const std::string& file : steps.files) detail::check_plan_path(file);
  std::set<detail::deferred<Plan, std::string_view>> shards;
  for (const plan_shard& part : steps.shards) {
    detail::check_plan_path(part.model);
    if (!shards.insert(part.model).second) throw input_error("two shards are called ", part.model);
  }

  detail::tensor_lives lives(steps);
  for (std::size_t i = 0; i < steps.externals.size(); ++i) {
    detail::check_external(steps.externals[i]);
    lives.make(steps.externals[i].tensor.tensor,
               [&] { return detail::concat("externals[", i, "]"); });
  }
  for (std::size_t i = 0; i < steps.actions.size(); ++i) {
    detail::check_plan_path(steps.actions[i].model);
    if (!shards.contains(steps.actions[i].model)) {
      throw input_error(detail::action_label(steps, i), " calls a file that is not a listed shard");
    }
    lives.follow(i);
  }
  for (const port& output : steps.outputs) {
    lives.require(output.tensor, [&] { return "the output '" + output.name + "'"; }, " is ");
  }
  for (const external& given : steps.externals) {
    if (given.kind != "state") continue;
    const auto who = [&] { return "the next value of the state '" + given.tensor.name + "'"; };
    lives.require(given.next, who, " is ");
  }
}

}  // namespace fxgraph
