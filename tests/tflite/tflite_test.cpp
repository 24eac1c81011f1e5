#include <algorithm>
#include <array>
#include <cstddef>
#include <filesystem>
#include <map>
#include <random>
#include <string>
#include <vector>

#include <doctest/doctest.h>

#include <fxgraph/formats/tflite/names.hpp>
#include <fxgraph/formats/tflite/operators.hpp>
#include <fxgraph/split/greedy.hpp>
#include <fxgraph/split/splitter.hpp>

#include "support/files.hpp"

using namespace fxgraph;

namespace {

constexpr std::array fixtures{"buffers.tflite", "quantised.tflite", "branches.tflite"};

/// Also requires that the ranges tile the file, and that `tensors` covers the storages.
std::map<std::string, byte_count> sections_of(const model& loaded) {
  std::map<std::string, byte_count> sections;
  byte_count end = 0;
  for (const labelled_range& range : loaded.files.front().map.ranges()) {
    REQUIRE(range.offset == end);
    end += range.size;
    sections[range.label] += range.size;
  }
  REQUIRE(end == loaded.files.front().source.size());
  byte_count stored = 0;
  for (const stored_data& storage : loaded.storages) stored += storage.disk_bytes.value_or(0);
  REQUIRE(stored <= sections["tensors"]);
  return sections;
}

partition split_finely(const graph& whole) {
  split_options options;
  options.budgets = {300};
  options.allow_oversized = true;
  return splitter(whole, options).run(greedy{});
}

/// Writes each shard of each method, and reads it again.
std::vector<model> shards_of(const model& loaded) {
  const support::scratch_folder folder;
  std::vector<model> shards;
  for (const method& entry : loaded.methods) {
    for (const shard& part : split_finely(entry.graph)) {
      entry.writer->check(entry.graph, part);
      const auto path = folder / std::to_string(shards.size());
      output_file out(path);
      entry.writer->write(entry.graph, part, out);
      shards.push_back(support::load(path));
    }
  }
  return shards;
}

/// Whether the bytes are accepted. Anything but a plain refusal fails the test.
bool reads_or_refuses(const std::string& bytes) try {
  const model loaded = support::load_bytes(bytes);
  sections_of(loaded);
  shards_of(loaded);
  return true;
} catch (const input_error&) {
  return false;
}

void mutate(const std::string& sound, int rounds) {
  std::mt19937 random(7);
  int accepted = 0;
  for (int round = 0; round < rounds; ++round) {
    std::string bytes = sound;
    for (int i = 0; i <= round % 3; ++i) {
      bytes[random() % bytes.size()] = static_cast<char>(round % 2 == 0 ? random() : random() % 8);
    }
    accepted += reads_or_refuses(bytes) ? 1 : 0;
  }
  CHECK(accepted > 0);
  CHECK(accepted < rounds);
}

}  // namespace

TEST_CASE("inline and offset buffers are weights, and a shared one counts once") {
  const model loaded = support::load(support::fixture("buffers.tflite"));
  CHECK(loaded.format == "tflite");
  auto sections = sections_of(loaded);
  CHECK(sections["tensors"] == 3 * 256);
  CHECK(sections["metadata"] == std::string("2.14.0").size());
  CHECK(sections["appended_files"] == std::string("cat\ndog\n").size());
  CHECK(sections["unreferenced"] == std::string("nothing names this").size());

  std::map<std::string, std::size_t> storage_of;
  for (const value& entry : loaded.select("run").graph.values) {
    if (entry.kind == value_kind::weight) storage_of[entry.name] = entry.storage->id;
  }
  CHECK(storage_of == decltype(storage_of){{"net/first/inline", 0},
                                           {"net/second/offset", 1},
                                           {"net/third/shared", 2},
                                           {"net/fourth/shared", 2}});
}

TEST_CASE("a varying dimension takes the size that is given") {
  const model loaded = support::load(support::fixture("buffers.tflite"), {{{"dynamic", 5}}});
  const graph& whole = loaded.select().graph;
  CHECK(whole.values[whole.inputs.at(0)].name == "in0");
  CHECK(whole.values[whole.outputs.at(0)].bytes == 5U * 8 * 4);
}

TEST_CASE("a node owns the weights of the subgraphs that it calls") {
  const model loaded = support::load(support::fixture("branches.tflite"));
  const graph& whole = loaded.select().graph;
  CHECK(whole.nodes.at(1).bodies.size() == 2);
  CHECK(whole.nodes.at(2).attributes.at(0).text == "my.layer");
  CHECK(split_finely(whole)[1].weight_bytes == 2 * 256);
}

TEST_CASE("shards hold the weights that were planned, byte for byte and aligned") {
  for (const char* name : fixtures) {
    const model loaded = support::load(support::fixture(name));
    const partition parts = split_finely(loaded.select().graph);
    const std::vector<model> shards = shards_of(loaded);
    for (std::size_t i = 0; i < parts.size(); ++i) {
      CHECK(sections_of(shards[i])["tensors"] == parts[i].weight_bytes);
      CHECK(sections_of(shards[i])["unreferenced"] == 0);
      CHECK(shards[i].select().name == loaded.select().writer->signature());
      for (const stored_data& copy : shards[i].storages) {
        CHECK(copy.raw->offset() % 64 == 0);
        CHECK(std::ranges::any_of(loaded.storages, [&](const stored_data& original) {
          return original.raw->bytes() == copy.raw->bytes();
        }));
      }
    }
  }
}

TEST_CASE("bytes after the model are labelled") {
  const std::string plain = support::read_file(support::fixture("branches.tflite"));
  CHECK(sections_of(support::load_bytes(plain + std::string(1000, 'x')))["unreferenced"] >= 1000);
  const std::string zip =
      support::read_file(support::fixture("tied.pt2"));  // As `cat` would append it.
  CHECK(sections_of(support::load_bytes(plain + zip))["appended_files"] > 0);
}

TEST_CASE("modules come from the names that converters write") {
  CHECK(tflite::module_in("model/relu/Relu;model/conv1/Conv2D") == "model.conv1");
  CHECK(tflite::module_in("arith.constant7").empty());
  const std::string scopes = "my_net.Net/a.b.Block_layer_1/torch.nn.modules.conv.Conv2d_conv1;3";
  CHECK(tflite::module_in(scopes) == "layer_1.conv1");
  CHECK(tflite::short_name({.name = scopes}, 9) == "layer_1.conv1#9");
  CHECK(tflite::short_name({.name = "a/b;a/c"}, 9) == "a/b");
}

TEST_CASE("operators fall into families") {
  CHECK(tflite::family_of("TRANSPOSE_CONV") == op_family::convolution);
  CHECK(tflite::family_of("TRANSPOSE") == op_family::layout);
  CHECK(tflite::family_of("EXPAND_DIMS") == op_family::layout);
  CHECK(tflite::family_of("STABLEHLO_EXPONENTIAL") == op_family::elementwise);
  CHECK(tflite::family_of("LOG_SOFTMAX") == op_family::normalization);
  CHECK(tflite::family_of("MULTINOMIAL") == op_family::random);
}

TEST_CASE("a file that is cut off in its weights or its zip is refused") {
  const std::string sound = support::read_file(support::fixture("buffers.tflite"));
  const std::size_t zip_start = sound.find("PK\3\4");
  for (std::size_t size = 0; size < sound.size(); ++size) {
    CAPTURE(size);
    if (size < zip_start || size >= zip_start + 4)
      CHECK_FALSE(reads_or_refuses(sound.substr(0, size)));
  }
}

TEST_CASE("mutated files are split or refused") {
  for (const char* name : fixtures) mutate(support::read_file(support::fixture(name)), 400);
}

TEST_CASE("published files are tiled, and split into shards that read again") {
  const std::filesystem::path folder = FXGRAPH_SOURCE_DIR "/../shared/public/tflite";
  if (!std::filesystem::exists(folder)) {
    MESSAGE("skipped: the published files are not here");
    return;
  }
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    if (file.path().filename() == "LICENSE") continue;
    CAPTURE(file.path());
    const model loaded = support::load(file.path());
    CHECK(sections_of(loaded)["unreferenced"] == 0);
    CHECK_FALSE(shards_of(loaded).empty());
    if (file.file_size() < 10000) mutate(support::read_file(file.path()), 100);
  }
}
