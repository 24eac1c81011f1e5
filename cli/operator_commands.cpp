#include <memory>
#include <string>
#include <vector>

#include <fxgraph/formats/io/replace_file.hpp>
#include <fxgraph/report/operator_list.hpp>
#include <fxgraph/report/operators_text.hpp>

#include "files.hpp"
#include "table_options.hpp"
#include "terminal.hpp"

namespace fxgraph::cli {
namespace {

struct oplist_arguments {
  std::string output;
  std::vector<std::string> programs;
  std::string schemas;
  std::string names;
  std::string dictionary;
  bool includes_all = false;
};

void run_oplist(const oplist_arguments& given) {
  operator_list list;
  list.includes_all = given.includes_all;
  // Build scripts pass an empty text for what they do not have.
  for (const std::string& path : given.programs) {
    if (!path.empty()) list.add_program(byte_source::open(path));
  }
  if (!given.schemas.empty()) list.add_schemas(byte_source::open(given.schemas));
  if (!given.dictionary.empty())
    within("--ops_dict", [&] { list.add_dictionary(given.dictionary); });
  list.add_names(given.names);
  std::vector<std::string> sources = given.programs;
  sources.push_back(given.schemas);
  replace_file(given.output, list.yaml(), sources);
}

struct ops_arguments {
  std::string file;
  std::string method;
  std::vector<std::string> against;
  table_arguments tables;
};

void run_ops(const ops_arguments& given) {
  const table_style style = given.tables.style();
  kernel_list kernels;
  for (const std::string& path : given.against) kernels.add(byte_source::open(path));
  const model loaded = open_model(given.file);
  if (!given.against.empty() && loaded.format == "etrecord") {
    throw input_error(given.file, ": an ETRecord holds the stages of an export, which do not show ",
                      "the kernels that its program calls; give --against the .pte");
  }
  const std::vector<operator_use> uses = count_operators(loaded, given.method);
  const std::vector<operator_use> missing =
      given.against.empty() ? std::vector<operator_use>() : kernels.missing(uses);

  if (given.tables.as_json) {
    json fields{{"operators", json_list(uses, operator_json)}};
    if (!given.against.empty()) fields["missing"] = json_list(missing, operator_json);
    print_result(json_text(fields));
  } else if (!given.against.empty() && missing.empty() && style != table_style::csv) {
    print_result("No kernel is missing.\n");
  } else {
    print_result(
        render(operator_table(given.against.empty() ? uses : missing), style, output_look()));
  }
  for (const operator_use& use : missing) {
    print_message(detail::concat("no kernel for ", use.op, " (", counted(use.count, "call"), " in ",
                                 joined(use.methods), ")"));
  }
  if (missing.empty()) return;
  throw constraint_error(given.file, " needs ", counted(missing.size(), "operator"),
                         " missing from ", joined(given.against));
}

}  // namespace

command oplist_command() {
  const auto given = std::make_shared<oplist_arguments>();
  return {
      "oplist",
      "Write the operator list for a selective ExecuTorch build",
      "  fxgraph oplist --model_file_path model.pte --output_path selected_operators.yaml\n"
      "  fxgraph oplist --root_ops aten::add.out,aten::mul.out --output_path "
      "selected_operators.yaml",
      {{"-o,--output_path", &given->output, "FILE", "The YAML file to write", true},
       {"--model_file_path", &given->programs, "FILE", "A program (.pte); repeat for several"},
       {"--ops_schema_yaml_path", &given->schemas, "FILE", "Every operator of a functions.yaml"},
       {"--root_ops", &given->names, "LIST", "Operators, separated by commas"},
       {"--ops_dict", &given->dictionary, "JSON", "Operators, each with its dtypes or kernel keys"},
       {"--include-all-operators,--include_all_operators", &given->includes_all, "",
        "Make the build not selective"}},
      [given] { run_oplist(*given); }};
}

command ops_command() {
  const auto given = std::make_shared<ops_arguments>();
  return {"ops", "Count the operators of a model, and find those that a build lacks",
          "  fxgraph ops model.pte\n"
          "  fxgraph ops model.pte --against functions.yaml --against quantized.yaml",
          given->tables.after({{"file", &given->file, "FILE", "The model", true},
                               {"--against", &given->against, "FILE",
                                "A YAML list of kernels; status 1 if any is missing"},
                               {"--method", &given->method, "NAME", "Only this graph"}}),
          [given] { run_ops(*given); }};
}

}  // namespace fxgraph::cli
