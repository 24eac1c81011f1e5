#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <fxgraph/formats/io/replace_file.hpp>
#include <fxgraph/formats/safetensors/split.hpp>
#include <fxgraph/report/page.hpp>
#include <fxgraph/report/page_split.hpp>
#include <fxgraph/report/size_names.hpp>

#include "files.hpp"
#include "page_text.hpp"
#include "planning.hpp"
#include "terminal.hpp"

namespace fxgraph::cli {
namespace {

/// The files that go with a model: those that hold its weights, and one that knows its names.
struct companions {
  std::vector<std::string> data;
  std::string names;
};

struct report_arguments : cutting_arguments {
  std::vector<std::string> files;
  std::string output;
  companions of_model;
  companions of_old;
  std::vector<std::string> dims;
  std::string method;
  std::string curve{ordered::key};

  bool wants_split() const { return !budgets.empty() || options.shards; }
};

/// Reads and measures versions of a model, and keeps the paths of all the files that it opened.
class version_reader {
 public:
  struct version {
    model loaded;
    model_version measured;
  };

  version read(const std::string& file, std::vector<std::string> data = {},
               const std::vector<std::string>& dims = {}) {
    data.insert(data.begin(), file);
    std::vector<model> models = open_models(data, dims);
    for (const model& loaded : models) {
      for (std::string& path : paths_of(loaded)) paths_.push_back(std::move(path));
    }
    model_version measured{about(models.front(), [&] { return measure_size(models); }),
                           count_operators(models.front())};
    return {std::move(models.front()), std::move(measured)};
  }

  void name_tensors(version& unnamed, const std::string& names) {
    if (names.empty()) return;
    const std::size_t named = recover_names(unnamed.measured.sizes, read(names).measured.sizes);
    print_message(detail::concat("named ", counted(named, "tensor"), " from ", names));
  }

  const std::vector<std::string>& paths() const { return paths_; }

 private:
  std::vector<std::string> paths_;
};

void check_usage(const report_arguments& given) {
  if (given.output.empty()) throw input_error("--output: it is empty");
  if (given.files.size() > 2) {
    throw input_error("give one model, or an old and a new one; further files go after --data");
  }
  if (given.files.size() == 1 && !(given.of_old.data.empty() && given.of_old.names.empty())) {
    throw input_error("--old-data and --old-names need two models to compare");
  }
  const split_options& options = given.options;
  const bool shapes_split = !options.keep.empty() || !options.cut_after.empty() ||
                            options.allow_oversized || !given.strategy.empty() ||
                            !given.method.empty() || given.curve != ordered::key ||
                            given.effort != 1;
  if (shapes_split && !given.wants_split()) {
    throw input_error("the options of a split need --budget or --shards; see --help");
  }
}

json describe_split(const report_arguments& given, const method& source, const size_report& sizes) {
  const graph& whole = source.graph;
  if (is_checkpoint(whole)) {
    return page_split_json(source, sizes, safetensors::pack(source, given.options));
  }
  const splitter prepared(whole, given.options);
  const partition parts = prepared.run(choose_strategy(given.strategy, given.effort));
  json fields = page_split_json(source, sizes, parts, try_greedy(prepared));

  const split_options any_budget{.keep = given.options.keep, .cut_after = given.options.cut_after};
  const auto add_curve = [&](const std::string& key) {
    fields["curves"].push_back(
        page_curve_json(key, sweep(whole, any_budget, choose_strategy(key, given.effort))));
  };
  add_curve(given.curve);
  if (given.curve != greedy::key) add_curve(std::string(greedy::key));
  return fields;
}

void run_report(report_arguments given) {
  check_usage(given);
  given.options.budgets = parse_budgets(given.budgets);
  choose_strategy(given.strategy);  // A mistyped name is reported before any file is read.
  given.curve = detail::lower_case(given.curve);
  within("--curve", [&] { builtin_strategies{}.visit(given.curve, [](auto) {}); });

  version_reader reader;
  auto latest = reader.read(given.files.back(), given.of_model.data, given.dims);
  const auto readers = reading_operators(latest.loaded, latest.measured.sizes);
  json split;
  if (given.wants_split()) {
    const method& source = latest.loaded.select(given.method);
    split =
        about(latest.loaded, [&] { return describe_split(given, source, latest.measured.sizes); });
  }
  reader.name_tensors(latest, given.of_model.names);
  json diff;
  if (given.files.size() == 2) {
    auto old = reader.read(given.files.front(), given.of_old.data);
    reader.name_tensors(old, given.of_old.names);
    diff = page_diff_json(old.loaded, compare_sizes(old.measured, latest.measured));
  }

  json data = page_json(latest.loaded, std::move(latest.measured), readers);
  data["split"] = std::move(split);
  data["diff"] = std::move(diff);
  data["version"] = FXGRAPH_VERSION;
  std::string page(page_before_data);
  page += script_text(data);
  for (const char* piece : page_after_data) page += piece;
  replace_file(given.output, page, reader.paths());
  print_message("wrote " + given.output);
}

}  // namespace

command report_command() {
  const auto given = std::make_shared<report_arguments>();

  return {
      "report", "Write one web page that shows where the weight is and where the cuts fall",
      "  fxgraph report model.pt2 -o model.html\n"
      "  fxgraph report model.pt2 --budget 256MiB -o model.html   with shards and traffic\n"
      "  fxgraph report old.pte new.pte -o change.html            with what changed\n"
      "  fxgraph report model.pte --data weights.ptd --names etrecord.bin -o model.html",
      given->cutting_options(
          {{"files", &given->files, "FILE", "The model; or an old version, then the model", true},
           {"-o,--output", &given->output, "FILE", "The page to write", true},
           {"--data", &given->of_model.data, "FILE",
            "A further file of the model, such as its .ptd"},
           {"--names", &given->of_model.names, "FILE",
            "Name tensors after the equal ones of this ETRecord or .pt2"},
           {"--old-data", &given->of_old.data, "FILE", "As --data, for the old version"},
           {"--old-names", &given->of_old.names, "FILE", "As --names, for the old version"},
           dim_option(given->dims),
           {"--method", &given->method, "NAME", "Which graph to split, if the file has several"},
           {"--curve", &given->curve, "NAME", "The strategy for the curve of traffic (ordered)"}}),
      [given] { run_report(*given); }};
}

}  // namespace fxgraph::cli
