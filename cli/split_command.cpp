#include <memory>
#include <string>
#include <vector>

#include <fxgraph/config/plan_json.hpp>
#include <fxgraph/report/split_text.hpp>
#include <fxgraph/split/sweep.hpp>

#include "files.hpp"
#include "planning.hpp"
#include "publishing.hpp"
#include "terminal.hpp"

namespace fxgraph::cli {
namespace {

struct split_arguments : graph_arguments, cutting_arguments {
  output_arguments output;
  bool as_sweep = false;
  bool as_json = false;
};

void run_split(split_arguments given) {
  given.options.budgets = parse_budgets(given.budgets);
  const any_strategy strategy = choose_strategy(given.strategy, given.effort);
  const model loaded = open_model(given.file, given.dims);
  const method& source = loaded.select(given.method);
  print_notes(source);

  if (is_checkpoint(source.graph)) {
    if (!given.output.converter.empty()) throw input_error("--convert: a checkpoint has no graph");
    if (given.as_sweep) throw input_error("--sweep: a checkpoint has no traffic to compare");
    return print_result(
        split_checkpoint(loaded, source, given.options, given.output.folder, given.as_json));
  }
  if (given.as_sweep) {
    const auto points = about(loaded, [&] { return sweep(source.graph, given.options, strategy); });
    return print_result(given.as_json ? json_text(sweep_json(points))
                                      : table_text(sweep_table(points), output_look()));
  }
  const auto prepared = about(loaded, [&] { return splitter(source.graph, given.options); });
  const partition parts = about(loaded, [&] { return prepared.run(strategy); });
  const plan steps = publish(loaded, source, parts, given.output);
  print_result(given.as_json
                   ? json_text(plan_json(steps))
                   : split_text(source.graph, parts, steps, try_greedy(prepared), output_look()));
}

}  // namespace

command split_command() {
  const auto given = std::make_shared<split_arguments>();

  return {
      "split", "Cut a model into shards that each fit a weight budget (256MiB)",
      "  fxgraph split model.pt2 --budget 256MiB              show the plan\n"
      "  fxgraph split model.pt2 --budget 256MiB -o out/      write the shards and plan.json\n"
      "  fxgraph split model.pt2 --shards 4 --keep 'layers.*' four even shards of whole layers\n"
      "  fxgraph split model.pt2 --budget 6GiB,2GiB           a large device, then small ones\n"
      "  fxgraph split model.pt2 -o out/ --convert fxgraph-to-tflite\n"
      "  fxgraph split model.pt2 --sweep                       compare budgets\n"
      "  fxgraph split model.safetensors --budget 2G -o out/  write parts and their index",
      given->options_with(given->cutting_options(given->output.options_with({
          {"--sweep",
           &given->as_sweep,
           "",
           "Show shards and traffic at a range of budgets",
           false,
           {"--budget", "--shards", "--output", "--allow-oversized"}},
          {"--json", &given->as_json, "", "Print the plan as JSON"},
      }))),
      [given] { run_split(*given); }};
}

}  // namespace fxgraph::cli
