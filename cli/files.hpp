#pragma once

#include <string>
#include <vector>

#include <fxgraph/formats/model.hpp>
#include <fxgraph/plan/plan.hpp>
#include <fxgraph/split/options.hpp>

#include "command.hpp"

// The commands' way to the readers and writers, which only files.cpp compiles.

namespace fxgraph::cli {

/// `dims` are texts of the form NAME=VALUE.
model open_model(const std::string& path, const std::vector<std::string>& dims = {});

/// The arguments of a command that works on one graph of one file.
struct graph_arguments {
  std::string file;
  std::string method;
  std::vector<std::string> dims;

  /// The options that fill these fields, then `others`.
  std::vector<option> options_with(std::vector<option> others);
};

/// The plan for a split. Unless `folder` is empty, the shards and the plan are written there.
plan publish(const model& loaded, const method& source, const partition& parts,
             const std::string& folder);

/// Packs a checkpoint's tensors into parts, and returns their index as JSON or as a table. Unless
/// `folder` is empty, the parts and the index are written there.
std::string split_checkpoint(const model& loaded, const method& source,
                             const split_options& options, const std::string& folder, bool as_json);

/// Returns `work()`. What it throws gets the name of the file in front, and keeps its exit status.
decltype(auto) about(const model& loaded, auto work) {
  try {
    return within(loaded.path(), work);
  } catch (const constraint_error& cause) {
    throw constraint_error(loaded.path(), ": ", cause.what());
  }
}

}  // namespace fxgraph::cli
