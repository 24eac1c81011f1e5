#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <doctest/doctest.h>

#include <fxgraph/analysis/query.hpp>
#include <fxgraph/config/analyzer_list.hpp>
#include <fxgraph/config/builtin_analyzers.hpp>
#include <fxgraph/formats/sample_file.hpp>
#include <fxgraph/report/result_text.hpp>

#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/net.hpp"

namespace {

using fxgraph::json;

const auto known_analyzers =
    fxgraph::registry<fxgraph::model_bits, fxgraph::size_at_bits, fxgraph::file_size_analyzer>{}
        .with(fxgraph::with_key<"nodes">(fxgraph::each_node.count()));

auto for_nets(std::string_view config) {
  return fxgraph::make_analyzers<fxgraph::analyzer_list<Net>>(known_analyzers, config);
}

}  // namespace

TEST_CASE("a list from JSON is an analyzer, beside others, on a user's graph") {
  const Net net{{{{0, 1}, {2}}}, {{4, false}, {100, true}, {8, false}}};
  const auto [found, weight] =
      analyze(net, for_nets(R"([{"key": "nodes"}, {"key": "model_bits", "kwargs": {}}])"),
              fxgraph::total_weight{});
  CHECK(found == json::parse(R"([{"key": "nodes", "result": 1}, {"key": "model_bits", "result":
                                 {"model": 800, "encoder": 0, "rest": 800, "uncounted": []}}])"));
  CHECK(weight.bytes == 100);
}

TEST_CASE("a faulty configuration is told its place and what is valid there") {
  using fxgraph::input_error;
  CHECK_REFUSES(for_nets(R"([{"key": "bits"}])"), input_error,
                "[0].key: 'bits' is not one of: model_bits, size_at_bits, FileSizeAnalyzer, nodes");
  CHECK_REFUSES(for_nets(R"([{"key": "size_at_bits", "kwargs": {"bits": 1}}])"), input_error,
                "[0].kwargs: 'bits' is not an argument of size_at_bits; it takes: widths");
  CHECK_REFUSES(for_nets(R"([{"key": "nodes", "kwargs": {"a": 1}}])"), input_error, "takes none");
  CHECK_REFUSES(for_nets(R"([{"key": "nodes", "args": {}}])"), input_error, "one of: key, kwargs");
  CHECK_REFUSES(for_nets(R"([{"key": "size_at_bits", "kwargs": {"widths": [4, -1]}}])"),
                input_error, "[0].kwargs.widths[1]: -1 is out of range");
  CHECK_REFUSES(for_nets(R"([{"key": "model_bits", "kwargs": {"policy": "x"}}])"), input_error,
                "policy: 'x' is not one of: exact, sc2bench");
  CHECK_REFUSES(for_nets(R"([{"key": "FileSizeAnalyzer"}])"), input_error,
                "these do: model_bits, size_at_bits, nodes");
  CHECK_REFUSES(for_nets(R"({"key": "nodes"})"), input_error, "expected a list");
}

TEST_CASE("sample analyzers from JSON go in the wrapper") {
  fxgraph::analyzable sizes(fxgraph::make_analyzers<fxgraph::sample_analyzer_list<double>>(
      fxgraph::builtin_analyzers{},
      R"([{"key": "FileSizeAccumulator", "kwargs": {"unit": "B"}}])"));
  sizes.activate();
  sizes.analyze(99.0);
  sizes.clear();
  for (const double size : {2.0, 6.0}) sizes.analyze(size);
  CHECK(sizes.summarize()[0]["result"] ==
        json::parse(R"({"unit": "B", "count": 2, "mean": 4, "deviation": 2})"));
}

TEST_CASE("JSON values and files are samples, inside containers too") {
  const support::scratch_folder folder;
  support::write_file(folder / "a", "12345");
  CHECK(fxgraph::serialized_size(std::vector{folder / "a", folder / "a"}) == 10);
  CHECK_REFUSES(fxgraph::serialized_size(folder / "gone"), fxgraph::io_error, "gone");
  CHECK(fxgraph::serialized_size(json::parse(R"({"a": [1, 2]})")) == 11);
}

TEST_CASE("any result is shown by its shape, and its names stay text") {
  const auto result = json::parse(
      R"({"rows": [{"name": "a\u001b", "bytes": 2048}], "total": 1234, "names": ["x"], "gap": null})");
  CHECK(fxgraph::result_text(result) ==
        "total    1,234\ngap    unknown\nrows\n  name   bytes\n  a\\x1b  2 KiB\nnames\n  x\n");
}
