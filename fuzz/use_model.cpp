#include <stdexcept>
#include <string>

#include <fxgraph/config/builtin_analyzers.hpp>
#include <fxgraph/config/plan_json.hpp>
#include <fxgraph/formats/safetensors/split.hpp>
#include <fxgraph/formats/write_split.hpp>
#include <fxgraph/report/operator_graph.hpp>
#include <fxgraph/report/operator_graph/dot.hpp>
#include <fxgraph/report/operator_graph/json.hpp>
#include <fxgraph/report/operators.hpp>
#include <fxgraph/report/size_json.hpp>
#include <fxgraph/split/split.hpp>

#include "targets.hpp"

namespace fuzz {
namespace {

using namespace fxgraph;

void measure(const model& loaded) {
  const size_report report = measure_size({&loaded, 1});
  byte_count labelled = 0;
  for (const auto& [label, bytes] : report.sections) labelled += bytes;
  if (labelled != report.model_size) throw std::logic_error("the sections miss the file's size");
  json_text(size_json(report, {}));
}

void draw(const graph& whole) {
  const operator_graph drawn = make_operator_graph(whole, {.has_modules = true});
  operator_graph_json(drawn, true);
  operator_graph_dot(drawn);
}

/// Whatever shard fxgraph writes, it must read again.
void write_and_read(const pending_shard& pending, reader read) {
  const auto path = scratch_file("shard");
  scratch_file(data_file_of("shard"));
  detail::write_shard(pending, path);
  try {
    read(byte_source::open(path));
  } catch (const input_error& cause) {
    // A .pt2 repeats each size. Damage in a repeat is never read, so it is copied to the shard.
    if (pending.loaded->format == "pt2") return;
    throw std::logic_error(std::string("a written shard is refused: ") + cause.what());
  }
}

void cut_in_thirds(const model& loaded, const method& source, reader read) {
  const split_options options{.budgets = {analyze(source.graph, total_weight{}).bytes / 3 + 1},
                              .allow_oversized = true};
  if (loaded.format == "safetensors") {
    for (const shard& part : safetensors::pack(source, options)) {
      write_and_read({&loaded, &source, &part}, read);
    }
    return;
  }
  const partition parts = split(source.graph, options, best{.effort = 0.001});
  const pending_plan pending = prepare_split(loaded, source, parts);
  json_text(plan_json(pending.steps));
  for (const auto& [name, part] : pending.files.shards) write_and_read(part, read);
  if (source.writer) source.writer->example_inputs();
}

}  // namespace

void use_model(const byte_source& file, reader read) {
  const model loaded = read(file);
  allowing_refusal([&] { measure(loaded); });
  allowing_refusal([&] { count_operators(loaded); });
  for (const method& source : loaded.methods) {
    allowing_refusal([&] {
      analyze(source.graph, parameters{}, multiply_accumulates{}, peak_activations{}, model_bits{});
    });
    allowing_refusal([&] { draw(source.graph); });
    allowing_refusal([&] { cut_in_thirds(loaded, source, read); });
  }
}

}  // namespace fuzz
