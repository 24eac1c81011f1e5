#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include <fxgraph/formats/model.hpp>
#include <fxgraph/plan/plan.hpp>

namespace fxgraph {

/// Raw elements for the tensors that the caller of a plan supplies.
using example_tensors = std::map<tensor_id, byte_source>;

/// The tensors of a plan that its caller must supply, in order.
inline std::vector<tensor_id> supplied_tensors(const plan& steps) {
  std::vector<tensor_id> supplied;
  for (const external& given : steps.externals) {
    if (is_required(given)) supplied.push_back(given.tensor.tensor);
  }
  return supplied;
}

/// Gives each supplied tensor that lacks an example the one in the file of a model that reads it.
/// `calls` lists the tensors that each call of the model is given.
inline void add_stored_examples(const model& loaded, const method& source, const plan& steps,
                                const std::vector<std::vector<tensor_id>>& calls,
                                example_tensors& examples) {
  if (!source.writer) return;
  const std::vector<tensor_id> supplied = supplied_tensors(steps);
  const std::set<tensor_id> wanted(supplied.begin(), supplied.end());
  std::optional<std::vector<byte_source>> stored;
  for (const auto& arguments : calls) {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      if (!wanted.contains(arguments[i]) || examples.contains(arguments[i])) continue;
      if (!stored) stored = within(loaded.path(), [&] { return source.writer->example_inputs(); });
      if (stored->size() == arguments.size()) examples[arguments[i]] = (*stored)[i];
    }
  }
}

}  // namespace fxgraph
