#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <fxgraph/config/json.hpp>
#include <fxgraph/formats/io/process.hpp>
#include <fxgraph/formats/io/replace_file.hpp>

namespace fxgraph {

/// One call of a shard, for a converter to carry out. Tensors are files of raw little-endian
/// elements, listed in the source's order. Those without elements are left out of the target.
struct conversion {
  struct input {
    fxgraph::dtype dtype;
    fxgraph::shape shape;
    std::filesystem::path path;
  };
  struct output {
    fxgraph::dtype dtype;
    fxgraph::shape shape;
    std::filesystem::path expected;  ///< To write: what `source` gives.
    std::filesystem::path actual;    ///< To write: what `target` gives.
  };

  std::filesystem::path source{};
  std::filesystem::path target{};  ///< To write, unless it exists from an earlier call.
  std::vector<input> inputs{};
  std::vector<output> outputs{};
};

/// A function that turns a shard into a TFLite file, and runs both. It throws to fail; fxgraph
/// judges the results.
using converter = std::function<void(const conversion&)>;

/// A `conversion` as the JSON that a `program_converter` hands to its program.
inline json conversion_json(const conversion& job) {
  const auto input = [](const conversion::input& tensor) -> json {
    return {{"dtype", dtype_json(tensor.dtype)},
            {"shape", shape_json(tensor.shape)},
            {"path", tensor.path.string()}};
  };
  const auto output = [](const conversion::output& tensor) -> json {
    return {{"dtype", dtype_json(tensor.dtype)},
            {"shape", shape_json(tensor.shape)},
            {"expected", tensor.expected.string()},
            {"actual", tensor.actual.string()}};
  };
  return {{"fxgraph_conversion", 1},
          {"source", job.source.string()},
          {"target", job.target.string()},
          {"inputs", json_list(job.inputs, input)},
          {"outputs", json_list(job.outputs, output)}};
}

/// A converter that starts a program, without a shell, for each call. After `words` the program
/// gets the path of a file that holds `conversion_json`.
struct program_converter {
  std::vector<std::string> words;
  std::chrono::duration<double> time_limit = std::chrono::minutes(30);

  void operator()(const conversion& job) const {
    std::vector<std::string> command = words;
    command.push_back(job.source.string() + ".job.json");
    replace_file(command.back(), json_text(conversion_json(job)));
    platform::run_program(command, time_limit);
  }
};

}  // namespace fxgraph
