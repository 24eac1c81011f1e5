#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include <fxgraph/report/size_json.hpp>
#include <fxgraph/report/size_text.hpp>

#include "files.hpp"
#include "lists.hpp"
#include "terminal.hpp"

namespace fxgraph::cli {
namespace {

struct size_arguments {
  std::vector<std::string> files;
  std::string by;
  std::size_t depth = 0;
  std::size_t top = 20;
  bool as_json = false;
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

void run_size(const size_arguments& given) {
  const auto by = parse_groupings(given.by.empty() && given.depth > 0 ? "module" : given.by);
  std::vector<model> models;
  models.reserve(given.files.size());
  for (const std::string& path : given.files) models.push_back(open_model(path));
  const size_report report = about(models.front(), [&] { return measure_size(models); });
  const auto groups = group_tensors(report, by, given.depth);
  print_result(given.as_json ? json_text(size_json(report, groups))
                             : size_text(report, groups, given.top == 0 ? max_count : given.top));
}

}  // namespace

command size_command() {
  const auto given = std::make_shared<size_arguments>();
  return {"size",
          "Show where the bytes of a model are",
          "  fxgraph size model.pt2\n"
          "  fxgraph size model.pt2 --by module,dtype --depth 2\n"
          "  fxgraph size out/*.pt2 --json",
          {{"files", &given->files, "FILE", "The files, which are measured as one", true},
           {"--by", &given->by, "LIST", "Group tensors by module, dtype, or both in turn"},
           {"--depth", &given->depth, "N", "Fold modules to their first N components"},
           {"--top", &given->top, "N", "Rows to show before folding the rest (20; 0 for all)"},
           {"--json", &given->as_json, "", "Print every figure as JSON"}},
          [given] { run_size(*given); }};
}

}  // namespace fxgraph::cli
