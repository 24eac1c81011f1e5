#include "publishing.hpp"

#include <algorithm>
#include <chrono>

#include <fxgraph/formats/convert/write_converted.hpp>
#include <fxgraph/formats/safetensors/split.hpp>
#include <fxgraph/formats/write_split.hpp>
#include <fxgraph/report/table.hpp>

#include "files.hpp"
#include "terminal.hpp"

namespace fxgraph::cli {
namespace {

example_tensors open_examples(const plan& steps, const std::vector<std::string>& texts) {
  example_tensors examples;
  for (const std::string& text : texts) {
    const auto equals = text.find('=');
    const auto is_named = [&](const external& given) {
      return given.path.empty() && given.tensor.name == text.substr(0, equals);
    };
    const auto input = std::ranges::find_if(steps.externals, is_named);
    if (equals == std::string::npos || input == steps.externals.end()) {
      name_suggester nearest(text.substr(0, equals));
      for (const external& given : steps.externals) nearest.consider(given.tensor.name);
      throw input_error("--example ", text, ": expected the name of an input, '=' and a file",
                        nearest.hint());
    }
    examples[input->tensor.tensor] = byte_source::open(text.substr(equals + 1));
  }
  return examples;
}

converter converter_for(const output_arguments& given) {
  program_converter program{given.converter_arguments,
                            std::chrono::duration<double>(given.time_limit)};
  program.words.insert(program.words.begin(), given.converter);
  return [program](const conversion& job) {
    print_message((std::filesystem::exists(job.target) ? "checking " : "converting ") +
                  job.source.filename().string());
    program(job);
  };
}

}  // namespace

std::vector<option> output_arguments::options_with(std::vector<option> others) {
  const std::vector<option> own{
      {"-o,--output", &folder, "DIR", "Write the shards and plan.json here"},
      {.names = "--convert",
       .target = &converter,
       .value_name = "PROGRAM",
       .help = "Turn each shard into TFLite with this program, and check it",
       .needs = "--output"},
      {.names = "--convert-arg",
       .target = &converter_arguments,
       .value_name = "WORD",
       .help = "An argument for the program",
       .needs = "--convert"},
      {.names = "--convert-timeout",
       .target = &time_limit,
       .value_name = "SECONDS",
       .help = "How long it may take for one shard (1800)",
       .needs = "--convert"},
      {.names = "--example",
       .target = &examples,
       .value_name = "NAME=FILE",
       .help = "Raw elements of an input to check with (the model's own example)",
       .needs = "--convert"}};
  others.insert(others.begin(), own.begin(), own.end());
  return others;
}

plan publish(const pending_plan& pending, const output_arguments& given,
             const std::function<void(example_tensors&)>& add_examples) {
  plan steps = pending.steps;
  if (given.converter.empty()) {
    progress_bar bar;
    write_plan(pending, given.folder,
               [&](byte_count done, byte_count total) { bar.update(done, total); });
  } else {
    example_tensors examples = open_examples(steps, given.examples);
    add_examples(examples);
    steps = write_converted(pending, given.folder, converter_for(given), examples);
  }
  print_message(detail::concat("wrote plan.json and ", counted(steps.shards.size(), "shard"),
                               " to ", given.folder));
  return steps;
}

plan publish(const model& loaded, const method& source, const partition& parts,
             const output_arguments& given) {
  if (given.folder.empty()) return about(loaded, [&] { return plan_for(source, parts); });
  const pending_plan pending = prepare_split(loaded, source, parts);
  return publish(pending, given, [&](example_tensors& examples) {
    add_stored_examples(loaded, source, pending.steps, {supplied_tensors(pending.steps)}, examples);
  });
}

std::string split_checkpoint(const model& loaded, const method& source,
                             const split_options& options, const std::string& folder,
                             bool as_json) {
  const partition parts = about(loaded, [&] { return safetensors::pack(source, options); });
  if (!folder.empty()) {
    {
      progress_bar bar;
      safetensors::write_parts(loaded, source, parts, folder,
                               [&](byte_count done, byte_count total) { bar.update(done, total); });
    }
    print_message(detail::concat("wrote ", safetensors::index_name, " and ",
                                 counted(parts.size(), "part"), " to ", folder));
  }
  if (as_json) return json_text(safetensors::index_json(source.graph, parts));
  table rows{
      {{"Part"}, {"Tensors", align::right}, {"Weights", align::right}, {"Budget", align::right}}};
  const auto names = safetensors::part_names(parts.size());
  for (std::size_t i = 0; i < parts.size(); ++i) {
    rows.rows.push_back({names[i], format_count(parts[i].weights.size()),
                         format_bytes(parts[i].weight_bytes), format_bytes(parts[i].budget)});
  }
  return table_text(rows, output_look());
}

}  // namespace fxgraph::cli
