// Runs a model in one way, and prints the least seconds that a run took.
//
//   measure WAY PLAN MODEL.onnx RUNS
//
// WAY is `whole` (ONNX Runtime's defaults), `whole-lean` (the settings of `streamed`), `streamed`
// (one shard at a time) or `resident`.

#include <algorithm>
#include <chrono>
#include <iostream>
#include <limits>
#include <string>
#include <vector>

#include "whole_model.hpp"

namespace {

void print_least_seconds(const fxgraph::plan& plan, int runs, auto call) {
  double least = std::numeric_limits<double>::infinity();
  while (runs-- > 0) {
    auto inputs = random_inputs(plan, 0);
    const auto start = std::chrono::steady_clock::now();
    call(std::move(inputs));
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    least = std::min(least, taken.count());
  }
  std::cerr << "seconds: " << least << '\n';
}

}  // namespace

int main(int count, char** words) {
  const std::vector<std::string> arguments(words + 1, words + count);
  const std::string& way = arguments.at(0);
  const fxgraph::plan_folder files = fxgraph::load_plan(arguments.at(1));
  const int runs = std::stoi(arguments.at(3));
  if (way == "streamed" || way == "whole-lean") return_freed_memory();
  const Ort::Env environment =
      way == "whole" ? Ort::Env(ORT_LOGGING_LEVEL_ERROR) : shared_environment(0);

  if (way.starts_with("whole")) {
    const auto options = way == "whole" ? Ort::SessionOptions() : shard_options(false);
    Ort::Session model(environment, arguments.at(2).c_str(), options);
    print_least_seconds(files.plan, runs, [&](const auto& in) { run_whole(model, in); });
  } else {
    const bool is_resident = way == "resident";
    fxgraph::executor executor(files.plan,
                               onnx_backend{&files, &environment, shard_options(is_resident)},
                               {is_resident ? fxgraph::max_bytes : 0});
    print_least_seconds(files.plan, runs, [&](auto in) { executor(std::move(in)); });
  }
}
