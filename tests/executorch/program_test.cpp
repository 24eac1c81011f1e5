#include <cstdint>
#include <filesystem>
#include <random>
#include <set>
#include <string>
#include <vector>

#include <flatbuffers/flatbuffer_builder.h>

#include <fxgraph/analysis/analyze.hpp>
#include <fxgraph/analysis/operation_counts.hpp>
#include <fxgraph/formats/executorch/kernel_keys.hpp>
#include <fxgraph/formats/executorch/pte.hpp>
#include <fxgraph/report/size_json.hpp>
#include <fxgraph/report/size_names.hpp>
#include <fxgraph/report/size_text.hpp>
#include <fxgraph/split/greedy.hpp>
#include <fxgraph/split/split.hpp>

#include "programs.hpp"
#include "support/errors.hpp"

using namespace fxgraph;
using strings = std::vector<std::string>;

namespace {

void check_accounts(const std::filesystem::path& path) {
  CAPTURE(path);
  const std::vector models{support::load(path)};
  const size_report report = measure_size(models);
  byte_count sum = 0;
  for (const auto& [label, bytes] : report.sections) sum += bytes;
  CHECK(sum == std::filesystem::file_size(path));
  CHECK(programs::section(report, "tensors") == report.tensor_bytes.bytes);
  CHECK(programs::section(report, "delegates") == report.delegate_bytes);
  CHECK(programs::section(report, "unreferenced") == 0);
  for (const method& entry : models[0].methods)
    CHECK(split(entry.graph, 1_GiB, greedy{}).size() <= 1);
}

/// Whether the bytes are read. If not, the reason must be an `input_error`.
bool is_accepted(const std::string& bytes) {
  try {
    const std::vector models{support::load_bytes(bytes)};
    const size_report report = measure_size(models);
    CHECK(report.model_size == bytes.size());
    CHECK(!size_text(report).empty());
    return true;
  } catch (const input_error&) {
    return false;
  }
}

bool has_keys(const std::string& bytes) {
  try {
    executorch::read_kernel_keys(byte_source::own("memory", bytes));
    return true;
  } catch (const input_error&) {
    return false;
  }
}

/// A data file in the layout of ExecuTorch 0.6, with float32 [2] "a" at 0 and [3] "b" at 16.
std::string old_data_file() {
  flatbuffers::FlatBufferBuilder out;
  const auto slot = [](int index) { return static_cast<flatbuffers::voffset_t>(4 + 2 * index); };
  using table = flatbuffers::Offset<flatbuffers::Table>;
  const auto tensor = [&](const char* name, int count, std::uint64_t offset) {
    const auto key = out.CreateString(name);
    const auto sizes = out.CreateVector(std::vector{count});
    const auto start = out.StartTable();
    out.AddOffset(slot(0), key);
    out.AddElement<std::int8_t>(slot(1), 6, 0);
    out.AddOffset(slot(2), sizes);
    out.AddElement<std::uint64_t>(slot(5), offset, 0);
    return table(out.EndTable(start));
  };
  const auto tensors = out.CreateVector(std::vector{tensor("a", 2, 0), tensor("b", 3, 16)});
  const auto segment = out.StartTable();
  out.AddElement<std::uint64_t>(slot(1), 28, 0);
  const auto segments = out.CreateVector(std::vector{table(out.EndTable(segment))});
  const auto root = out.StartTable();
  out.AddElement<std::uint32_t>(slot(1), 16, 0);
  out.AddOffset(slot(2), tensors);
  out.AddOffset(slot(3), segments);
  out.Finish(table(out.EndTable(root)), "FT01");

  const std::string tables(reinterpret_cast<const char*>(out.GetBufferPointer()), out.GetSize());
  std::string file;
  append_fields<std::uint32_t>(file, binary_reader(tables, "").read<std::uint32_t>() + 48);
  file += "FT01FH01";
  append_fields<std::uint32_t>(file, 40);
  append_fields<std::uint64_t>(file, 48, tables.size(), 512, 28, 0);
  file += tables.substr(8);
  file.resize(512 + 28);
  return file;
}

struct length_deserializer {
  static constexpr std::string_view key = "XnnpackBackend";
  static delegate_contents read(const byte_source& blob) {
    return {.details = {{"length", static_cast<std::int64_t>(blob.size())}}};
  }
};

}  // namespace

TEST_CASE("the sections of every ExecuTorch file tile it, and its methods can be planned") {
  for (const auto& entry : std::filesystem::directory_iterator(programs::path("")))
    check_accounts(entry.path());
}

TEST_CASE("the files of ExecuTorch's own tests are read") {
  const auto folder = programs::public_folder();
  if (folder.empty()) return;
  for (const char* name :
       {"add.pte", "bundled_program.bpte", "etrecord_2023.bin", "keyword_spotting.pte",
        "legacy_constant_buffer.pte", "stories260k_qnn.pte"}) {
    check_accounts(folder / name);
  }
  const std::vector legacy{support::load(folder / "legacy_constant_buffer.pte")};
  CHECK(measure_size(legacy).tensor_bytes.bytes == 32);
}

TEST_CASE("XNNPACK's weights are tensors of their delegate") {
  const size_report report = programs::measure({"xnnpack.pte"});
  CHECK(report.tensor_bytes == byte_total{programs::weight_bytes});
  REQUIRE(report.delegates.size() == 2);
  CHECK(report.delegates[0].weight_bytes.bytes == programs::encoder_bytes);
  CHECK(report.tensors[0].delegate == report.delegates[0].name);
  CHECK(report.tensors[0].shape == shape{16, 8});
  CHECK(report.methods.at(0).backends == std::set<std::string>{"XnnpackBackend"});

  const size_report quantised = programs::measure({"quantised.pte"});
  CHECK(quantised.tensors[0].dtype == dtype::int8);
  CHECK(quantised.tensor_bytes.bytes ==
        8 * 16 + 16 * 4 + (16 + 4) * 3 * 4);  // A bias and two scales.
}

TEST_CASE("an XNNPACK delegate's body can be analysed like any graph") {
  const model loaded = programs::load("quantised.pte");
  const node& call = loaded.select().graph.nodes.at(0);
  REQUIRE(call.bodies.size() == 1);
  CHECK(call.bodies[0].inputs.size() == call.inputs.size());
  CHECK(std::get<0>(analyze(call.bodies[0], multiply_accumulates{}, total_weight{})).total ==
        2 * 8 * 16);
}

TEST_CASE("a backend is opaque without a deserializer, and a user's own adds to its row") {
  const pte_format format{delegate_readers(registry<length_deserializer>{})};
  const std::vector models{format.read(byte_source::open(programs::path("xnnpack.pte")), {})};
  const json report = size_json(measure_size(models));
  CHECK(report["delegate_blob_data"][0]["length"] == report["delegate_blob_data"][0]["num_bytes"]);
  CHECK(report["overview"]["total_tensor_data_size"] == programs::weight_bytes);
  CHECK(report["tensor_data"].size() == 4);

  const graph& calls = models[0].select().graph;
  REQUIRE(calls.nodes.size() == 3);
  CHECK(calls.nodes[0].inputs == calls.inputs);
  CHECK(calls.nodes[1].inputs == calls.nodes[0].outputs);
  CHECK(calls.nodes[2].outputs == calls.outputs);
}

TEST_CASE("a weight that methods share is counted once and shown under both") {
  for (const size_report& report :
       {programs::measure({"methods.pte"}), programs::measure({"external.pte", "external.ptd"}),
        programs::measure({"external.ptd", "external.pte"})}) {
    CHECK(report.tensor_bytes == byte_total{programs::weight_bytes});
    REQUIRE(report.tensors.size() == 4);
    CHECK(report.tensors[0].methods == strings{"encode", "forward"});
    CHECK(report.tensors[1].methods == strings{"forward"});
    CHECK(report.methods.at(0).weight_bytes.bytes == programs::encoder_bytes);
    CHECK(report.missing_keys.empty());
  }
  CHECK(programs::measure({"xnnpack_external.pte", "xnnpack_external.ptd"}).tensors.size() == 4);
}

TEST_CASE("without its data file, a program's keys are listed and its total is partial") {
  const size_report report = programs::measure({"external.pte"});
  CHECK(report.tensor_bytes == byte_total{0, 4});
  CHECK(report.missing_keys ==
        strings{"encoder.0.weight", "encoder.0.bias", "head.weight", "head.bias"});
  CHECK(size_text(report).contains("partial"));
  CHECK(programs::measure({"external.pte", "xnnpack_external.ptd"}).missing_keys.size() == 4);
}

TEST_CASE("a data file of ExecuTorch 0.6 is read") {
  const std::vector models{support::load_bytes(old_data_file())};
  const size_report report = measure_size(models);
  CHECK(report.tensors.at(0).name == "b");
  CHECK(programs::section(report, "tensors") == 20);
}

TEST_CASE("planned memory is apart from the size on disk, and a buffer stays with its users") {
  const size_report report = programs::measure({"mutable.pte"});
  CHECK(report.tensor_bytes.bytes == 256);
  CHECK(report.methods.at(0).planned_bytes == 4 * 256);  // The buffer, the input and two slots.

  const model loaded = programs::load("mutable.pte");
  const auto& nodes = loaded.select().graph.nodes;
  REQUIRE(nodes.at(5).op == "aten::copy_");
  CHECK(nodes[5].group.has_value());
  CHECK(nodes[5].group == nodes[4].group);
}

TEST_CASE("jumps become branches and loops") {
  const model loaded = programs::load("control_flow.pte");
  const graph& top = loaded.select().graph;
  const node& cond = top.nodes.at(2);
  REQUIRE(cond.bodies.size() == 2);
  CHECK(programs::ops_of(cond.bodies[0]) == strings{"aten::sin.out", "aten::mul.out", "move"});
  CHECK(programs::ops_of(cond.bodies[1]) == strings{"aten::cos.out", "move"});
  CHECK(std::ranges::count(cond.inputs, value_kind::weight,
                           [&](value_id id) { return top.values[id].kind; }) == 1);

  const node& loop = top.nodes.at(4);
  CHECK(loop.op == "loop");
  CHECK(programs::ops_of(loop.bodies.at(0)).at(1) == "aten::tanh.out");
  CHECK(std::ranges::count(loop.inputs, cond.outputs.at(0)) == 1);
  CHECK(top.nodes.back().inputs.at(0) == loop.outputs.at(0));
}

TEST_CASE("an ETRecord gives its graphs, and the delegates of a lowered one") {
  const json plain = method_sizes_json(programs::load("default.etrecord"));
  REQUIRE(plain.size() == 1);
  CHECK(plain[0]["overview"]["total_tensor_data_size"] == programs::weight_bytes);
  CHECK(plain[0]["tensor_data"][0]["name"] == "encoder.0.weight");

  const json lowered = method_sizes_json(programs::load("lowered.etrecord"));
  REQUIRE(lowered.size() == 1);
  CHECK(lowered[0]["overview"]["total_tensor_data_size"] == programs::weight_bytes);
  CHECK(lowered[0]["overview"]["total_delegate_blob_data_size"] ==
        programs::measure({"xnnpack.pte"}).delegate_bytes);
}

TEST_CASE("names are recovered only for equal elements") {
  const size_report source = programs::measure({"lowered.etrecord"});
  for (size_report report : {programs::measure({"portable.pte"}),
                             programs::measure({"xnnpack_external.pte", "xnnpack_external.ptd"})}) {
    CHECK(recover_names(report, source) == 4);
    CHECK(report.tensors[0].name == "encoder.0.weight");
    CHECK(report.tensors[1].module == "head");
  }
  size_report quantised = programs::measure({"quantised.pte"});
  CHECK(recover_names(quantised, source) == 0);

  size_report twins = programs::measure({"default.etrecord"});
  twins.tensors.push_back(twins.tensors[0]);
  twins.tensors.back().name = "other";
  size_report report = programs::measure({"portable.pte"});
  CHECK(recover_names(report, twins) == 3);
  CHECK(report.tensors[0].is_anonymous);
}

TEST_CASE("a part that is labelled over and over is refused") {
  const auto file = byte_source::own("", std::string(1000, ' '));
  executorch::byte_ledger ledger;
  for (std::uint64_t at = 0; at < 1000; at += 2) ledger.claim("tensors", file.slice(at, 1, ""));
  CHECK(ledger.fill("padding", file) == 500);
  const auto fill_again = [&] {
    for (int i = 0; i < 100; ++i) ledger.fill("padding", file);
  };
  CHECK_REFUSES(fill_again(), input_error, "overlap");
}

TEST_CASE("a delegate that is called over and over unfolds only so far") {
  const model loaded = programs::load("xnnpack.pte");
  flat::buffer tables(executorch::open_program(loaded.files[0].source).tables);
  const executorch::execution_plan plan(executorch::plans_of(tables.root()).at(0));
  const executorch::known_delegate known{.copy_cost = 10};
  const executorch::plan_links links{.delegates = {&known, &known}};
  std::size_t room = 30;
  const auto read = [&] { executorch::method_reader(plan, links, loaded.delegates, room).read(); };
  read();
  CHECK_REFUSES(read(), input_error, "unfold");  // The second method finds the room used up.
}

TEST_CASE("a cut-off ExecuTorch file is refused, and a damaged one never crashes") {
  std::mt19937 random(1);
  for (const auto& entry : std::filesystem::directory_iterator(programs::path(""))) {
    CAPTURE(entry.path());
    const std::string whole = support::read_file(entry.path());
    // Up to three bytes at the end of a bare flatbuffer are padding.
    for (std::size_t cut = 4; cut <= whole.size(); cut += 1 + cut / 8) {
      CAPTURE(cut);
      const std::string part = whole.substr(0, whole.size() - cut);
      CHECK(!is_accepted(part));
      CHECK(!has_keys(part));
    }
    for (int round = 0; round < (whole.size() < 8_KiB ? 200 : 20); ++round) {
      std::string damaged = whole;
      damaged[random() % whole.size()] =
          static_cast<char>(random() % 2 == 0 ? random() : random() % 16);
      is_accepted(damaged);
      has_keys(damaged);
    }
  }
  CHECK_REFUSES(
      support::load_bytes(support::read_file(programs::path("xnnpack.pte")).substr(0, 4000)),
      input_error, "the data ends at byte 4000");
}
