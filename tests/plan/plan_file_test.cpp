#include <doctest/doctest.h>

#include <filesystem>
#include <string>

#include <fxgraph/config/plan_json.hpp>
#include <fxgraph/formats/load_plan.hpp>

#include "support/errors.hpp"
#include "support/files.hpp"

using namespace fxgraph;

namespace {

// Written at version 1 of the format. It must always open: never edit it to suit a change.
std::string stored_plan() { return support::read_file(support::fixture("plan-1.json")); }

plan stored_plan_with(const char* pointer, const json& value) {
  json fields = json::parse(stored_plan());
  fields[json::json_pointer(pointer)] = value;
  return read_plan_json(fields.dump());
}

}  // namespace

TEST_CASE("the stored plan opens, and is written again with nothing lost") {
  const plan steps = read_plan_json(stored_plan());
  CHECK(plan_json(steps) == json::parse(stored_plan()));
  CHECK(steps.tensor_count == 11);
  CHECK(steps.externals[2].next == 10);
  CHECK(steps.externals[3].path.empty());  // It is a field of the user's own.
  CHECK(json::parse(steps.externals[3].fields)["seed"] == 7);
  CHECK(steps.externals[4].literal == "null");
  CHECK(steps.actions[0].inputs[1].dtype == dtype::float16);
  CHECK(steps.outputs[0].shape == shape{});
}

TEST_CASE("a plan needs only the fields that say what to run") {
  const plan steps = read_plan_json(R"({"fxgraph_plan": 1,
    "externals": [{"tensor": "t2000000000", "kind": "image", "crop": [1, /* rows */ 2]}],
    "shards": [{"model": "a.pt2", "weight_bytes": 4096}],
    "actions": [{"model": "a.pt2", "inputs": [{"name": "x", "tensor": "t2000000000"}],
                 "outputs": [{"name": "y", "tensor": "t1"}]}],
    "outputs": [{"name": "y", "tensor": "t1"}]})");
  CHECK(steps.actions[0].phase == "main");
  CHECK(steps.optimal == optimality::unproven);
  CHECK(steps.shards[0].peak_activations.unknown == 1);
  CHECK(steps.externals[0].fields == R"({"crop":[1,2]})");
}

TEST_CASE("a damaged plan is refused with the cause") {
  const json cases = json::parse(R"json([
    ["/fxgraph_plan", 2, "only version 1"],
    ["/fxgraph_plan", null, "not a plan"],
    ["/actions", null, "expected a field 'actions'"],
    ["/optimal", "very", "optimal: expected"],
    ["/shards/0/weight_bytes", -1, "shards[0].weight_bytes: expected a number that is not"],
    ["/shards/0/weight_bytes", null, "expected a field 'weight_bytes'"],
    ["/shards/1/model", "encoder-0.tflite", "two shards are called encoder-0.tflite"],
    ["/externals/0/dtype", "float33", "'float33' is not a dtype"],
    ["/externals/0/shape", [1], "more symbols than dimensions"],
    ["/externals/0/tensor", "t00", "externals[0].tensor: expected a tensor"],
    ["/externals/0/tensor", "t99999999999", "expected a tensor"],
    ["/externals/0/tensor", "", "expected a tensor"],
    ["/externals/1/tensor", "t0", "externals[1] makes t0 a second time"],
    ["/externals/1/path", "", "the constant t1 has no path"],
    ["/externals/2/next", null, "externals[2]: expected a field 'next'"],
    ["/externals/2/next", "t8", "state 'cache' is t8, which actions[2] (decoder-0.tflite) has rel"],
    ["/actions/0/inputs/0/tensor", "t6", "actions[0] (encoder-0.tflite) reads t6, which nothing"],
    ["/actions/1/inputs/0/tensor", "t0", "reads t0, which actions[0] (encoder-0.tflite) has rel"],
    ["/actions/1/outputs/0/tensor", "t0", "actions[1] (decoder-0.tflite) makes t0 a second time"],
    ["/actions/1/release/0", "t1", "releases t1, which actions[0]"],
    ["/actions/1/model", "other.tflite", "(other.tflite) calls a file that is not a listed shard"],
    ["/actions/2/release/0", "t9", "the output 'y' is t9, which actions[2]"],
    ["/outputs/0/tensor", "t11", "the output 'y' is t11, which nothing has made"],
    ["/files/0", "a/../../b", "a/../../b, which is outside its folder"],
    ["/shards/0/model", "/a.tflite", "outside its folder"],
    ["/actions/0/model", "..\\a.tflite", "outside its folder"],
    ["/externals/1/path", "C:a.bin", "outside its folder"],
    ["/externals/2/path", "constants/..", "outside its folder"],
    ["/files/0", "a\u0000b", "zero byte"]])json");
  for (const json& row : cases) {
    const auto pointer = row[0].get<std::string>();
    const auto cause = row[2].get<std::string>();
    CHECK_REFUSES(stored_plan_with(pointer.c_str(), row[1]), input_error, cause.c_str());
  }
  CHECK_NOTHROW(stored_plan_with("/files/0", "a..b/..c"));
  const std::string text = stored_plan();
  for (std::size_t size = 0; size + 2 < text.size(); size += 97) {
    CHECK_THROWS_AS(read_plan_json(text.substr(0, size)), input_error);
  }
}

TEST_CASE("a plan's files must be whole and inside its folder") {
  namespace fs = std::filesystem;
  const support::scratch_folder scratch;
  const fs::path folder = scratch / "plan";
  fs::create_directories(folder / "constants");
  support::write_file(folder / "plan.json", stored_plan());
  support::write_file(folder / "encoder-0.tflite", "");
  fs::create_symlink("encoder-0.tflite", folder / "decoder-0.tflite");
  support::write_file(folder / "constants/t1.bin", "abcdef");
  support::write_file(folder / "constants/t2.bin", std::string(32, 'x'));
  const plan_folder loaded = load_plan(folder / "plan.json");
  CHECK(loaded.elements(loaded.plan.externals[1]).bytes() == "abcdef");

  SUBCASE("a short state") {
    support::write_file(folder / "constants/t2.bin", "x");
    CHECK_REFUSES(load_plan(folder), input_error,
                  "plan.json: constants/t2.bin has 1 bytes, but float32 [2, 4] takes 32");
  }
  SUBCASE("a missing constant") {
    fs::remove(folder / "constants/t1.bin");
    CHECK_REFUSES(load_plan(folder), input_error, "constants/t1.bin: No such file");
  }
  SUBCASE("a link to a folder beside the plan's") {
    fs::rename(folder / "constants", scratch / "plan-beside");
    fs::create_symlink("../plan-beside", folder / "constants");
    CHECK_REFUSES(load_plan(folder), input_error, "t1.bin, which links to outside its folder");
  }
}
