#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <fxgraph/formats/executorch/delegate.hpp>
#include <fxgraph/formats/executorch/execution_plan.hpp>

namespace fxgraph::executorch {

/// A delegate of a program, read once however many methods call it.
struct known_delegate {
  std::size_t blob = 0;  ///< In `model::delegates`.
  std::optional<graph> body{};
  std::vector<value> weights{};
  std::size_t copy_cost = 0;  ///< Its weights, and the nodes and values of its body.
};

/// What ties a plan to the rest of its file.
struct plan_links {
  std::map<evalue_id, value> weights{};  ///< The values that have stored data.
  std::vector<const known_delegate*> delegates{};
};

/// Works out what each instruction reads and writes, which a program does not say.
///
/// A kernel's last argument is what it returns. A delegate's outputs follow its inputs. And a view
/// of planned memory has no instruction at all: it is a tensor that is read though nothing wrote
/// it, so it stands for whatever was last written at its address. O(n log n) in the arguments.
class dataflow {
 public:
  /// What one instruction reads and writes.
  struct step {
    std::vector<evalue_id> operands{};  ///< The arguments, without those that are only written.
    std::vector<evalue_id> results{};
  };

  /// What is known about one value.
  struct usage {
    evalue_id view_of = no_id;
    std::size_t last_read = 0;  ///< One past the instruction. Zero for never.
    std::size_t last_mention = 0;
    bool is_defined = false;
    bool is_kernel_result = false;
    bool is_state = false;  ///< A buffer that lasts from one call to the next, or a view of one.
  };

  dataflow(const execution_plan& plan, const plan_links& links)
      : uses(plan.values.size()), plan_(&plan), links_(&links) {
    look_ahead();
    add_weights();
    for (const evalue_id id : plan.inputs) write(id);
    for (const instruction& call : plan.instructions) {
      const step made = split_arguments(call);
      steps.push_back(made);
      for (const evalue_id operand : made.operands) read(operand, steps.size());
      for (const evalue_id result : made.results) write(result);
    }
    for (const evalue_id id : plan.outputs) read(id, SIZE_MAX);
  }

  std::vector<step> steps;  ///< By instruction.
  std::vector<usage> uses;  ///< By value.

 private:
  void look_ahead() {
    for (std::size_t at = 0; at < plan_->instructions.size(); ++at) {
      const instruction& call = plan_->instructions[at];
      for (const evalue_id arg : call.args) {
        for (const evalue_id id : plan_->expand(arg)) uses[id].last_mention = at + 1;
      }
      if (call.code != opcode::kernel) continue;
      for (const evalue_id id : results_of_kernel(call)) uses[id].is_kernel_result = true;
    }
    for (const evalue_id id : plan_->outputs) uses[id].last_mention = SIZE_MAX;
  }

  /// A view of a constant is one more tensor on the same data.
  void add_weights() {
    std::map<std::tuple<std::size_t, dtype, std::optional<byte_count>>, evalue_id> first_on;
    for (const auto& [id, weight] : links_->weights) {
      uses[id].is_state = plan_->values[id].place.has_value();
      if (!uses[id].is_state) {
        const auto [first, is_new] =
            first_on.try_emplace({weight.storage->id, weight.dtype, weight.bytes}, id);
        if (!is_new) uses[id].view_of = first->second;
      }
      write(id);
    }
  }

  std::vector<evalue_id> results_of_kernel(const instruction& call) const {
    if (call.args.empty()) return {};
    const bool fills_first =
        plan_->operators[call.target] == "executorch_prim::et_copy_index.tensor";
    std::vector<evalue_id> results = plan_->expand(fills_first ? call.args[0] : call.args.back());
    std::erase_if(results, [this](evalue_id id) {
      return !plan_->values[id].is_tensor() && !plan_->values[id].is_scalar();
    });
    return results;
  }

  step split_arguments(const instruction& call) const {
    if (call.code == opcode::move) return {{call.args[0]}, {call.args[1]}};
    if (call.code == opcode::kernel) return split_kernel(call);
    if (call.code != opcode::delegate) return {call.args};
    const auto boundary = call.args.end() - static_cast<std::ptrdiff_t>(count_outputs(call));
    return {{call.args.begin(), boundary}, {boundary, call.args.end()}};
  }

  step split_kernel(const instruction& call) const {
    step made{.results = results_of_kernel(call)};
    const std::string_view op = plan_->operators[call.target];
    const bool is_in_place = op.substr(0, op.find('.')).ends_with('_');
    std::vector<evalue_id> sorted = made.results;
    std::ranges::sort(sorted);
    const auto is_fresh = [&](evalue_id id) {
      return !uses[id].is_defined && std::ranges::binary_search(sorted, id);
    };
    for (std::size_t i = 0; i < call.args.size(); ++i) {
      const std::vector<evalue_id> items = plan_->expand(call.args[i]);
      const bool is_returned = i + 1 == call.args.size() && items == made.results;
      const bool is_destination = !items.empty() && std::ranges::all_of(items, is_fresh);
      if ((is_in_place && i == 0) || !(is_returned || is_destination)) {
        made.operands.push_back(call.args[i]);
      }
    }
    return made;
  }

  /// Unless the backend's blob says, the outputs are the last arguments that hold nothing yet.
  std::size_t count_outputs(const instruction& call) const {
    const auto& body = links_->delegates[call.target]->body;
    if (body && body->outputs.size() <= call.args.size()) return body->outputs.size();
    std::size_t count = 0;
    for (auto arg = call.args.rbegin(); arg != call.args.rend(); ++arg, ++count) {
      const bool is_empty = !uses[*arg].is_defined && !uses[*arg].is_kernel_result;
      if (!is_empty || !plan_->values[*arg].is_tensor() || (count > 0 && seems_view(*arg))) break;
    }
    return count;
  }

  /// An output may reuse the memory of a dead tensor, which makes it look much like a view of it.
  bool seems_view(evalue_id id) const {
    const evalue_id source = occupant(id);
    if (source == no_id || plan_->values[source].bytes != plan_->values[id].bytes) return false;
    const bool is_used_later = uses[id].last_mention > steps.size() + 1;
    return uses[source].last_read == 0 ||
           (!is_used_later && plan_->values[source].shape != plan_->values[id].shape);
  }

  /// The tensor that was last written at the address of `id`, if it has room for it.
  evalue_id occupant(evalue_id id) const {
    const evalue& tensor = plan_->values[id];
    const auto found = tensor.place ? memory_.find(*tensor.place) : memory_.end();
    if (found == memory_.end() || found->second == id) return no_id;
    const evalue& source = plan_->values[found->second];
    const bool fits = source.scalar_type == tensor.scalar_type && source.bytes >= tensor.bytes;
    return fits ? found->second : no_id;
  }

  void read(evalue_id arg, std::size_t when) {
    for (const evalue_id id : plan_->expand(arg)) {
      usage& use = uses[id];
      if (!use.is_defined && plan_->values[id].is_tensor()) {
        use.view_of = occupant(id);
        if (use.view_of == no_id) write(id);
        use.is_state = use.view_of == no_id || uses[use.view_of].is_state;
        use.is_defined = true;
      }
      use.last_read = when;
      if (use.view_of != no_id) uses[use.view_of].last_read = when;
    }
  }

  void write(evalue_id id) {
    uses[id].is_defined = true;
    const evalue& tensor = plan_->values[id];
    const bool is_view = uses[id].view_of != no_id;
    if (tensor.place && tensor.bytes != 0U && !is_view) memory_[*tensor.place] = id;
  }

  const execution_plan* plan_;
  const plan_links* links_;
  std::map<address, evalue_id> memory_;
};

}  // namespace fxgraph::executorch
