#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/formats/executorch/schema.hpp>

// One method as the runtime sees it: a table of values, and instructions that index it.

namespace fxgraph::executorch {

/// An index into a method's table of values.
using evalue_id = std::uint32_t;

/// An arena of planned memory, and an offset in it.
using address = std::pair<std::uint32_t, std::uint64_t>;

/// An entry of that table: a tensor, a scalar or a list.
struct evalue {
  flat::table fields;
  evalue_kind kind = evalue_kind::none;
  std::vector<evalue_id> items{};  ///< Of a list of integers or tensors, without the absent ones.

  // Of a tensor. The sizes of a dynamic one are its upper bounds.
  std::uint8_t scalar_type = 0;
  fxgraph::shape shape{};
  std::optional<byte_count> bytes{};
  std::optional<address> place{};

  bool is_tensor() const { return kind == evalue_kind::tensor; }
  bool is_scalar() const { return kind >= evalue_kind::integer && kind <= evalue_kind::real; }
};

/// One step of a method.
struct instruction {
  opcode code = opcode::none;
  std::size_t target = 0;         ///< An operator, a delegate, or the instruction to jump to.
  std::vector<evalue_id> args{};  ///< A move has its source and target; a jump its condition.
};

/// One method. Every index in it has been checked. Its buffer must outlive it.
class execution_plan {
 public:
  /// Throws `input_error`.
  explicit execution_plan(const flat::table& fields)
      : name(read_name(fields, slot::plan_name)), delegates(fields.tables(slot::delegates)) {
    const std::vector<flat::table> entries = fields.tables(slot::values);
    value_count_ = entries.size();
    values.reserve(entries.size());
    for (const flat::table& entry : entries) values.push_back(read_value(entry));
    inputs = indices(fields, fields.numbers<std::int32_t>(slot::inputs));
    outputs = indices(fields, fields.numbers<std::int32_t>(slot::outputs));
    count_operands(fields, outputs);
    for (const flat::table& entry : fields.tables(slot::operators)) {
      const std::string_view overload = read_name(entry, slot::overload);
      operators.push_back(detail::concat(read_name(entry, slot::operator_name),
                                         overload.empty() ? "" : ".", overload));
    }
    for (const flat::table& chain : fields.tables(slot::chains)) read_chain(chain);
    const auto arenas = fields.numbers<std::uint64_t>(slot::arena_sizes);
    for (std::size_t i = 1; i < arenas.size(); ++i) {  // The first is a placeholder.
      planned_bytes = checked_sum(planned_bytes, arenas[i]);
    }
    // These can be the last bytes of a file, which states no length. Reading them finds a cut.
    if (const auto trees = fields.find(slot::containers)) {
      trees->string(slot::input_tree);
      trees->string(slot::output_tree);
    }
  }

  /// The items of a list, or else the value itself.
  std::vector<evalue_id> expand(evalue_id id) const {
    const evalue& given = values[id];
    return given.kind >= evalue_kind::integer_list ? given.items : std::vector{id};
  }

  std::string name;
  std::vector<flat::table> delegates;
  std::vector<evalue> values;
  std::vector<evalue_id> inputs;
  std::vector<evalue_id> outputs;
  std::vector<std::string> operators;  ///< Such as "aten::add.out".
  std::vector<instruction> instructions;
  byte_count planned_bytes = 0;

 private:
  template <class Number>
  std::vector<evalue_id> indices(const flat::table& owner, const std::vector<Number>& list) const {
    for (const Number index : list) {
      if (index >= 0 && std::cmp_less(index, value_count_)) continue;
      owner.fail("it uses value ", index, " of only ", value_count_);
    }
    return {list.begin(), list.end()};
  }

  evalue read_value(const flat::table& entry) const {
    evalue made{entry.chosen(slot::content), static_cast<evalue_kind>(entry.choice(slot::content))};
    const flat::table& fields = made.fields;
    if (made.is_tensor()) {
      read_tensor(made);
    } else if (made.kind == evalue_kind::integer_list) {
      made.items = indices(fields, fields.numbers<std::int64_t>(slot::payload));
    } else if (made.kind == evalue_kind::tensor_list ||
               made.kind == evalue_kind::optional_tensor_list) {
      auto items = fields.numbers<std::int32_t>(slot::payload);
      std::erase(items, -1);
      made.items = indices(fields, items);
    }
    return made;
  }

  static void read_tensor(evalue& tensor) {
    constexpr std::uint8_t unbounded = 2;
    tensor.scalar_type = tensor.fields.scalar<std::uint8_t>(slot::scalar_type);
    tensor.shape = read_shape(tensor.fields, slot::sizes);
    if (tensor.fields.scalar<std::uint8_t>(slot::dynamism) == unbounded) {
      tensor.shape.assign(tensor.shape.size(), dim());
    }
    try {
      tensor.bytes = tensor_bytes(dtype_of_code(tensor.scalar_type), tensor.shape);
    } catch (const input_error& cause) {
      tensor.fields.fail(cause.what());
    }
    if (const auto planned = tensor.fields.find(slot::allocation)) {
      const std::uint64_t high = planned->scalar<std::uint32_t>(slot::address_high);
      tensor.place = {planned->scalar<std::uint32_t>(slot::arena),
                      high << 32U | planned->scalar<std::uint32_t>(slot::address_low)};
    }
  }

  void read_chain(const flat::table& chain) {
    const std::vector<flat::table> entries = chain.tables(slot::instructions);
    const std::size_t base = instructions.size();
    for (const flat::table& entry : entries) {
      instruction made{static_cast<opcode>(entry.choice(slot::action))};
      const flat::table fields = entry.chosen(slot::action);
      const auto first = fields.scalar<std::int32_t>(slot::first_operand);
      if (made.code == opcode::kernel || made.code == opcode::delegate) {
        made.target = static_cast<std::uint32_t>(first);
        if (made.code == opcode::kernel) item_at(operators, made.target, fields, "operator");
        if (made.code == opcode::delegate) item_at(delegates, made.target, fields, "delegate");
        made.args = indices(fields, fields.numbers<std::int32_t>(slot::second_operand));
      } else if (made.code == opcode::move) {
        const auto second = fields.scalar<std::int32_t>(slot::second_operand);
        made.args = indices(fields, std::vector{first, second});
      } else if (made.code == opcode::jump_if_false) {
        made.target = base + fields.scalar<std::uint32_t>(slot::second_operand);
        if (made.target > base + entries.size()) fields.fail("it jumps out of its chain");
        made.args = indices(fields, std::vector{first});
      } else if (made.code != opcode::free) {
        entry.fail("no instruction has the code ", entry.choice(slot::action));
      }
      count_operands(fields, made.args);
      instructions.push_back(std::move(made));
    }
  }

  /// Calls may share a list, so a small file could otherwise ask for quadratic work.
  void count_operands(const flat::table& fields, const std::vector<evalue_id>& operands) {
    for (const evalue_id id : operands) listed_operands_ += values[id].items.size();
    if (listed_operands_ <= 64 * value_count_ + (1U << 16)) return;
    fields.fail("the lists that are passed hold each value over 64 times");
  }

  std::size_t value_count_ = 0;
  std::size_t listed_operands_ = 0;
};

/// The table of each method. Throws `input_error` if there is none.
inline std::vector<flat::table> plans_of(const flat::table& program) {
  std::vector<flat::table> plans = program.tables(slot::plans);
  if (plans.empty()) program.fail("the program has no methods");
  return plans;
}

}  // namespace fxgraph::executorch
