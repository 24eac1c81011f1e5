#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include <fxgraph/report/analysis.hpp>

#include "files.hpp"
#include "lists.hpp"
#include "terminal.hpp"

namespace fxgraph::cli {
namespace {

struct analyze_arguments : analysis_request {
  std::vector<std::string> dims;
};

/// The parser gives --with one word and takes the others for files, so those that name none and
/// look like no path are keys too.
void gather_keys(analysis_request& request) {
  if (request.keys.empty()) return;
  std::vector<std::string> keys;
  for (const std::string& list : request.keys) {
    for (const std::string& key : split_at_commas(list)) keys.push_back(key);
  }
  std::vector<std::string> files;
  for (const std::string& word : request.files) {
    const bool is_file = files.empty() || word.find_first_of("./") != std::string::npos ||
                         std::filesystem::exists(word);
    (is_file ? files : keys).push_back(word);
  }
  request.keys = keys;
  request.files = files;
}

void run_analyze(analyze_arguments given) {
  gather_keys(given);
  given.look = output_look();
  const auto load = [&](const std::string& path) {
    model loaded = open_model(path, given.dims);
    for (const method& each : loaded.methods) print_notes(each);
    return loaded;
  };
  print_result(run_analysis(builtin_analyzers{}, given, load));
}

struct bits_arguments : graph_arguments {
  model_bits counter;
  std::string policy = "exact";
  bool is_strict = false;
  bool as_json = false;
};

std::string bits_text(const bit_totals& bits) {
  table rows{{{"Part"}, {"Bits", align::right}, {"Size", align::right}, {"Share", align::right}}};
  for (const auto& [part, count] :
       {std::pair("model", bits.model), std::pair("encoder", bits.encoder),
        std::pair("rest", bits.rest)}) {
    rows.rows.push_back({part, format_count(count), format_bytes((count + 7) / 8),
                         format_share(count, bits.model)});
  }
  rows.bars = {bits.model, bits.encoder, bits.rest};
  rows.bars_after = 3;
  return table_text(rows, output_look());
}

void run_bits(bits_arguments given) {
  within("--policy",
         [&] { parse_setting(detail::lower_case(given.policy), given.counter.policy); });
  given.counter.ignores_dtype_error = !given.is_strict;
  const model loaded = open_model(given.file, given.dims);
  const graph& source = loaded.select(given.method).graph;
  const bit_totals bits = about(loaded, [&] { return analyze(source, given.counter); });
  if (!bits.uncounted.empty()) {
    print_message(detail::concat("note: the figures leave out ",
                                 counted(bits.uncounted.size(), "tensor"), ", such as '",
                                 bits.uncounted.front(), "'; --json lists all"));
  }
  print_result(given.as_json ? json_text(result_json(bits)) : bits_text(bits));
}

}  // namespace

command analyze_command() {
  const auto given = std::make_shared<analyze_arguments>();
  return {
      "analyze",
      "Run analyzers on a model, or on a folder of samples",
      "  fxgraph analyze model.pt2\n"
      "  fxgraph analyze model.pt2 --with parameters multiply_accumulates --json\n"
      "  fxgraph analyze model.safetensors --config analyzers.json\n"
      "  fxgraph analyze samples/ --with FileSizeAnalyzer\n"
      "  fxgraph analyze --list",
      {{"files", &given->files, "FILE", "Models; or samples, and folders of them"},
       {"--with", &given->keys, "KEY", "The analyzers (all those of graphs that read no weight)"},
       {"--config", &given->config, "FILE", R"(Analyzers as [{"key": ..., "kwargs": {...}}])"},
       {"--list", &given->list, "", "List the analyzers and their arguments"},
       dim_option(given->dims),
       {"--method", &given->method, "NAME", "Which graph, if the file has several"},
       {"--json", &given->as_json, "", "Print the results as JSON"}},
      [given] { run_analyze(*given); }};
}

command bits_command() {
  const auto given = std::make_shared<bits_arguments>();
  model_bits& counter = given->counter;
  return {"bits", "Count the bits of a model, of its encoder and of the rest",
          "  fxgraph bits model.safetensors --encoder encoder\n"
          "  fxgraph bits model.pth --encoder stem --encoder bottleneck --rest bottleneck.prior\n"
          "  fxgraph bits model.pth --encoder encoder --policy sc2bench --json",
          given->options_with({
              {"--encoder", &counter.encoder_paths, "PATH", "A module of the encoder"},
              {"--rest", &counter.additional_rest_paths, "PATH",
               "A part of the encoder that the rest needs too"},
              {"--policy", &given->policy, "NAME", "One of exact, sc2bench (exact)"},
              {"--strict", &given->is_strict, "", "Fail on a dtype of unknown width"},
              {"--json", &given->as_json, "", "Print the bits as JSON"},
          }),
          [given] { run_bits(*given); }};
}

}  // namespace fxgraph::cli
