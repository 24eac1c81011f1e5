#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <map>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include <doctest/doctest.h>

#include <fxgraph/analysis/analyze.hpp>
#include <fxgraph/analysis/model_bits.hpp>
#include <fxgraph/analysis/weight_counts.hpp>
#include <fxgraph/formats/torch_save/format.hpp>
#include <fxgraph/report/duplicate_weights.hpp>
#include <fxgraph/report/size.hpp>

#include "support/errors.hpp"
#include "support/files.hpp"

namespace {

using namespace std::string_literals;

/// A checkpoint in the older layout, which has no checksum, around the opcodes of one pickle.
fxgraph::model load_pickle(const std::string& opcodes) {
  return support::load_bytes("\x80\x02" + std::string(fxgraph::torch_save::legacy_magic) +
                             ".M\xe9\x03.N.\x80\x02" + opcodes + ".].");
}

std::map<std::string, std::string> objects_of(const fxgraph::model& loaded) {
  std::map<std::string, std::string> types;
  for (const auto& [name, type] : loaded.objects) types[name] = type;
  return types;
}

std::string repeated(std::string_view text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

}  // namespace

TEST_CASE("a training checkpoint: totals by key, ties, a slice and objects, in both layouts") {
  for (const char* name : {"training.pth", "training-legacy.pth"}) {
    CAPTURE(name);
    const fxgraph::model loaded = support::load(support::fixture(name));
    CHECK(analyze(loaded.select().graph, fxgraph::parameters{}).by_module ==
          fxgraph::named_counts{{"", 10}, {"model", 58}, {"optimizer", 58}});
    CHECK(objects_of(loaded) ==
          std::map<std::string, std::string>{{"args", "argparse.Namespace"},
                                             {"epoch", "int"},
                                             {"optimizer.param_groups", "list"}});

    const auto report = fxgraph::measure_size({&loaded, 1});
    CHECK(report.tensor_bytes.bytes == 4 * (58 + 58 + 100));
    const auto slice = std::ranges::find(report.tensors, "slice", &fxgraph::tensor_size::name);
    CHECK(slice->bytes == 40);
    CHECK(slice->stored_bytes == 400);
    CHECK(report.tensors[0].aliases == std::vector<std::string>{"model.head.weight"});
  }
}

TEST_CASE("a published checkpoint is read") {
  const std::filesystem::path path =
      FXGRAPH_SOURCE_DIR "/../shared/public/executorch/keyword_spotting.pth";
  if (!std::filesystem::exists(path)) {
    MESSAGE("skipped: ", path, " is absent");
    return;
  }
  CHECK(analyze(support::load(path).select().graph, fxgraph::parameters{}).total == 24'341);
}

TEST_CASE("a call is listed, even if the pickle drops its result") {
  const std::string call = "cposix\nsystem\nU\x04true\x85R";
  CHECK(objects_of(load_pickle("}U\x01x" + call + "s")).at("x") == "posix.system");
  CHECK(objects_of(load_pickle(call + "0}")).at("(unnamed)") == "posix.system");
}

TEST_CASE("what Python 2 wrote is read: decimal integers, old classes and extension codes") {
  const auto found =
      objects_of(load_pickle("}(I4294967296\nI01\nU\x03old(cm\nC\nL7L\noU\x04"
                             "code\x82\x01)Ru"));
  CHECK(found == std::map<std::string, std::string>{
                     {"4294967296", "bool"}, {"old", "m.C"}, {"code", "copyreg.(extension)"}});
  CHECK_REFUSES(load_pickle("Ix\n"), fxgraph::input_error, "without digits");
  CHECK_REFUSES(load_pickle("(o"), fxgraph::input_error, "empty stack");
}

TEST_CASE("a long text that a pickle can repeat at no cost is refused") {
  CHECK_REFUSES(load_pickle("(U\x07storageNU\xff" + std::string(255, 'k') + "NK\x01tQ"),
                fxgraph::input_error, "over 200 bytes");
  const std::string long_key = "X\x00\x00\x01\x00"s + std::string(65536, 'k');
  const std::string parameter = "h\x01N\x85R";
  CHECK_REFUSES(load_pickle("ctorch._utils\n_rebuild_parameter\nq\x01}" + long_key + "(" +
                            repeated(parameter, 2000) + "ts"),
                fxgraph::input_error, "repeats");
}

TEST_CASE("a pickle that nests or repeats without bound is refused") {
  using fxgraph::input_error;
  CHECK_REFUSES(load_pickle("N" + repeated("\x85", 100'000)), input_error, "nests over 256");
  CHECK_REFUSES(load_pickle(repeated("]", 300) + repeated("a", 299)), input_error,
                "nests over 256");
  CHECK_REFUSES(load_pickle("]2a"), input_error, "nests over 256");  // A list that holds itself.
  CHECK_REFUSES(load_pickle("]" + repeated("2\x86", 60)), input_error, "repeats");
}

TEST_CASE("an instance may refer to itself") {
  CHECK(objects_of(load_pickle("cm\nC\n)Rq\x00}U\x02meh\x00sb"s)).at("(root)") == "m.C");
}

TEST_CASE("damaged checkpoints are read or refused, and nothing else") {
  std::mt19937 random(5);
  for (const char* name : {"training.pth", "training-legacy.pth", "tied.safetensors"}) {
    const std::string whole = support::read_file(support::fixture(name));
    int refused = 0;
    for (int round = 0; round < 600; ++round) {
      std::string bytes = whole;
      if (round % 4 == 0) {
        bytes.resize(random() % bytes.size());
        CHECK_THROWS_AS(support::load_bytes(bytes), fxgraph::input_error);
        continue;
      }
      for (int i = 0; i < round % 4; ++i)
        bytes[random() % bytes.size()] = static_cast<char>(random());
      try {
        const fxgraph::model loaded = support::load_bytes(bytes);
        analyze(loaded.select().graph, fxgraph::model_bits{}, fxgraph::duplicate_weights(loaded));
        fxgraph::measure_size({&loaded, 1});
      } catch (const fxgraph::input_error&) {
        ++refused;
      }
    }
    CHECK(refused > 50);
  }
}
