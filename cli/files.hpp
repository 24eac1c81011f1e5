#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <fxgraph/formats/model.hpp>

#include "command.hpp"

// The commands' way to the readers, which only files.cpp compiles.

namespace fxgraph::cli {

/// `load_model`, which also names the file if memory runs out.
model read_model_file(const std::filesystem::path& path, const read_options& options);

/// `read_model_file`, where `dims` are texts of the form NAME=VALUE.
model open_model(const std::string& path, const std::vector<std::string>& dims = {});

/// A model and the files that go with it. `dims` are for the first.
std::vector<model> open_models(const std::vector<std::string>& paths,
                               const std::vector<std::string>& dims = {});

/// The paths of all the files that a model was read from.
std::vector<std::string> paths_of(const model& loaded);

/// Tells the user what the reader had to assume.
void print_notes(const method& source);

/// `--dim`, which fills the texts that `open_model` takes.
option dim_option(std::vector<std::string>& dims);

/// The arguments of a command that works on one graph of one file.
struct graph_arguments {
  std::string file;
  std::string method;
  std::vector<std::string> dims;

  /// The options that fill these fields, then `others`.
  std::vector<option> options_with(std::vector<option> others);
};

/// Returns `work()`. What it throws gets the name of the file in front, and keeps its exit status.
decltype(auto) about(const model& loaded, auto work) { return fxgraph::about(loaded.path(), work); }

}  // namespace fxgraph::cli
