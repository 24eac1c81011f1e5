#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <doctest/doctest.h>

#include <fxgraph/analysis/analyze.hpp>
#include <fxgraph/analysis/weight_counts.hpp>
#include <fxgraph/formats/safetensors/split.hpp>
#include <fxgraph/report/duplicate_weights.hpp>

#include "support/errors.hpp"
#include "support/files.hpp"

namespace {

using fxgraph::input_error;
namespace safetensors = fxgraph::safetensors;

std::string file_with(const std::string& header, const std::string& data) {
  std::string bytes;
  fxgraph::append_fields<std::uint64_t>(bytes, header.size());
  return bytes + header + data;
}

struct byte_tensor {
  std::string name;
  std::vector<int> shape;
  std::string bytes;
};

std::string file_of(const std::vector<byte_tensor>& tensors) {
  fxgraph::json header = fxgraph::json::object();
  std::string data;
  for (const auto& [name, shape, bytes] : tensors) {
    header[name] = {{"dtype", "U8"},
                    {"shape", shape},
                    {"data_offsets", {data.size(), data.size() + bytes.size()}}};
    data += bytes;
  }
  return file_with(header.dump(), data);
}

std::map<std::string, std::string> tensors_of(const fxgraph::model& loaded) {
  std::map<std::string, std::string> bytes;
  for (const fxgraph::value& weight : loaded.select().graph.values) {
    bytes[weight.name] = loaded.storages[weight.storage->id].raw->bytes();
  }
  return bytes;
}

void resplit(const fxgraph::model& loaded, fxgraph::byte_count budget,
             const std::filesystem::path& folder) {
  const auto parts = safetensors::pack(loaded.select(), {.budgets = {budget}});
  safetensors::write_parts(loaded, loaded.select(), parts, folder);
}

}  // namespace

TEST_CASE("a name that save_model dropped is a second name of the tensor") {
  const fxgraph::model loaded = support::load(support::fixture("tied.safetensors"));
  CHECK(analyze(loaded.select().graph, fxgraph::parameters{}).total == 58);
  CHECK(tensors_of(loaded).at("head.weight") == tensors_of(loaded).at("embed.weight"));
}

TEST_CASE("a faulty safetensors file is refused with its cause") {
  const auto load = [](const std::string& tensors, const std::string& data) {
    return support::load_bytes(file_with("{" + tensors + "}", data));
  };
  const std::string a = R"("a":{"dtype":"U8","shape":[2],"data_offsets":[0,2]})";
  CHECK_REFUSES(load(a, "x"), input_error, "should have 63 bytes, and has 62");
  CHECK_REFUSES(load(a + "," + a, "xy"), input_error, "two tensors are called 'a'");
  CHECK_REFUSES(load(a + R"(,"b":{"dtype":"U8","shape":[1],"data_offsets":[1,2]})", "xy"),
                input_error, "overlap");
  CHECK_REFUSES(load(R"("a":{"dtype":"F32","shape":[2],"data_offsets":[0,2]})", "xy"), input_error,
                "need 8 bytes");
  CHECK_REFUSES(support::load_bytes(file_of({{"a", std::vector(65, 1), "x"}})), input_error,
                "over 64 dimensions");
  CHECK(load(R"("a":{"dtype":"F4","shape":[4],"data_offsets":[0,2]})", "xy").storages.size() == 1);
}

TEST_CASE("an index must stay in its folder, and agree with its parts") {
  const support::scratch_folder folder;
  support::write_file(folder / "part", file_of({{"a", {1}, "x"}}));
  const auto load = [&](const std::string& entries) {
    support::write_file(folder / "index", R"({"weight_map":{)" + entries + "}}");
    return support::load(folder / "index");
  };
  CHECK(load(R"("a":"part")").files.size() == 2);
  CHECK_REFUSES(load(R"("a":"../part")"), input_error, "not inside the index's folder");
  CHECK_REFUSES(load(R"("b":"part")"), input_error, "weight_map.b: part does not hold");
  CHECK_REFUSES(load(R"("a":"index")"), input_error, "not a safetensors file");
  CHECK_REFUSES(load(R"("a":"./part","b":"part")"), input_error, "in two ways");
  CHECK_REFUSES(load(R"("a":"gone")"), fxgraph::io_error, "gone");
}

TEST_CASE("parts are filled in file order, and replace an earlier result") {
  const auto loaded = support::load_bytes(file_of({{"z", {3}, "abc"},
                                                   {"empty", {0}, ""},
                                                   {"y", {2}, "de"},
                                                   {"x", {4}, "fghi"},
                                                   {"w", {}, "j"}}));
  const auto parts = safetensors::pack(loaded.select(), {.budgets = {5}});
  REQUIRE(parts.size() == 2);
  CHECK(parts[0].weights == std::vector<fxgraph::value_id>{0, 1, 2});
  CHECK_REFUSES(safetensors::pack(loaded.select(), {.budgets = {3}}), fxgraph::budget_error, "'x'");

  const support::scratch_folder folder;
  for (const auto& [budget, count] : {std::pair(4U, 4), std::pair(5U, 2)}) {
    resplit(loaded, budget, folder.path());
    CHECK(tensors_of(support::load(folder / safetensors::index_name)) == tensors_of(loaded));
    CHECK(std::ranges::distance(std::filesystem::directory_iterator(folder.path())) == count + 1);
  }
  support::write_file(folder / safetensors::index_name, R"({"weight_map":{}})");
  CHECK_REFUSES(resplit(loaded, 5, folder.path()), input_error, "is in the way");
}

TEST_CASE("copies and transposes are found by content, in bodies too") {
  fxgraph::model loaded = support::load_bytes(file_of({{"table", {2, 3}, "abcdef"},
                                                       {"transposed", {3, 2}, "adbecf"},
                                                       {"shuffled", {3, 2}, "adbefc"},
                                                       {"square", {2, 2}, "abcd"},
                                                       {"flipped", {2, 2}, "acbd"},
                                                       {"copy", {6}, "abcdef"}}));
  fxgraph::graph& source = loaded.methods[0].graph;
  source.nodes.emplace_back().bodies.emplace_back().values = {source.values[0], source.values[5]};
  source.values.pop_back();
  loaded.storages[2].raw.reset();
  CHECK(analyze(source, fxgraph::duplicate_weights(loaded)).unread ==
        std::vector<std::string>{"shuffled"});

  loaded.storages[2].raw = fxgraph::byte_source::own("", "adbefc");
  const auto found = analyze(source, fxgraph::duplicate_weights(loaded));
  CHECK(found.copy_bytes == 6);
  CHECK(found.transposed_bytes == 10);
  REQUIRE(found.duplicates.size() == 3);
  CHECK(found.duplicates[0].name == "copy");
  CHECK(found.duplicates[0].of == "table");
}
