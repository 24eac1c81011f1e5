#include <algorithm>
#include <cstddef>
#include <map>
#include <random>
#include <string>
#include <string_view>

#include <doctest/doctest.h>
#include <protozero/pbf_writer.hpp>

#include <fxgraph/split/greedy.hpp>
#include <fxgraph/split/splitter.hpp>

#include "support/files.hpp"

namespace {

using namespace fxgraph;

const auto& named(const auto& items, std::string_view name) {
  const auto found =
      std::ranges::find_if(items, [&](const auto& item) { return item.name == name; });
  REQUIRE(found != items.end());
  return *found;
}

std::string field(std::uint32_t tag, const std::string& payload) {
  std::string bytes;
  protozero::pbf_writer(bytes).add_bytes(tag, payload);
  return bytes;
}

/// A model of IR version 8 and opset 17 around the fields of a graph.
std::string model_around(const std::string& graph_fields) {
  return "\x08\x08" + field(7, graph_fields) + field(8, "\x10\x11");
}

/// Whether the bytes can be read. If so they must be tiled, and their shards must read back.
bool survives(const std::string& bytes) {
  model loaded;
  try {
    loaded = support::load_bytes(bytes);
  } catch (const input_error& refusal) {
    CHECK(std::string_view(refusal.what()).starts_with("memory: "));
    return false;
  }
  byte_count end = 0;
  for (const labelled_range& range : loaded.files[0].map.ranges()) {
    CHECK(range.offset == std::exchange(end, range.offset + range.size));
  }
  CHECK(end == bytes.size());

  const method& source = loaded.select();
  const support::scratch_folder folder;
  std::size_t index = 0;
  for (const shard& part :
       splitter(source.graph, {.budgets = {256}, .allow_oversized = true}).run(greedy{})) {
    const auto path = folder / std::to_string(index++);
    output_file out(path);
    source.writer->write(source.graph, part, out);
    CHECK(support::load(path).select().graph.nodes.size() == part.nodes.size());
  }
  return true;
}

}  // namespace

TEST_CASE("an ONNX graph has sizes, modules and bodies") {
  const model loaded = support::load(support::fixture("mixed.onnx"), {.dims = {{"batch", 5}}});
  const graph& whole = loaded.select().graph;
  CHECK(loaded.format == "onnx");
  CHECK(named(whole.values, "flat").shape == shape{dim("batch", 5), 12});
  CHECK(named(whole.values, "scaled").bytes == 5 * 4 * 4);
  CHECK(named(whole.values, "small").may_cross);
  CHECK(!named(whole.values, "wide").may_cross);
  CHECK(named(whole.values, "count").kind == value_kind::weight);
  CHECK(named(whole.values, "kernel").module == "stem.0");
  CHECK(named(whole.values, "onnx::Gemm_7").module == "head");

  const node& convolution = named(whole.nodes, "/stem/stem.0/Conv");
  CHECK(convolution.family == op_family::convolution);
  CHECK(named(convolution.attributes, "strides").text == "[2, 2]");
  CHECK(convolution.products.at(0).first == 1);
  CHECK(named(whole.nodes, "y").bodies.size() == 2);
  CHECK(named(whole.nodes, "scaled").pure);
  CHECK(!named(whole.nodes, "turns").pure);  // Its body draws random numbers.
}

TEST_CASE("both of torch's exporters give modules, also to the weights that they rename") {
  for (const char* name : {"traced.onnx", "dynamo.onnx"}) {
    const model loaded = support::load(support::fixture(name));
    std::map<std::string, byte_count> weight_in;
    for (const value& stored : loaded.select().graph.values) {
      if (stored.kind == value_kind::weight) weight_in[stored.module] += *stored.bytes;
    }
    CHECK(weight_in == decltype(weight_in){{"blocks.0", 16 * 4}, {"blocks.1", 25 * 4}});
    CHECK(loaded.select().graph.nodes.back().module == "blocks.1");
  }
}

TEST_CASE("dimensions may be packed or not") {
  const std::string rest = "\x10\x02" + field(8, "w") + field(9, "abcdef");
  for (const std::string& dims : {std::string("\x08\x02\x08\x03"), field(1, "\x02\x03")}) {
    const model loaded = support::load_bytes(model_around(field(5, dims + rest)));
    CHECK(loaded.select().graph.values.at(0).shape == shape{2, 3});
    CHECK(loaded.storages.at(0).raw->bytes() == "abcdef");
  }
  CHECK_THROWS_WITH(support::load_bytes(model_around(field(5, "\x08\x07" + rest))),
                    doctest::Contains("its shape needs 7 bytes, and it holds 6"));
}

TEST_CASE("graphs that nest without end are refused") {
  std::string nested;
  for (int depth = 0; depth < 2000; ++depth) nested = field(1, field(5, field(6, nested)));
  CHECK_THROWS_WITH(support::load_bytes(model_around(nested)), doctest::Contains("nest over 64"));
}

TEST_CASE("a damaged ONNX file is refused or read whole") {
  const std::string sound = support::read_file(support::fixture("mixed.onnx"));
  CHECK(survives(sound));
  std::size_t prefixes_read = 0;
  for (std::size_t size = 0; size < sound.size(); ++size) {
    prefixes_read += survives(sound.substr(0, size)) ? 1U : 0U;
  }
  CHECK(prefixes_read <= 2);  // Those that end after an opset, and lack only what follows.

  std::mt19937 random(6);
  std::size_t mutants_read = 0;
  for (int round = 0; round < 600; ++round) {
    std::string bytes = sound;
    bytes[random() % bytes.size()] = static_cast<char>(random());
    mutants_read += survives(bytes) ? 1U : 0U;
  }
  CHECK(mutants_read > 100);
  CHECK(mutants_read < 500);
}

TEST_CASE("a field of a later ONNX may follow the version") {
  for (const std::string& unknown : {field(99, "new"), field(5, "of another type")}) {
    CHECK(survives("\x08\x08" + unknown + model_around("").substr(2)));
  }
}

TEST_CASE("an ONNX graph may not declare an input twice") {
  const std::string input = field(11, field(1, "x"));
  CHECK_THROWS_WITH(support::load_bytes(model_around(input + input)),
                    doctest::Contains("two inputs are called 'x'"));
}
