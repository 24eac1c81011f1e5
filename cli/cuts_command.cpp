#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>

#include <fxgraph/boost/device_cuts.hpp>
#include <fxgraph/report/cuts_text.hpp>

#include "files.hpp"
#include "publishing.hpp"
#include "terminal.hpp"

namespace fxgraph::cli {
namespace {

struct cuts_arguments : graph_arguments {
  cut_options options;
  std::string budget;
  double effort = 1;
  std::string folder;
  bool as_json = false;
};

void run_cuts(cuts_arguments given) {
  cut_choice choice;
  if (!given.budget.empty()) {
    choice.device_budget = within("--device-budget", [&] { return parse_bytes(given.budget); });
  }
  given.options.work = static_cast<std::uint64_t>(std::min(given.effort, 100.0) *
                                                  static_cast<double>(given.options.work));
  const model loaded = open_model(given.file, given.dims);
  const method& source = loaded.select(given.method);
  if (is_checkpoint(source.graph)) {
    throw input_error(given.file, ": a checkpoint has no operators to cut between");
  }
  print_notes(source);

  const auto cuts = about(loaded, [&] { return device_cuts(source.graph, given.options); });
  choice.cut = cuts.cheapest(choice.device_budget.value_or(max_bytes));
  choice.steps = publish(loaded, source, choice.cut.parts, {given.folder});
  print_result(given.as_json ? json_text(cuts_json(source.graph, cuts, choice))
                             : cuts_text(source.graph, cuts, choice, output_look()));
}

}  // namespace

command cuts_command() {
  const auto given = std::make_shared<cuts_arguments>();
  return {
      "cuts", "Share a model between a device and a server, sending the fewest bytes",
      "  fxgraph cuts model.pt2                                device weight against bytes sent\n"
      "  fxgraph cuts model.pt2 --device-budget 8MiB           the cheapest cut that fits\n"
      "  fxgraph cuts model.pt2 --device-budget 8MiB -o out/   write its shards and plan.json",
      given->options_with({
          {"--device-budget", &given->budget, "SIZE", "The most weight on the device (no limit)"},
          {"-o,--output", &given->folder, "DIR", "Write the chosen shards and plan.json here"},
          {"--keep", &given->options.keep, "PATH",
           "Keep each matching module on one side; * and ? match"},
          {"--effort", &given->effort, "FACTOR", "Scales how long to search for a proof (1)"},
          {"--json", &given->as_json, "", "Print the front and the chosen plan as JSON"},
      }),
      [given] { run_cuts(*given); }};
}

}  // namespace fxgraph::cli
