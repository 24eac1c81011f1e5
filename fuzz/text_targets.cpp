// The files that people type, and plans.

#include <array>
#include <stdexcept>
#include <string>

#include <fxgraph/config/analyzer_list.hpp>
#include <fxgraph/config/builtin_analyzers.hpp>
#include <fxgraph/config/plan_json.hpp>
#include <fxgraph/config/plan_reader.hpp>
#include <fxgraph/formats/pipeline/reader.hpp>
#include <fxgraph/report/kernel_list.hpp>
#include <fxgraph/report/operator_list.hpp>
#include <fxgraph/report/plan_text.hpp>
#include <fxgraph/split/greedy.hpp>
#include <fxgraph/split/splitter.hpp>

#include "support/files.hpp"
#include "targets.hpp"

namespace fuzz {
namespace {

using namespace fxgraph;

/// Whatever plan fxgraph writes, it must read again.
void require_readable(const plan& steps) {
  const std::string text = json_text(plan_json(steps));
  try {
    read_plan_json(text);
  } catch (const input_error& cause) {
    throw std::logic_error(std::string("a written plan is refused: ") + cause.what());
  }
}

void read_plan(const byte_source& source) {
  const plan steps = read_plan_json(source.bytes());
  plan_text(steps, {});
  require_readable(steps);
}

model read_fixture(const std::filesystem::path& path, const read_options& options) {
  return read_any(byte_source::open(support::fixture(path.filename().string())), options);
}

void read_steps(const byte_source& source) {
  const auto path = scratch_file("pipeline.json");
  support::write_file(path, source.bytes());
  const auto cut = [](const method& whole, const split_options& options) {
    return splitter(whole.graph, options).run(greedy{});
  };
  const pipeline whole = read_pipeline(path, {read_fixture, cut});
  whole.models.prepare(whole.steps);
  require_readable(whole.steps);
}

void read_kernels(const byte_source& source) {
  operator_list list;
  allowing_refusal([&] { list.add_dictionary(source.bytes()); });
  allowing_refusal([&] { list.add_schemas(source); });
  list.yaml();
  kernel_list kernels;
  kernels.add(source);
  kernels.provides("aten::add.out");
}

void read_analyzers(const byte_source& source) {
  static const model loaded = read_fixture("tied.pt2", {});
  for_each_configured(builtin_analyzers{}, source.bytes(), []<class A>(const A& configured) {
    if constexpr (analyzer_list<>::accepts<A>) analyze(loaded.select().graph, configured);
  });
}

}  // namespace

std::span<const target> text_targets() {
  static constexpr std::array all{target{"analyzers", read_analyzers},
                                  target{"kernels", read_kernels}, target{"pipeline", read_steps},
                                  target{"plan", read_plan}};
  return all;
}

}  // namespace fuzz
