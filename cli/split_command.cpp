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

struct split_arguments : graph_arguments {
  split_options options;
  std::string budgets;
  std::string strategy;
  double effort = 1;
  output_arguments output;
  bool as_sweep = false;
  bool as_json = false;
};

void run_split(split_arguments given) {
  given.options.budgets = parse_budgets(given.budgets);
  const any_strategy strategy = choose_strategy(given.strategy, given.effort);
  const model loaded = open_model(given.file, given.dims);
  const method& source = loaded.select(given.method);
  for (const std::string& note : source.notes) print_message("note: " + note);

  if (source.graph.nodes.empty() && source.graph.inputs.empty() && source.graph.outputs.empty() &&
      !source.graph.values.empty()) {
    if (!given.output.converter.empty()) throw input_error("--convert: a checkpoint has no graph");
    if (given.as_sweep) throw input_error("--sweep: a checkpoint has no traffic to compare");
    return print_result(
        split_checkpoint(loaded, source, given.options, given.output.folder, given.as_json));
  }
  if (given.as_sweep) {
    const auto points = about(loaded, [&] { return sweep(source.graph, given.options, strategy); });
    return print_result(given.as_json ? json_text(sweep_json(points))
                                      : table_text(sweep_table(points)));
  }
  const auto prepared = about(loaded, [&] { return splitter(source.graph, given.options); });
  const partition parts = about(loaded, [&] { return prepared.run(strategy); });
  const plan steps = publish(loaded, source, parts, given.output);
  print_result(given.as_json ? json_text(plan_json(steps))
                             : split_text(source.graph, parts, steps, try_greedy(prepared)));
}

}  // namespace

command split_command() {
  const auto given = std::make_shared<split_arguments>();
  split_options& options = given->options;
  return {
      "split", "Cut a model into shards that each fit a weight budget",
      "  fxgraph split model.pt2 --budget 256MiB              show the plan\n"
      "  fxgraph split model.pt2 --budget 256MiB -o out/      write the shards and plan.json\n"
      "  fxgraph split model.pt2 --shards 4 --keep 'layers.*' four even shards of whole layers\n"
      "  fxgraph split model.pt2 --budget 6GiB,2GiB           a large device, then small ones\n"
      "  fxgraph split model.pt2 -o out/ --convert fxgraph-to-tflite\n"
      "  fxgraph split model.pt2 --sweep                       compare budgets\n"
      "  fxgraph split model.safetensors --budget 2G -o out/  write parts and their index",
      given->options_with(given->output.options_with({
          {"--budget", &given->budgets, "SIZE[,SIZE]",
           "The most weight in each shard; the last size repeats (256MiB)"},
          {"--shards", &options.shards, "N", "Exactly N shards, as even as possible"},

          {"--strategy", &given->strategy, "NAME", strategy_help()},
          {"--effort", &given->effort, "FACTOR", "Scales how long best searches for a proof (1)"},
          {"--keep", &options.keep, "PATH", "Keep each matching module whole; * and ? match"},
          {"--cut-after", &options.cut_after, "NAME", "End a shard after this module or node"},
          {"--allow-oversized", &options.allow_oversized, "",
           "Give a node that is over the budget a shard of its own"},
          {"--sweep",
           &given->as_sweep,
           "",
           "Show shards and traffic at a range of budgets",
           false,
           {"--budget", "--shards", "--output", "--allow-oversized"}},
          {"--json", &given->as_json, "", "Print the plan as JSON"},
      })),
      [given] { run_split(*given); }};
}

}  // namespace fxgraph::cli
