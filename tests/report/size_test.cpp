#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <vector>

#include <fxgraph/report/size_json.hpp>
#include <fxgraph/report/size_text.hpp>

#include "support/files.hpp"

using namespace fxgraph;

TEST_CASE("tied weights are one tensor, and a slice costs its whole storage") {
  const std::vector models{support::load(support::fixture("tied.pt2"))};
  const size_report report = measure_size(models);
  CHECK(report.tensors.at(0).name == "embedding.weight");
  CHECK(report.tensors.at(0).aliases == std::vector<std::string>{"head.weight"});
  const auto window = std::ranges::find(report.tensors, "window", &tensor_size::name);
  REQUIRE(window != report.tensors.end());
  CHECK(window->bytes == 64U);
  CHECK(window->stored_bytes == 1000U);

  const json fields = size_json(report);
  byte_count sections = 0;
  byte_count stored = 0;
  for (const json& bytes : fields["sections"]) sections += bytes.get<byte_count>();
  for (const json& row : fields["tensor_data"]) stored += row["stored_bytes"].get<byte_count>();
  CHECK(sections == std::filesystem::file_size(support::fixture("tied.pt2")));
  CHECK(stored == fields["sections"]["tensors"]);
  CHECK(stored == fields["overview"]["total_tensor_data_size"]);
}

TEST_CASE("groups stack, fold to a depth, and sum to the total") {
  const std::vector models{support::load(support::fixture("tiny_lm.pt2"))};
  const size_report report = measure_size(models);
  const auto groups = group_tensors(report, std::array{grouping::module, grouping::dtype}, 1);
  CHECK(groups.at(0).name == "blocks");
  CHECK(groups.at(0).groups.at(0).name == "float32");
  byte_total total;
  for (const size_group& group : groups) total += group.stored_bytes;
  CHECK(total == report.tensor_bytes);
}

TEST_CASE("a weight of unknown size makes the total partial") {
  const std::vector models{support::load_bytes(
      R"({"fxgraph": 1, "nodes": [], "outputs": [], "values": [{"name": "a", "kind": "weight"},
          {"name": "b\u001b[2J", "kind": "weight", "bytes": 8}]})")};
  const size_report report = measure_size(models);
  CHECK(size_json(report)["overview"]["partial"] == true);
  const std::string text = size_text(report);
  CHECK(text.contains("8 B + ?"));
  CHECK(text.contains("b\\x1b[2J"));
}
