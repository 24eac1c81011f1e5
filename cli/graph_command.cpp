#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include <fxgraph/formats/io/replace_file.hpp>
#include <fxgraph/report/operator_graph.hpp>
#include <fxgraph/report/operator_graph/dot.hpp>
#include <fxgraph/report/operator_graph/graphml.hpp>
#include <fxgraph/report/operator_graph/json.hpp>
#include <fxgraph/report/operator_graph/model_explorer.hpp>

#include "files.hpp"
#include "planning.hpp"
#include "terminal.hpp"

namespace fxgraph::cli {
namespace {

struct drawing_arguments : graph_arguments {
  operator_graph_options options;
  std::string format;
  std::string budgets;
  std::string strategy;
  std::string output;
  bool skips_stack_traces = false;
};

std::string choose_format(const drawing_arguments& given) {
  std::string format = detail::lower_case(given.format);
  if (format.empty()) {
    const std::string path = detail::lower_case(given.output);
    if (path.ends_with(".dot") || path.ends_with(".gv")) return "dot";
    for (const char* picture : {".svg", ".png", ".pdf"}) {
      if (path.ends_with(picture))
        throw input_error("--output: to draw ", given.output,
                          ", pipe --format dot to Graphviz's dot");
    }
    return path.ends_with(".graphml") ? "graphml" : "json";
  }
  for (const char* known : {"json", "dot", "graphml", "model-explorer"}) {
    if (format == known) return format;
  }
  throw input_error("--format: '", given.format,
                    "' is not one of: json, dot, graphml, model-explorer");
}

std::string written_as(const std::string& format, const operator_graph& drawn,
                       const drawing_arguments& given) {
  if (format == "json") return operator_graph_json(drawn, !given.skips_stack_traces);
  if (format == "dot") return operator_graph_dot(drawn);
  if (format == "graphml") return operator_graph_graphml(drawn);
  return operator_graph_model_explorer(drawn, std::filesystem::path(given.file).filename().string(),
                                       !given.skips_stack_traces);
}

void run_graph(const drawing_arguments& given) {
  const std::string format = choose_format(given);
  const split_options limits{.budgets = parse_budgets(given.budgets)};
  if (limits.budgets.empty() && !given.strategy.empty()) {
    throw input_error("--strategy needs --budget");
  }
  const any_strategy strategy = choose_strategy(given.strategy);
  const model loaded = open_model(given.file, given.dims);
  const method& source = loaded.select(given.method);

  operator_graph_options options = given.options;
  options.has_modules |= format != "json";
  partition parts;
  if (!limits.budgets.empty()) {
    if (source.graph.nodes.empty()) {
      throw input_error("--budget: ", given.file, " has no operators to put in shards");
    }
    print_notes(source);
    parts = about(loaded, [&] { return split_with(strategy, source.graph, limits); });
    options.parts = &parts;
  }
  const auto drawn = about(loaded, [&] { return make_operator_graph(source.graph, options); });
  const std::string text = written_as(format, drawn, given);
  if (given.output.empty()) return print_result(text);
  replace_file(given.output, text, paths_of(loaded));
}

}  // namespace

command graph_command() {
  const auto given = std::make_shared<drawing_arguments>();
  operator_graph_options& options = given->options;
  return {
      "graph", "Write the operator graph, for a script or a viewer",
      "  fxgraph graph etrecord.bin --modules --skip-stack-trace\n"
      "  fxgraph graph model.pt2 --format dot --depth 2 --budget 32MiB | dot -Tsvg >model.svg\n"
      "  fxgraph graph model.onnx --focus layer1.0 -o block.graphml\n"
      "  fxgraph graph model.pte --format model-explorer -o model.json",
      given->options_with({
          {"--format", &given->format, "NAME",
           "json, dot, graphml or model-explorer (by the ending of -o, or else json)"},
          {"-o,--output", &given->output, "FILE", "Write here, not to standard output"},
          {"--modules", &options.has_modules, "", "Nest the modules in JSON, as the others do"},
          {"--depth", &options.depth, "N", "Fold each module at this depth into one box"},
          {"--focus", &options.focus, "PATH", "Keep only this module"},
          {"--budget", &given->budgets, "SIZE[,SIZE]", "Mark the shards and crossings of a split"},
          {"--strategy", &given->strategy, "NAME", strategy_help()},
          {"--skip-stack-trace", &given->skips_stack_traces, "", "Leave stack traces out"},
      }),
      [given] { run_graph(*given); }};
}

}  // namespace fxgraph::cli
