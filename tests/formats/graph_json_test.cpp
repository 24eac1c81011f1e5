#include <doctest/doctest.h>

#include <string>

#include <fxgraph/formats/graph_json/reader.hpp>

#include "support/errors.hpp"
#include "support/files.hpp"

using namespace fxgraph;

namespace {

std::string graph_text(const std::string& values, const std::string& nodes = "") {
  return R"({"fxgraph": 1, "values": [)" + values + R"(], "nodes": [)" + nodes +
         R"(], "outputs": []})";
}

}  // namespace

TEST_CASE("graph JSON gives sizes from bytes, from text, from a shape, or not at all") {
  const graph g = read_graph_json(graph_text(R"(
      {"name": "a", "bytes": 64.0}, {"name": "b", "bytes": "4 KiB"},
      {"name": "c", "dtype": "int4", "shape": [7]}, {"name": "d", "bytes": null},
      {"name": "e", "dtype": "float32", "shape": ["batch", 3]})"));
  CHECK(g.values[0].bytes == 64U);
  CHECK(g.values[1].bytes == 4096U);
  CHECK(g.values[2].bytes == 4U);
  CHECK_FALSE(g.values[3].bytes.has_value());
  CHECK_FALSE(g.values[4].bytes.has_value());
}

TEST_CASE("graph JSON takes sizes for its symbols, and an empty label ties nothing") {
  const graph g = read_graph_json(graph_text(R"(
      {"name": "a", "dtype": "int8", "shape": ["n", "64"], "kind": "weight", "storage": ""},
      {"name": "b", "bytes": 1, "kind": "weight", "storage": ""})"),
                                  {{{"n", 4}}});
  CHECK(g.values[0].bytes == 256U);
  CHECK_FALSE(g.values[1].storage.has_value());
}

TEST_CASE("graph JSON as people save it reads like the clean file") {
  const model loaded = support::load_bytes(
      "\xEF\xBB\xBF\r\n// my model\r\n{\"FXGraph\": 1, \"title\": \"mine\",\r\n\r\n"
      R"("Values": [{"Name": "W", "Bytes": 8, "Kind": "Weight", "DType": "Float32"}],)"
      R"("Nodes": [], "Outputs": ["W"]})");
  const value& weight = loaded.select().graph.values.at(0);
  CHECK(weight.name == "W");
  CHECK(weight.kind == value_kind::weight);
  CHECK(weight.dtype == dtype::float32);
  CHECK(loaded.storages.at(0).disk_bytes == 8U);
}

TEST_CASE("a fault in graph JSON names the file, the place and the cause") {
  const std::string x = R"({"name": "x", "bytes": 1})";
  const std::vector<std::pair<std::string, const char*>> cases{
      {graph_text(x + ", " + x), "memory: values[1]: two values are called 'x'"},
      {graph_text(R"({"name": "x", "bytes": -1})"),
       "values[0].bytes: expected a number that is not"},
      {graph_text(R"({"name": "x", "bytes": 1.5})"), "expected a whole number, found 1.5"},
      {graph_text(R"({"name": "x", "bytes": 1, "Bytes": 2})"), "'bytes' is given twice"},
      {graph_text(R"({"name": "x", "kind": "wieght"})"), R"(expected "input" or "weight")"},
      {graph_text(R"({"name": "x", "dtype": "flaot32"})"), "'flaot32' is not a dtype"},
      {graph_text(x, R"({"name": "n", "inputs": ["X"], "outputs": []})"),
       "nodes[0].inputs[0]: no value is called 'X'; did you mean 'x'?"},
      {graph_text(x, R"({"name": "n", "inputs": ["x"], "outputs": []})"), "no node writes it"},
      {graph_text(x, R"({"name": "n", "inputs": ["x"], "outputs": ["x"]})"),
       "cycle through node 'n'"},
      {R"({"fxgraph": 2})", "only version 1"},
      {R"({"model_type": "gpt2"})", "not a graph"},
      {"{\"fxgraph\": 1,\n\"values\": [", "line 2"},
      {"{\"a\": " + std::string(100000, '['), "nests over 256 levels"},
  };
  for (const auto& [text, cause] : cases) {
    const std::string& bytes = text;
    CHECK_REFUSES(support::load_bytes(bytes), input_error, cause);
  }
}

TEST_CASE("a file that is not a model is named for what it is") {
  CHECK_REFUSES(support::load_bytes(""), input_error, "memory: the file is empty");
  CHECK_REFUSES(support::load_bytes("\n<!DOCTYPE html><title>404"), input_error, "HTML page");
  CHECK_REFUSES(
      support::load_bytes("version https://git-lfs.github.com/spec/v1\noid x\nsize 1234\n"),
      input_error, "Git LFS pointer of 59 bytes, not the model of 1234 bytes");
  CHECK_REFUSES(support::load_bytes("\xFF\xFE{"), input_error, "UTF-16");
  CHECK_REFUSES(support::load_bytes("hello"), input_error, "not a model in a known format");
  CHECK_REFUSES(support::load(support::fixture("absent.pt2")), io_error, "No such file");
  CHECK_REFUSES(support::load(support::fixture("")), input_error, "folder");
}

TEST_CASE("an object's source is kept to the letter") {
  const json_document document(R"( [1, {"a": [1.50, {}] , "b":"}"}, "é"] )");
  auto item = ++document.root().items().begin();
  CHECK((*item).source() == R"({"a": [1.50, {}] , "b":"}"})");
  CHECK((*item)["a"].text() == "[1.50, {}]");
  CHECK((*item)["b"].path() == "[1].b");
  CHECK((*++item).string() == "é");
}
