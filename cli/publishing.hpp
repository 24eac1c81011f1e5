#pragma once

#include <functional>
#include <string>
#include <vector>

#include <fxgraph/formats/convert/examples.hpp>
#include <fxgraph/formats/write_plan.hpp>
#include <fxgraph/split/options.hpp>

#include "command.hpp"

// The commands' way to the writers, which only publishing.cpp compiles.

namespace fxgraph::cli {

/// The arguments of a command that can write a plan.
struct output_arguments {
  std::string folder{};
  std::string converter{};
  std::vector<std::string> converter_arguments{};
  double time_limit = 1800;
  std::vector<std::string> examples{};

  /// The options that fill these fields, then `others`.
  std::vector<option> options_with(std::vector<option> others);
};

/// Writes a plan, converted if that is asked for, and returns it as written. `add_examples` fills
/// in the examples that the arguments do not give.
plan publish(const pending_plan& pending, const output_arguments& given,
             const std::function<void(example_tensors&)>& add_examples);

/// The plan for a split. If a folder is given, the shards and the plan are written there.
plan publish(const model& loaded, const method& source, const partition& parts,
             const output_arguments& given);

/// Packs a checkpoint's tensors into parts, and returns their index as JSON or as a table. Unless
/// `folder` is empty, the parts and the index are written there.
std::string split_checkpoint(const model& loaded, const method& source,
                             const split_options& options, const std::string& folder, bool as_json);

}  // namespace fxgraph::cli
