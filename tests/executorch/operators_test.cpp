#include <set>
#include <string>
#include <vector>

#include <fxgraph/report/operator_list.hpp>

#include "programs.hpp"
#include "support/errors.hpp"

using namespace fxgraph;

namespace {

byte_source program_bytes(const char* name) {
  return byte_source::own(name, support::read_file(programs::path(name)));
}

std::vector<std::string> lacking(const char* program, const std::string& yaml) {
  kernel_list kernels;
  kernels.add(byte_source::own("kernels.yaml", yaml));
  const model loaded = programs::load(program);
  std::vector<std::string> names;
  for (const operator_use& use : kernels.missing(count_operators(loaded))) {
    names.push_back(use.op + " in " + use.methods.at(0));
  }
  return names;
}

bool is_same_yaml(const YAML::Node& a, const YAML::Node& b) {
  if (!b || a.Type() != b.Type() || a.size() != b.size()) return false;
  if (a.IsScalar()) return a.Scalar() == b.Scalar();
  std::size_t index = 0;
  return std::all_of(a.begin(), a.end(), [&](const auto& item) {
    return a.IsMap() ? is_same_yaml(item.second, b[item.first.Scalar()])
                     : is_same_yaml(item, b[index++]);
  });
}

}  // namespace

TEST_CASE("the operator that a backend left behind is shown with its count and dtypes") {
  const model loaded = programs::load("xnnpack.pte");
  const auto uses = count_operators(loaded);
  CHECK(std::ranges::count_if(uses, &operator_use::needs_kernel) == 1);
  CHECK(uses.at(0).op == "aten::cumsum.out");
  CHECK(uses[0].count == 1);
  CHECK(uses[0].dtypes == std::set<std::string_view>{"float32"});
  const auto layers = std::ranges::find(uses, "xnnpack::FullyConnected", &operator_use::op);
  REQUIRE(layers != uses.end());
  CHECK(layers->count == 2);
  CHECK(layers->backend == "XnnpackBackend");
}

TEST_CASE("a list of mixed tensors gives one more key for each further dtype") {
  const auto keys = executorch::read_kernel_keys(program_bytes("mixed.pte"));
  CHECK(keys.at("aten::cat.out") == std::set<std::string>{"v1/4;0|6;0|6;0", "v1/6;0|6;0|6;0"});
}

TEST_CASE("a missing kernel is named, and primitive operators are not") {
  using names = std::vector<std::string>;
  CHECK(lacking("dynamic.pte", "- op: mul.out") == names{"aten::sin.out in forward"});
  CHECK(lacking("dynamic.pte", "- op: mul.Scalar_out\n- op: sin.out") ==
        names{"aten::mul.out in forward"});
  CHECK(lacking("dynamic.pte", "- op: mul.out\n- func: aten::sin.out(Tensor x) -> Tensor").empty());
  CHECK(lacking("dynamic.pte", "operators: {'aten::mul': {}}") ==
        names{"aten::sin.out in forward"});
  CHECK(lacking("dynamic.pte", "{operators: {}, include_all_operators: true}").empty());
  CHECK_REFUSES(lacking("dynamic.pte", "- op: a\n- kernels: b"), input_error,
                "kernels.yaml: line 2");
  CHECK_REFUSES(lacking("dynamic.pte", "- [a"), input_error, "kernels.yaml: line 1");
  CHECK_REFUSES(lacking("dynamic.pte", "operators: {[a, b]: {}}"), input_error, "the name of an");
  CHECK_REFUSES(lacking("dynamic.pte", std::string(100000, '[')), input_error, "kernels.yaml");
}

TEST_CASE("an operator list is the same in any order, and provides what its programs need") {
  operator_list one;
  one.add_program(program_bytes("dynamic.pte"));
  one.add_program(program_bytes("mutable.pte"));
  one.add_names("aten::relu.out");
  operator_list other;
  other.add_names("aten::relu.out");
  other.add_program(program_bytes("mutable.pte"));
  other.add_program(program_bytes("dynamic.pte"));
  CHECK(one.yaml() == other.yaml());
  CHECK(lacking("mutable.pte", one.yaml()).empty());
  CHECK(lacking("mixed.pte", one.yaml()).size() == 1);
  CHECK_REFUSES(one.add_dictionary(R"({"a": ["Flaot"]})"), input_error, "a[0]: 'Flaot'");
}

TEST_CASE("the operator lists of ExecuTorch's own test files are matched") {
  const auto folder = programs::public_folder();
  if (folder.empty()) return;
  for (const std::string name :
       {"add", "keyword_spotting", "legacy_constant_buffer", "stories260k_qnn"}) {
    CAPTURE(name);
    operator_list list;
    list.add_program(byte_source::own(name + ".pte", support::read_file(folder / (name + ".pte"))));
    CHECK(
        is_same_yaml(YAML::Load(list.yaml()), YAML::LoadFile(folder / (name + ".operators.yaml"))));
  }
}
