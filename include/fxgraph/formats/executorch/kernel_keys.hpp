#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <fxgraph/formats/executorch/container.hpp>
#include <fxgraph/formats/executorch/execution_plan.hpp>

// A kernel key, such as "v1/6;0,1|6;0,1", gives the dtype and the order of dimensions of each
// tensor in a call. A selective build compiles a kernel only for the dtypes that its keys name.

namespace fxgraph::executorch {

/// By operator. One that a program lists and never calls has no key.
using kernel_keys = std::map<std::string, std::set<std::string>>;

/// One tensor's part of a key, such as "6;0,1".
inline std::string key_part(const evalue& tensor) {
  const auto order = tensor.fields.numbers<std::uint8_t>(slot::dim_order);
  std::string part = detail::concat(unsigned{tensor.scalar_type}, ";");
  for (std::size_t i = 0; i < order.size(); ++i)
    part += detail::concat(i == 0 ? "" : ",", unsigned{order[i]});
  return part;
}

/// The first tensor of each dtype in an argument.
inline std::vector<std::string> key_parts(const execution_plan& plan, evalue_id arg) {
  std::vector<std::string> parts;
  std::set<std::uint8_t> seen;
  for (const evalue_id id : plan.expand(arg)) {
    const evalue& item = plan.values[id];
    if (item.is_tensor() && seen.insert(item.scalar_type).second) parts.push_back(key_part(item));
  }
  return parts;
}

/// A list stands in a key by its first tensor, and gives one more key for each further dtype.
inline void add_keys(const execution_plan& plan, const instruction& call,
                     std::set<std::string>& keys) {
  constexpr std::size_t max_keys = 256;
  std::vector<std::vector<std::string>> choices;
  std::size_t count = 0;
  for (std::size_t i = 0; i < call.args.size(); ++i) {
    std::vector<std::string> parts = key_parts(plan, call.args[i]);
    if (parts.empty()) continue;
    if (i + 1 == call.args.size()) parts.resize(1);  // The results were arguments already.
    count += parts.size() - 1;
    choices.push_back(std::move(parts));
  }
  if (count > max_keys) throw input_error("one call has over ", max_keys, " kernel keys");
  const auto key_with = [&](std::size_t varied, std::size_t choice) {
    std::string key = "v1";
    for (std::size_t i = 0; i < choices.size(); ++i) {
      key.append(i == 0 ? "/" : "|").append(choices[i][i == varied ? choice : 0]);
    }
    return key;
  };
  keys.insert(key_with(0, 0));
  for (std::size_t i = 0; i < choices.size(); ++i) {
    for (std::size_t choice = 1; choice < choices[i].size(); ++choice)
      keys.insert(key_with(i, choice));
  }
}

/// The kernels that a program calls, in all its methods. Builds no graph and touches no delegate.
/// Throws `input_error`, with the file's name.
inline kernel_keys read_kernel_keys(const byte_source& source) {
  return within(source.name(), [&] {
    const container file = open_program(source);
    flat::buffer tables(file.tables);
    const flat::table root = tables.root();
    file.segments(root, slot::segments);  // Only to refuse a file that is cut off.
    for (const flat::field list : {slot::constant_buffers, slot::inline_blobs}) {
      for (const flat::table& entry : root.tables(list)) entry.bytes(slot::inline_bytes);
    }
    kernel_keys found;
    for (const flat::table& fields : plans_of(root)) {
      const execution_plan plan(fields);
      for (const std::string& op : plan.operators) found.try_emplace(op);
      for (const instruction& call : plan.instructions) {
        if (call.code == opcode::kernel) add_keys(plan, call, found[plan.operators[call.target]]);
      }
    }
    return found;
  });
}

}  // namespace fxgraph::executorch
