#include <doctest/doctest.h>

#include <filesystem>
#include <map>
#include <stdexcept>
#include <string>

#include <fxgraph/formats/pipeline/composer.hpp>
#include <fxgraph/formats/write_split.hpp>
#include <fxgraph/split/split.hpp>

#include "support/errors.hpp"
#include "support/files.hpp"

using namespace fxgraph;

namespace {

plan write_at(const model& loaded, byte_count budget, const std::filesystem::path& folder,
              const progress_listener& on_progress = {}) {
  return write_split(loaded, loaded.select(), split(loaded.select().graph, budget), folder,
                     on_progress);
}

std::map<std::string, std::string> contents_of(const std::filesystem::path& folder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    files[entry.path().filename()] = entry.is_directory() ? "" : support::read_file(entry.path());
  }
  return files;
}

}  // namespace

TEST_CASE("each shard reads back with its own weights, nodes and ports") {
  const model loaded = support::load(support::fixture("tiny_lm.pt2"));
  const support::scratch_folder out;
  const plan steps = write_at(loaded, 64_KiB, out.path());
  REQUIRE(steps.shards.size() == 3);
  for (std::size_t i = 0; i < steps.shards.size(); ++i) {
    const model part = support::load(out / steps.shards[i].model);
    const graph& g = part.select().graph;
    CHECK(analyze(g, total_weight{}).bytes == steps.shards[i].weight_bytes);
    CHECK(g.nodes.size() == steps.shards[i].nodes.size());
    REQUIRE(g.inputs.size() == steps.actions[i].inputs.size());
    CHECK(g.values[g.inputs.back()].name == steps.actions[i].inputs.back().name);
    for (const stored_data& storage : part.storages) CHECK(storage.raw->offset() % 64 == 0);
  }
}

TEST_CASE("shards of graph JSON are graph JSON") {
  const support::scratch_folder out;
  write_at(support::load(support::fixture("layer.json")), 4_KiB, out.path());
  const model part = support::load(out / "shard-0.json");
  CHECK(analyze(part.select().graph, total_weight{}).bytes == 4_KiB);
  CHECK(part.select().graph.values.back().shape == shape{1, 64});
}

TEST_CASE("an earlier result is replaced whole or not at all, and other files stay") {
  const model loaded = support::load(support::fixture("tiny_lm.pt2"));
  const support::scratch_folder out;
  support::write_file(out / "notes.txt", "mine");
  write_at(loaded, 64_KiB, out.path());
  const auto before = contents_of(out.path());
  CHECK(before.size() == 5);

  const auto give_up = [](byte_count done, byte_count total) {
    if (done == total) throw io_error("disk full");
  };
  CHECK_REFUSES(write_at(loaded, 1_MiB, out.path(), give_up), io_error, "disk full");
  CHECK(contents_of(out.path()) == before);

  write_at(loaded, 1_MiB, out.path());
  CHECK(contents_of(out.path()).size() == 3);
  CHECK(support::read_file(out / "notes.txt") == "mine");
}

TEST_CASE("a file that no earlier plan lists is never replaced, and nor is the input") {
  const model loaded = support::load(support::fixture("tiny_lm.pt2"));
  for (const char* name : {"shard-0.pt2", "plan.json"}) {
    const support::scratch_folder out;
    support::write_file(out / name, "{}");
    CHECK_REFUSES(write_at(loaded, 1_MiB, out.path()), input_error, "is in the way");
    CHECK(contents_of(out.path()) == std::map<std::string, std::string>{{name, "{}"}});
  }
  const support::scratch_folder out;
  write_at(loaded, 1_MiB, out.path());
  CHECK_REFUSES(write_at(support::load(out / "shard-0.pt2"), 64_KiB, out.path()), input_error,
                "would replace the input");
}

TEST_CASE("an earlier plan cannot have files removed from outside its folder") {
  const support::scratch_folder top;
  std::filesystem::create_directory(top / "out");
  std::filesystem::create_directory_symlink(top.path(), top / "out/up");
  support::write_file(top / "precious", "mine");
  const json files{"../precious", "up/precious", (top / "precious").string()};
  support::write_file(top / "out/plan.json", json_text({{"fxgraph_plan", 1}, {"files", files}}));
  write_at(support::load(support::fixture("layer.json")), 4_KiB, top / "out");
  CHECK(support::read_file(top / "precious") == "mine");
}

TEST_CASE("a source that is too old is refused before anything is written") {
  const support::scratch_folder top;
  CHECK_REFUSES(write_at(support::load(support::fixture("torch-2.5.pt2")), 1_MiB, top / "out"),
                input_error, "too old");
  CHECK(std::filesystem::is_empty(top.path()));
}

TEST_CASE("a composer keeps the first model of a key, and writes it once for two calls") {
  composer models;
  const auto define = [&](const char* file) {
    model loaded = support::load(support::fixture(file));
    partition parts = split(loaded.select().graph, 64_KiB, greedy{});
    models.define("lm", std::move(loaded), "", std::move(parts));
  };
  define("tiny_lm.pt2");
  CHECK_REFUSES(define("tied.pt2"), input_error, "is taken");
  const tensor_id tokens = models.external("tokens");
  models.call("lm", {tokens});
  const tensor_id logits = models.call("lm", {tokens}, "main", 1).at(0);

  const support::scratch_folder out;
  const plan steps = models.finish({{"logits", logits}});
  write_plan(models.prepare(steps), out.path());
  CHECK(steps.actions.size() == 6);
  CHECK(contents_of(out.path()).size() == 3 + 1);
  CHECK(support::read_file(out / "plan.json") == json_text(plan_json(steps)));
}
