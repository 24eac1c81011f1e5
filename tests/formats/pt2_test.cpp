#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <string>

#include <fxgraph/formats/pt2/formula.hpp>
#include <fxgraph/formats/pt2/non_finite.hpp>
#include <fxgraph/formats/pt2/operators.hpp>
#include <fxgraph/formats/pt2/schema.hpp>
#include <fxgraph/formats/torch_save/elements.hpp>
#include <fxgraph/formats/zip/archive.hpp>
#include <fxgraph/formats/zip/writer.hpp>

#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/graphs.hpp"

using namespace fxgraph;

namespace {

const value& value_named(const graph& g, std::string_view name) {
  const auto found = std::ranges::find(g.values, name, &value::name);
  REQUIRE(found != g.values.end());
  return *found;
}

/// A fixture with each entry passed through `change(name, content)`, and sound checksums.
std::string repacked(std::string_view fixture, auto change) {
  const support::scratch_folder scratch;
  const zip::archive files(byte_source::open(support::fixture(fixture)));
  output_file out(scratch / "changed");
  zip::writer writer(out);
  for (const zip::entry& file : files.entries()) {
    std::string content = files.open(file).unpacked().copy();
    change(file.name, content);
    writer.add(file.name, content);
  }
  writer.finish();
  return support::read_file(scratch / "changed");
}

}  // namespace

TEST_CASE("every torch from 2.4 on gives the same weights, ties and modules") {
  for (const std::string version : {"2.4", "2.5", "2.6", "2.7", "2.8", "2.9"}) {
    CAPTURE(version);
    const model loaded = support::load(support::fixture("torch-" + version + ".pt2"));
    const graph& g = loaded.select().graph;
    CHECK(value_named(g, "first.weight").storage->id == value_named(g, "last.weight").storage->id);
    CHECK(value_named(g, "encoder.2.0.weight").module == "encoder.2.0");
    CHECK(std::ranges::contains(g.nodes, "encoder.2.0", &node::module));

    std::uint64_t end = 0;
    byte_count tensors = 0;
    for (const labelled_range& range : loaded.files[0].map.ranges()) {
      CHECK(range.offset == std::exchange(end, range.offset + range.size));
      CHECK(range.label != section::unreferenced);
      tensors += range.label == section::tensors ? range.size : 0;
    }
    CHECK(end == loaded.files[0].source.size());
    CHECK(tensors == 1440);
  }
}

TEST_CASE("a symbolic dimension takes the hint, or the size that is given") {
  const auto path = support::fixture("tiny_lm.pt2");
  const model hinted = support::load(path);
  const symbol length = hinted.select().symbols.at(0);
  CHECK(length.size == 32U);
  const auto output_bytes = [](const model& loaded) {
    const graph& g = loaded.select().graph;
    return g.values[g.outputs.at(0)].bytes;
  };
  CHECK(output_bytes(hinted) == 32U * 256 * 4);
  CHECK(output_bytes(support::load(path, {{{length.name, 5}}})) == 5U * 256 * 4);
  CHECK_REFUSES(support::load(path, {{{"batch", 5}}}), input_error,
                (length.name + " (dimension 1 of").c_str());
  CHECK_REFUSES(support::load(path, {{{length.name, 1000000}}}), input_error,
                "outside the exported");
}

TEST_CASE("both notations for a symbolic size are worked out") {
  const pt2::bindings sizes{{"s0", 7}};
  const auto parse = [&](const std::string& text) {
    return pt2::formula_parser::parse(text, sizes);
  };
  const auto long_form =
      parse("Add(Mul(Integer(4), Symbol('s0', positive=True, integer=True)), Integer(-1))");
  CHECK(long_form.value == 27);
  CHECK(long_form.text == "4*s0 - 1");
  CHECK(parse("((s0 - 2)//2) + s0**2 - Max(1, Mod(s0, 4))").value == 48);
  CHECK(parse("FloorDiv(Add(Symbol('s0'), Integer(1)), Integer(2))").text == "(s0 + 1)//2");
  CHECK(std::isnan(parse("Max(2, u0)").value));
  CHECK(std::isnan(parse("Mystery(s0, 2)").value));
  std::string terms = "1";
  for (int i = 0; i < 200; ++i) terms += "+1";
  CHECK(parse(terms).value == 201);
  std::ranges::replace(terms, '+', '*');
  CHECK_REFUSES(parse(terms), input_error, "cannot read");
  CHECK_REFUSES(parse("s0 +"), input_error, "cannot read");
  CHECK_REFUSES(parse(std::string(5000, '(')), input_error, "cannot read");
}

TEST_CASE("a module's path is found among commas") {
  CHECK(pt2::innermost_module("L__self__,,Net;L__self__a.b@1,a.b,torch.nn.Linear") == "a.b");
  CHECK(pt2::innermost_module("L['self'].d[slice(1, 2)],d.0,T") == "d.0");
  CHECK(pt2::innermost_module("L__self__heads.a,b,heads.a,b,T") == "heads.a,b");
  CHECK(pt2::innermost_module("L__self__,,Net").empty());
  CHECK(pt2::innermost_module("").empty());
}

TEST_CASE("bare infinities are quoted, and those in strings are left alone") {
  CHECK(pt2::quote_non_finite(R"([-Infinity, "a \" NaN", NaN])") ==
        R"(["-Infinity", "a \" NaN", "NaN"])");
  CHECK_FALSE(pt2::quote_non_finite(R"(["Infinity"])").has_value());
}

TEST_CASE("an operator's name tells what it does to memory") {
  CHECK(pt2::facts_of("torch.ops.aten.add_.Tensor").writes_first);
  CHECK_FALSE(pt2::facts_of("torch.ops.aten.__and__.Tensor").writes_first);
  CHECK(pt2::facts_of("torch.ops.aten.select.int").is_view);
  CHECK_FALSE(pt2::facts_of("torch.ops.mine.select.default").is_known);
  CHECK(pt2::facts_of("_operator.mul").family == op_family::size);
}

TEST_CASE("the branches of a cond are nested in the node that owns their weights") {
  const model loaded = support::load(support::fixture("control_flow.pt2"));
  const graph& g = loaded.select().graph;
  const auto branch = std::ranges::find(g.nodes, op_family::control_flow, &node::family);
  REQUIRE(branch != g.nodes.end());
  CHECK(branch->bodies.size() == 2);
  CHECK(std::ranges::any_of(branch->inputs,
                            [&](value_id id) { return g.values[id].kind == value_kind::weight; }));
}

TEST_CASE("damage to an archive is reported with its cause") {
  const std::string whole = support::read_file(support::fixture("tied.pt2"));
  CHECK_REFUSES(support::load_bytes(whole.substr(0, 9000)), input_error,
                "cut off: it ends after 9000");
  std::string flipped = whole;
  flipped[whole.find("torch.ops.aten")] = 'T';
  CHECK_REFUSES(support::load_bytes(flipped), input_error, "model.json: its checksum is wrong");
  const auto shorten = [](std::string_view name, std::string& content) {
    if (name.ends_with("weight_0")) content.resize(4);
  };
  CHECK_REFUSES(support::load_bytes(repacked("tied.pt2", shorten)), input_error, "has only 4");
}

TEST_CASE("entries that share their bytes are refused before any is read") {
  std::string bytes = support::read_file(support::fixture("tied.pt2"));
  std::string half;
  append_fields<std::uint32_t>(half, bytes.size() / 2);
  for (auto at = bytes.find(zip::central_signature); at != std::string::npos;
       at = bytes.find(zip::central_signature, at + 1)) {
    bytes.replace(at + 20, 4, half);
  }
  CHECK_REFUSES(zip::archive(byte_source::own("", bytes)), input_error, "entries overlap");
}

TEST_CASE("a name that a zip cannot hold is refused") {
  const support::scratch_folder scratch;
  output_file out(scratch / "long");
  zip::writer writer(out);
  writer.add(std::string(65'535, 'n'), "");
  CHECK_REFUSES(writer.add(std::string(65'536, 'n'), ""), input_error, "65,535 bytes");
}

TEST_CASE("the elements of big-endian tensors are not taken for little-endian ones") {
  const auto elements = [](std::string_view order) {
    const auto state = [&](std::string_view name, std::string& content) {
      if (name.ends_with("/byteorder")) content = order;
    };
    const auto saved = byte_source::own("", repacked("training.pth", state));
    zip::inflater inflater(saved);
    return torch_save::elements_in(saved, inflater);
  };
  CHECK_FALSE(elements("little").empty());
  CHECK_REFUSES(elements("big"), input_error, "big-endian");
}

TEST_CASE("a call cannot name a weight that the signature lacks, as an old ETRecord's can") {
  const auto add_use = [](std::string_view name, std::string& content) {
    if (!name.ends_with("model.json")) return;
    const std::string_view nodes = R"("nodes": [)";
    content.replace(content.find(nodes), nodes.size(), R"("constants": {}, "nodes": [
      {"target": "torch.ops.aten.neg.default", "outputs": [],
       "inputs": [{"name": "self", "arg": {"as_tensor": {"name": "stray"}}}]},)");
  };
  CHECK_REFUSES(support::load_bytes(repacked("tied.pt2", add_use)), input_error, "'stray' is used");
}

TEST_CASE("changed bytes give a model or an input error, and nothing worse") {
  support::dice roll(1);
  std::size_t refused = 0;
  const auto try_bytes = [&](std::string bytes) {
    try {
      support::load_bytes(std::move(bytes));
    } catch (const input_error&) {
      ++refused;
    }
  };
  for (const char* fixture : {"torch-2.4.pt2", "torch-2.8.pt2", "control_flow.pt2"}) {
    const std::string whole = support::read_file(support::fixture(fixture));
    for (int round = 0; round < 100; ++round) {
      std::string bytes = whole;
      bytes[bytes.size() - 1 - roll.below(1500)] = static_cast<char>(roll.below(256));
      try_bytes(bytes);
      try_bytes(repacked(fixture, [&](std::string_view, std::string& content) {
        if (content.size() < 100 || roll.one_in(2)) return;
        content[roll.below(content.size())] = content[roll.below(content.size())];
      }));
    }
  }
  CHECK(refused > 100);
}
