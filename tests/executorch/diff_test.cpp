#include <cstdint>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include <fxgraph/formats/io/replace_file.hpp>
#include <fxgraph/report/diff_text.hpp>

#include "programs.hpp"
#include "support/errors.hpp"

using namespace fxgraph;

namespace {

model_version version_at(const std::filesystem::path& path) {
  const std::vector models{support::load(path)};
  return {measure_size(models), count_operators(models[0])};
}

/// Layers of 16 x 16 called by their place, each filled with one letter. Capitals are float32.
model_version layers_of(std::string_view letters) {
  model_version made;
  for (const char letter : letters) {
    const bool is_wide = letter < 'a';
    const byte_count bytes = is_wide ? 1024 : 256;
    const std::string module = std::to_string(made.sizes.tensors.size());
    made.sizes.tensors.push_back({.name = module + ".weight",
                                  .module = module,
                                  .dtype = is_wide ? dtype::float32 : dtype::int8,
                                  .shape = shape{16, 16},
                                  .stored_bytes = bytes,
                                  .raw = byte_source::own("", std::string(bytes, letter))});
    made.sizes.model_size += bytes;
  }
  made.sizes.sections = {{"tensors", made.sizes.model_size}};
  return made;
}

}  // namespace

TEST_CASE("a diff leads with the new layer and the wide weight, and omits what only moved") {
  const diff_report report = compare_sizes(layers_of("abcd"), layers_of("nabCd"));
  REQUIRE(report.tensors.size() == 2);
  CHECK(report.tensors[0].name == "3.weight");
  CHECK(report.tensors[0].bytes == 768);
  CHECK(report.tensors[1].name == "0.weight");
  CHECK(report.tensors[1].bytes == 256);
  CHECK(compare_sizes(layers_of("abc"), layers_of("xyz")).tensors.empty());
}

TEST_CASE("each list of a diff sums to the change in length, whatever the formats") {
  std::vector paths{support::fixture("tied.pt2"), support::fixture("layer.json")};
  for (const auto& entry : std::filesystem::directory_iterator(programs::path("")))
    paths.push_back(entry);
  std::vector<model_version> versions;
  versions.reserve(paths.size());
  for (const auto& path : paths) versions.push_back(version_at(path));
  for (std::size_t i = 0; i < paths.size(); ++i) {
    for (std::size_t j = 0; j < paths.size(); ++j) {
      const diff_report report = compare_sizes(versions[i], versions[j]);
      for (const auto* rows : {&report.tensors, &report.modules, &report.operators}) {
        auto size = static_cast<std::int64_t>(std::filesystem::file_size(paths[i]));
        for (const size_change& row : *rows) size += row.bytes;
        CHECK(std::cmp_equal(size, std::filesystem::file_size(paths[j])));
        CHECK((i != j || rows->empty()));
      }
    }
  }
}

TEST_CASE("names stay text in Markdown and CSV") {
  const table cells{{{"Name"}, {"Change", align::right}}, {{"=a|*b*,\"<c>\n", "-1"}, {"_x_y @z"}}};
  CHECK(
      table_markdown(cells) ==
      "| Name | Change |\n|---|--:|\n| =a\\|\\*b\\*,\"\\<c\\>\\\\x0a | -1 |\n| \\_x_y \\@z |  |\n");
  CHECK(table_csv(cells) == "Name,Change\n\"'=a|*b*,\"\"<c>\\x0a\",-1\n_x_y @z,\n");
}

TEST_CASE("a file is replaced whole, through its link, and never if it is an input") {
  const support::scratch_folder folder;
  const std::vector<std::string> sources{folder / "list"};
  replace_file(folder / "list", "old");
  std::filesystem::create_symlink("list", folder / "link");
  CHECK_REFUSES(replace_file(folder / "link", "new", sources), input_error,
                "would replace the input");
  replace_file(folder / "link", "new");
  CHECK(support::read_file(folder / "list") == "new");
  std::filesystem::create_directory(folder / "taken");
  CHECK_REFUSES(replace_file(folder / "taken", "new"), io_error, "was not written");
  CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 3);
}
