#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <fxgraph/formats/model.hpp>

namespace fxgraph {

/// The calls of one operator that run in one place.
struct operator_use {
  std::string op{};
  std::string backend{};     ///< Empty unless they are delegated.
  bool is_built_in = false;  ///< The runtime has it, whichever kernels are built.
  std::size_t count = 0;
  std::set<std::string_view> dtypes{};  ///< Of the tensors that they read and write.
  std::vector<std::string> methods{};

  bool needs_kernel() const { return backend.empty() && !is_built_in; }
};

namespace detail {

using use_table = std::map<std::pair<std::string, std::string>, operator_use>;

inline void count_calls(const model& loaded, const method& owner, const graph& source,
                        const std::string& outer_backend, use_table& uses) {
  for (const node& call : source.nodes) {
    const delegate_blob* blob = loaded.delegate_of(call);
    const std::string& backend = blob != nullptr ? blob->backend_id : outer_backend;
    operator_use& use = uses[{backend, call.op}];
    if (use.count++ == 0) {
      use.op = call.op;
      use.backend = backend;
      use.is_built_in = find_note(call, note::built_in) != nullptr;
    }
    for (const auto* ids : {&call.inputs, &call.outputs}) {
      for (const value_id id : *ids) {
        const dtype type = source.values[id].dtype;
        if (type != dtype::unknown) use.dtypes.insert(name_of(type));
      }
    }
    if (use.methods.empty() || use.methods.back() != owner.name) use.methods.push_back(owner.name);
    for (const graph& body : call.bodies) count_calls(loaded, owner, body, backend, uses);
  }
}

}  // namespace detail

/// The operators of one method, or of all but those of an earlier stage, with those in branches,
/// loops and delegates. Those that need a kernel come first, and the most frequent first among
/// them. O(n log n) in the nodes. Throws `input_error` if there is no such method.
inline std::vector<operator_use> count_operators(const model& loaded, std::string_view only = {}) {
  detail::use_table table;
  if (!only.empty()) loaded.select(only);
  for (const method& entry : loaded.methods) {
    if (only.empty() ? entry.is_earlier_stage : entry.name != only) continue;
    detail::count_calls(loaded, entry, entry.graph, "", table);
  }
  std::vector<operator_use> uses;
  uses.reserve(table.size());
  for (auto& [key, use] : table) uses.push_back(std::move(use));
  std::ranges::stable_sort(uses, {}, [](const operator_use& use) {
    return std::tuple(std::string_view(use.backend), use.is_built_in, ~use.count);
  });
  return uses;
}

}  // namespace fxgraph
