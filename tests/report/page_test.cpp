#include <doctest/doctest.h>

#include <algorithm>
#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include <fxgraph/report/page.hpp>
#include <fxgraph/report/page_split.hpp>

#include "support/files.hpp"

using namespace fxgraph;

namespace {

model_version version_of(const model& loaded) {
  return {measure_size({&loaded, 1}), count_operators(loaded)};
}

}  // namespace

TEST_CASE("the page lists tensors in columns of one length, and names no folder") {
  const model loaded = support::load(support::fixture("tied.pt2"));
  const model_version measured = version_of(loaded);
  const json page = page_json(loaded, measured, reading_operators(loaded, measured.sizes));
  CHECK(page["file"] == "tied.pt2");
  const json& columns = page["tensor_data"];
  for (const json& cells : columns) CHECK(cells.size() == 7);
  CHECK(columns["name"][0] == "embedding.weight");
  CHECK(columns["aliases"][0] == json::array({"head.weight"}));
  CHECK(columns["stored_bytes"][0] == 100 * 16 * 4);
  CHECK(columns["op"][0] == "aten.embedding.default");

  const model earlier = support::load(support::fixture("tiny_lm.pt2"));
  const json changes = page_diff_json(earlier, compare_sizes(version_of(earlier), measured));
  CHECK(changes["file"] == "tiny_lm.pt2");
  CHECK(changes["new_size"] == std::filesystem::file_size(support::fixture("tied.pt2")));
}

TEST_CASE("a delegate's weights are charged to the operators inside it") {
  const model loaded = support::load(support::fixture("executorch/xnnpack.pte"));
  const size_report sizes = measure_size({&loaded, 1});
  const std::vector<std::string> readers = reading_operators(loaded, sizes);
  std::set<std::string> inside;
  for (const node& call : loaded.select().graph.nodes) {
    for (const graph& body : call.bodies) {
      for (const node& inner : body.nodes) inside.insert(inner.op);
    }
  }
  REQUIRE(readers.size() == sizes.tensors.size());
  REQUIRE_FALSE(sizes.tensors.at(0).delegate.empty());
  for (std::size_t i = 0; i < readers.size(); ++i) {
    if (!sizes.tensors[i].delegate.empty()) CHECK(inside.contains(readers[i]));
  }
}

TEST_CASE("the page shows a tied weight in each shard that holds it, under that shard's module") {
  const model loaded = support::load(support::fixture("tied.pt2"));
  const method& source = loaded.select();
  const partition parts = split(source.graph, {.cut_after = {"middle"}}, greedy{});
  const json fields = page_split_json(source, measure_size({&loaded, 1}), parts);
  CHECK(fields["greedy"].is_null());
  CHECK(fields["plan"]["duplicated_bytes"] == 100 * 16 * 4);

  const json& shards = fields["plan"]["shards"];
  REQUIRE(shards.size() == 2);
  CHECK(shards[0]["tied_modules"].dump() == R"([[0,"embedding"]])");
  CHECK(shards[1]["tied_modules"].dump() == R"([[0,"head"]])");
  CHECK(shards[0]["receives"].empty());
  CHECK(shards[1]["receives"].dump() ==
        R"([{"name":"linear","dtype":"float32","shape":[2,5,16],"bytes":640,"from":0}])");
}

TEST_CASE("no name can end the page's script") {
  const json document{{"name", "</script><!--\u2028"}};
  const std::string text = script_text(document);
  CHECK(std::ranges::none_of(text, [](char c) { return c == '<' || (c & 0x80) != 0; }));
  CHECK(json::parse(text) == document);
}
