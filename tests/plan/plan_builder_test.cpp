#include <doctest/doctest.h>

#include <fxgraph/plan/check_plan.hpp>
#include <fxgraph/plan/plan_builder.hpp>

#include "support/errors.hpp"
#include "support/graphs.hpp"

using namespace fxgraph;

namespace {

/// Layers of 8 bytes each, from and to float32 [width].
graph typed_chain(std::size_t layers, std::size_t width) {
  graph made = support::chain(std::vector<byte_count>(layers, 8), 4 * width);
  for (value& each : made.values) {
    if (each.kind == value_kind::weight) continue;
    each.dtype = dtype::float32;
    each.shape = shape{width};
  }
  return made;
}

}  // namespace

TEST_CASE("a repeated key reuses its shards with new tensors") {
  const graph encoder = typed_chain(1, 3);
  const graph decoder = typed_chain(2, 3);
  plan_builder builder({.budgets = {8}}, ".bin");
  const tensor_id x = builder.external("x", dtype::unknown, {}, "audio", R"({"rate": 8000})");
  auto latest = builder.call("encoder", encoder, {x}, "encode");
  for (std::size_t step = 0; step < 3; ++step) {
    latest = builder.call("decoder", decoder, latest, "decode", step);
  }
  const plan steps = builder.finish({{"y", latest[0]}});
  check_plan(steps);

  CHECK(steps.files == std::vector<std::string>{"encoder-0.bin", "decoder-0.bin", "decoder-1.bin"});
  REQUIRE(steps.actions.size() == 7);
  CHECK(steps.actions[5].model == "decoder-0.bin");
  CHECK(steps.actions[5].phase == "decode");
  CHECK(steps.actions[5].step == 2);
  for (tensor_id i = 0; i < 7; ++i) {
    CHECK(steps.actions[i].inputs[0].tensor == i);
    CHECK(steps.actions[i].outputs[0].tensor == i + 1);
    CHECK(steps.actions[i].release == std::vector{i});
  }
  CHECK(steps.traffic_bytes == 6 * 12);
  CHECK(steps.externals[0].kind == "audio");
  CHECK(format_type(steps.externals[0].tensor) == "float32 [3]");
  CHECK(steps.outputs[0].name == "y");
}

TEST_CASE("a constant lives until its last use") {
  const graph layer = typed_chain(1, 3);
  plan_builder builder;
  const tensor_id fixed = builder.constant("fixed", dtype::float32, {3});
  const auto first = builder.call("layer", layer, {fixed});
  builder.call("layer", layer, {fixed}, "main", 1);
  const plan steps = builder.finish({{"y", first[0]}});
  CHECK(steps.externals[0].path == "constants/t0.bin");
  CHECK(steps.files == std::vector<std::string>{"constants/t0.bin", "layer-0"});
  CHECK(steps.actions[0].release.empty());
  CHECK(steps.actions[1].release == std::vector<tensor_id>{0, 2});
  CHECK(steps.traffic_bytes == 0);
}

TEST_CASE("a call that does not fit is refused, and changes nothing") {
  plan_builder builder;
  const tensor_id x = builder.external("x", dtype::float32, shape{3});
  const tensor_id wide = builder.external("wide", dtype::float32, shape{4});
  const tensor_id whole = builder.external("whole", dtype::int32, shape{3});
  builder.call("layer", typed_chain(1, 3), {x});

  CHECK_REFUSES(builder.call("layer", {wide}), input_error, "was split for float32 [3]");
  CHECK_REFUSES(builder.call("layer", {whole}), input_error, "is given int32 [3]");
  CHECK_REFUSES(builder.call("layer", {x, x}), input_error, "takes 1 (x), but is given 2");
  CHECK_REFUSES(builder.call("layer", {99}), input_error, "no tensor 99");
  CHECK_REFUSES(builder.call("layer", typed_chain(2, 3), {x}), input_error, "another graph");
  CHECK_REFUSES(builder.call("other", {x}), input_error, "no model has the key");
  CHECK_REFUSES(builder.call("../up", typed_chain(1, 3), {x}), input_error, "names files");
  CHECK_REFUSES(builder.external("s", dtype::float32, {}, "state"), input_error, "kind");
  CHECK(builder.finish({}).actions.size() == 1);

  // A graph that states no types takes on those of its first call.
  builder.call("untyped", support::chain({8}), {x});
  CHECK_REFUSES(builder.call("untyped", {wide}), input_error, "was split for float32 [3]");
}
