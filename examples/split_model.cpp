// What `fxgraph split -o` does, through the library.

#include <filesystem>
#include <iostream>

#include <fxgraph/formats/load.hpp>
#include <fxgraph/formats/write_split.hpp>
#include <fxgraph/report/split_text.hpp>

int main(int, char** argv) {
  using namespace fxgraph::literals;
  const std::filesystem::path folder = std::filesystem::path(argv[0]).parent_path() / "shards";

  // [split]
  const fxgraph::model model = fxgraph::load_model("tests/fixtures/tiny_lm.pt2");
  const fxgraph::method& method = model.select();
  const fxgraph::partition parts = fxgraph::split(method.graph, 64_KiB);
  const fxgraph::plan plan = fxgraph::write_split(model, method, parts, folder);
  // [/split]

  const auto simple = fxgraph::split(method.graph, 64_KiB, fxgraph::greedy{});
  std::cout << fxgraph::split_text(method.graph, parts, plan, simple);
}
