// Runs a plan of ONNX shards three times on random inputs, and compares it with the whole model.
//
//   run_onnx PLAN MODEL.onnx [RESIDENT_SIZE]

#include <algorithm>
#include <exception>
#include <iostream>

#include "onnx_backend.hpp"
#include "whole_model.hpp"

int main(int count, char** arguments) try {
  if (count != 3 && count != 4) throw fxgraph::input_error("give PLAN MODEL.onnx [RESIDENT_SIZE]");
  const fxgraph::byte_count resident = count == 4 ? fxgraph::parse_bytes(arguments[3]) : 0;
  if (resident == 0) return_freed_memory();

  // [executor]
  const fxgraph::plan_folder files = fxgraph::load_plan(arguments[1]);
  const Ort::Env environment = shared_environment();
  fxgraph::executor executor(files.plan,
                             onnx_backend{&files, &environment, shard_options(resident > 0)},
                             {.resident_bytes = resident});
  // [/executor]

  Ort::Session whole(environment, arguments[2], shard_options(true));
  for (unsigned run = 0; run < 3; ++run) {
    const auto outputs = executor(random_inputs(files.plan, run));
    const auto expected = run_whole(whole, random_inputs(files.plan, run));
    const bool same =
        std::ranges::equal(outputs, expected, agree, [](auto& p) -> auto& { return *p; });
    std::cout << "run " << run << ": " << files.plan.actions.size() << " actions "
              << (same ? "agree with" : "differ from") << " the whole model\n";
    if (!same) return 1;
  }
} catch (const std::exception& failure) {
  std::cerr << "run_onnx: " << failure.what() << '\n';
  return 2;
}
