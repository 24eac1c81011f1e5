#include <memory>
#include <string>

#include <fxgraph/formats/pipeline/reader.hpp>
#include <fxgraph/report/plan_text.hpp>

#include "files.hpp"
#include "planning.hpp"
#include "publishing.hpp"
#include "terminal.hpp"

namespace fxgraph::cli {
namespace {

struct compose_arguments {
  std::string file;
  std::string budgets;
  std::string strategy;
  output_arguments output;
  bool as_json = false;
};

void run_compose(const compose_arguments& given) {
  const any_strategy strategy = choose_strategy(given.strategy);

  const auto cut = [&](const method& source, const split_options& options) {
    print_notes(source);
    return split_with(strategy, source.graph, options);
  };
  const pipeline whole =
      read_pipeline(given.file, {read_model_file, cut, parse_budgets(given.budgets)});
  plan steps = whole.steps;
  if (!given.output.folder.empty()) {
    pending_plan pending = whole.models.prepare(steps);
    pending.files.inputs.emplace_back(given.file);
    steps = publish(pending, given.output, [&](example_tensors& examples) {
      examples.insert(whole.examples.begin(), whole.examples.end());
      examples = whole.models.examples(whole.steps, examples);
    });
  }
  print_result(given.as_json ? json_text(plan_json(steps)) : plan_text(steps, output_look()));
}

}  // namespace

command compose_command() {
  const auto given = std::make_shared<compose_arguments>();
  return {"compose", "Join calls of several models into one plan",
          "  fxgraph compose pipeline.json                         show the plan\n"
          "  fxgraph compose pipeline.json --budget 64MiB -o out/  write the shards and plan.json\n"
          "  fxgraph compose pipeline.json -o out/ --convert fxgraph-to-tflite",
          given->output.options_with({
              {"file", &given->file, "PIPELINE", "The models, and the steps that call them", true},
              {"--budget", &given->budgets, "SIZE",
               "For models without one of their own (the file's, or 256MiB)"},
              {"--strategy", &given->strategy, "NAME", strategy_help()},
              {"--json", &given->as_json, "", "Print the plan as JSON"},
          }),
          [given] { run_compose(*given); }};
}

}  // namespace fxgraph::cli
