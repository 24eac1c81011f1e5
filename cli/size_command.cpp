#include <algorithm>
#include <charconv>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <fxgraph/formats/io/replace_file.hpp>
#include <fxgraph/report/diff_text.hpp>
#include <fxgraph/report/size_csv.hpp>
#include <fxgraph/report/size_json.hpp>
#include <fxgraph/report/size_names.hpp>
#include <fxgraph/report/size_text.hpp>

#include "files.hpp"
#include "lists.hpp"
#include "table_options.hpp"
#include "terminal.hpp"

namespace fxgraph::cli {
namespace {

/// The files of one model, and one that knows its names.
struct model_paths {
  std::vector<std::string> files;
  std::string names;
};

struct layout_arguments : table_arguments {
  std::size_t depth = 0;
  std::size_t top = 20;

  std::size_t most_rows() const { return top == 0 ? max_count : top; }

  std::vector<option> options_after(std::vector<option> others) {
    others.push_back({"--depth", &depth, "N", "Fold modules to their first N components"});
    others.push_back({"--top", &top, "N", "Rows to show before folding the rest (20; 0 for all)"});
    return after(std::move(others));
  }
};

struct size_arguments {
  model_paths paths;
  std::string by;
  std::string most;
  std::string record;
  std::string output;
  layout_arguments layout;
};

struct diff_arguments {
  std::string old_file;
  std::string new_file;
  model_paths before;
  model_paths after;
  std::string most;
  layout_arguments layout;
};

std::vector<grouping> parse_groupings(const std::string& text) {
  std::vector<grouping> by;
  if (text.empty()) return by;
  for (const std::string& name : split_at_commas(detail::lower_case(text))) {
    if (name != "module" && name != "dtype") {
      throw input_error("--by: '", name, "' is not one of: module, dtype");
    }
    by.push_back(name == "module" ? grouping::module : grouping::dtype);
  }
  return by;
}

size_report measure(const std::vector<model>& models, const std::string& names = "") {
  size_report report = about(models.front(), [&] { return measure_size(models); });
  if (names.empty()) return report;
  const auto anonymous = std::ranges::count(report.tensors, true, &tensor_size::is_anonymous);
  const std::size_t named = recover_names(report, measure(open_models({names})));
  print_message(
      detail::concat("named ", named, " of ", anonymous, " unnamed tensors from ", names));
  return report;
}

void write_record_sizes(const size_arguments& given) {
  const model record = open_model(given.record);
  replace_file(given.output.empty() ? "model_size_information.json" : given.output,
               json_text(about(record, [&] { return method_sizes_json(record); })),
               {&given.record, 1});
}

std::string render_size(const size_arguments& given, const size_report& report) {
  const layout_arguments& layout = given.layout;
  const auto by = parse_groupings(given.by.empty() && layout.depth > 0 ? "module" : given.by);
  const auto groups = group_tensors(report, by, layout.depth);
  if (layout.as_json) return json_text(size_json(report, groups));
  if (layout.style() == table_style::csv) return size_csv(report, groups);
  return size_text(report, groups, layout.most_rows(), layout.style(), output_look());
}

void run_size(const size_arguments& given) {
  if (!given.record.empty()) return write_record_sizes(given);
  if (given.paths.files.empty())
    throw input_error("name a file, or give --etrecord_path; see --help");
  const byte_count most =
      given.most.empty() ? max_bytes : within("--max", [&] { return parse_bytes(given.most); });
  const size_report report = measure(open_models(given.paths.files), given.paths.names);
  print_result(render_size(given, report));
  if (report.model_size > most) {
    throw constraint_error("the model takes ", report.model_size, " bytes, which is ",
                           format_bytes(report.model_size - most), " over the limit of ",
                           format_bytes(most), " (", most, " bytes)");
  }
  if (!given.most.empty() && report.tensor_bytes.unknown > 0) {
    print_message("--max counted only the files that were given; some weights are in others");
  }
}

model_version read_version(const std::string& file, model_paths others) {
  others.files.insert(others.files.begin(), file);
  const std::vector<model> models = open_models(others.files);
  return {measure(models, others.names), count_operators(models.front())};
}

/// A size, or a share of `whole` such as "2.5%".
byte_count parse_growth(const std::string& text, byte_count whole) {
  if (!text.ends_with('%')) return parse_bytes(text);
  double percent = -1;
  const char* end = &text.back();
  const auto parsed = std::from_chars(text.data(), end, percent, std::chars_format::fixed);
  if (parsed.ptr != end || !(percent >= 0))
    throw input_error("'", text, "' is not a share such as 2.5%");
  return static_cast<byte_count>(
      std::min(percent * static_cast<double>(whole) / 100, static_cast<double>(max_bytes)));
}

void run_diff(const diff_arguments& given) {
  const layout_arguments& layout = given.layout;
  const model_version before = read_version(given.old_file, given.before);
  const diff_report report =
      compare_sizes(before, read_version(given.new_file, given.after), layout.depth);
  const byte_count most = given.most.empty() ? max_bytes : within("--max-growth", [&] {
    return parse_growth(given.most, report.old_size);
  });
  print_result(layout.as_json
                   ? json_text(diff_json(report))
                   : diff_text(report, layout.style(), layout.most_rows(), output_look()));
  if (std::cmp_less_equal(report.growth(), most)) return;
  throw constraint_error("the model grew by ", report.growth(), " bytes, over the limit of ",
                         format_bytes(most), " (", most, " bytes)");
}

}  // namespace

command size_command() {
  const auto given = std::make_shared<size_arguments>();
  std::vector<option> options = given->layout.options_after(
      {{"files", &given->paths.files, "FILE", "The files, which are measured as one"},
       {"--by", &given->by, "LIST", "Group tensors by module, dtype, or both in turn"},
       {"--names", &given->paths.names, "FILE",
        "Name tensors after the equal ones of this ETRecord or .pt2"},
       {"--max", &given->most, "SIZE", "Give status 1 if the files are larger"}});
  const std::vector<std::string> others{"files",   "--by",  "--names",  "--max",
                                        "--depth", "--top", "--format", "--json"};
  options.push_back({"--etrecord_path", &given->record, "FILE",
                     "Write the JSON list of ExecuTorch's size tool for this ETRecord", false,
                     others});
  options.push_back({"--output_path", &given->output, "FILE",
                     "Where to (model_size_information.json)", false, others});
  return {"size", "Show where the bytes of a model are",
          "  fxgraph size model.pt2 --by module,dtype --depth 2\n"
          "  fxgraph size model.pte weights.ptd --max 20MiB\n"
          "  fxgraph size model.pte --names etrecord.bin --format markdown\n"
          "  fxgraph size out/*.pt2 --json",
          options, [given] { run_size(*given); }};
}

command diff_command() {
  const auto given = std::make_shared<diff_arguments>();
  return {
      "diff", "Show what made a model grow or shrink",
      "  fxgraph diff old.pte new.pte\n"
      "  fxgraph diff old.pt2 new.pt2 --max-growth 5% --format markdown",
      given->layout.options_after(
          {{"old", &given->old_file, "FILE", "The model as it was", true},
           {"new", &given->new_file, "FILE", "The model as it is", true},
           {"--max-growth", &given->most, "SIZE",
            "Give status 1 if it grew by more; also a share such as 5%"},
           {"--old-data", &given->before.files, "FILE",
            "A further file of the old model, such as its .ptd"},
           {"--new-data", &given->after.files, "FILE", "The same for the new model"},
           {"--old-names", &given->before.names, "FILE", "As --names of size, for the old model"},
           {"--new-names", &given->after.names, "FILE", "The same for the new model"}}),
      [given] { run_diff(*given); }};
}

}  // namespace fxgraph::cli
