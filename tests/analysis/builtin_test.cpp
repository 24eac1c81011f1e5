#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <doctest/doctest.h>

#include <fxgraph/analysis/analyze.hpp>
#include <fxgraph/analysis/model_bits.hpp>
#include <fxgraph/analysis/operation_counts.hpp>
#include <fxgraph/core/builder.hpp>

#include "support/errors.hpp"
#include "support/net.hpp"

namespace {

using fxgraph::bits_policy;
using fxgraph::dtype;
using fxgraph::model_bits;
using fxgraph::named_counts;
using fxgraph::op_family;
using name_list = std::vector<std::string>;

struct tensor_builder : fxgraph::graph_builder {
  fxgraph::value_id tensor(std::string name, dtype type, fxgraph::shape dims,
                           std::optional<fxgraph::storage_info> storage = {}) {
    return add_value({.name = std::move(name),
                      .kind = fxgraph::value_kind::weight,
                      .dtype = type,
                      .shape = std::move(dims),
                      .storage = storage});
  }

  /// A node whose operands are all new weights.
  void apply(const std::string& op, op_family family, const std::vector<fxgraph::shape>& operands,
             const fxgraph::shape& result, std::vector<fxgraph::dot_products> products) {
    fxgraph::node call{.op = op, .family = family, .products = std::move(products)};
    for (const auto& dims : operands) call.inputs.push_back(tensor("", dtype::float32, dims));
    call.outputs = {add_value({.shape = result})};
    add_node(call);
  }
};

std::vector<std::uint64_t> bits_in(const auto& graph, const model_bits& counter) {
  const auto bits = fxgraph::analyze(graph, counter);
  return {bits.model, bits.encoder, bits.rest};
}
using figures = std::vector<std::uint64_t>;

}  // namespace

TEST_CASE("bits: whole components, a bool, float8 and int4, under both policies") {
  tensor_builder builder;
  builder.tensor("layer1.weight", dtype::float32, {10});
  builder.tensor("layer1.mask", dtype::boolean, {5});
  builder.tensor("layer10.weight", dtype::float32, {100});
  builder.tensor("head.weight", dtype::float8_e4m3fn, {3});
  builder.tensor("head.packed", dtype::int4, {7});
  const auto model = builder.build();

  CHECK(bits_in(model, model_bits{{"layer1"}}) == figures{3612, 360, 3252});
  CHECK(bits_in(model, {{"layer1", "head"}, {"layer1.mask"}}) == figures{3612, 412, 3240});
  model_bits published{.encoder_paths = {"layer1"}, .policy = bits_policy::sc2bench};
  CHECK(bits_in(model, published) == figures{3530, 3530, 0});
  CHECK(analyze(model, published).uncounted == name_list{"head.weight", "head.packed"});
  published.ignores_dtype_error = false;
  CHECK_REFUSES(analyze(model, published), fxgraph::input_error, "float8_e4m3fn");
  CHECK_REFUSES(analyze(model, model_bits{{"haed"}}), fxgraph::input_error, "mean 'head'?");
}

TEST_CASE("bits: a weight of unknown dtype counts by its bytes, or is listed, or fails") {
  const Net net{{}, {{4, false}, {100, true}}};
  CHECK(bits_in(net, {}) == figures{800, 0, 800});
  CHECK_REFUSES(analyze(net, model_bits{.ignores_dtype_error = false}), fxgraph::input_error,
                "unknown");
  tensor_builder builder;
  builder.tensor("odd", dtype::unknown, {3});
  CHECK(analyze(builder.build(), model_bits{}).uncounted == name_list{"odd"});
}

TEST_CASE("a tie counts once, disjoint slices each, and a slice of a counted whole not at all") {
  tensor_builder builder;
  builder.tensor("encoder.table", dtype::float32, {1000, 64}, {{0, 256'000}});
  builder.tensor("head.table", dtype::float32, {1000, 64}, {{0, 256'000}});
  builder.tensor("head.row", dtype::float32, {64}, {{0, 256'000, 256}});
  builder.tensor("head.q", dtype::float16, {10}, {{1, 40, 0}});
  builder.tensor("head.k", dtype::float16, {10}, {{1, 40, 20}});
  builder.draft().values[builder.tensor("head.mean", dtype::int8, {7})].is_buffer = true;
  const auto [counts, bits, sizes] =
      analyze(builder.build(), fxgraph::parameters{}, model_bits{{"encoder"}},
              fxgraph::size_at_bits{{16, 3}});
  CHECK(counts.total == 64'020);
  CHECK(counts.buffers == 7);
  CHECK(counts.by_module == named_counts{{"encoder", 64'000}, {"head", 20}});
  CHECK(counts.by_dtype == named_counts{{"float16", 20}, {"float32", 64'000}});
  CHECK(bits.model == 256'047 * 8);
  CHECK(bits.encoder == 256'000 * 8);
  CHECK(bits.rest == bits.model);
  CHECK(sizes[0].second.bytes == 128'047);
  CHECK(sizes[1].second.bytes == 24'000 + 4 + 4 + 7);
}

TEST_CASE("unused weights are those read under no name, bodies included") {
  tensor_builder branch;
  branch.tensor("inner", dtype::int8, {3});
  tensor_builder builder;
  builder.tensor("dangling", dtype::int8, {8}, {{0}});
  builder.call("f", {builder.tensor("tied", dtype::int8, {8}, {{0}})}, 4);
  builder.output(builder.tensor("returned", dtype::int8, {1}));
  builder.tensor("spare", dtype::int8, {5});
  builder.draft().nodes[0].bodies.push_back(branch.build());
  const auto unused = analyze(builder.build(), fxgraph::unused_weights{});
  CHECK(unused->names == name_list{"spare", "inner"});
  CHECK(unused->total.bytes == 8);
  CHECK_FALSE(analyze(Net{{}, {{4, true}}}, fxgraph::unused_weights{}));
}

TEST_CASE("multiply-accumulates follow the dot products, and list what has none") {
  tensor_builder body;
  body.apply("mm", op_family::matmul, {{2, 3}, {3, 4}}, {2, 4}, {{}});
  tensor_builder builder;
  builder.apply("addmm", op_family::matmul, {{4}, {2, 3}, {3, 4}}, {2, 4}, {{.along = 1}});
  builder.apply("grouped", op_family::convolution, {{1, 4, 5}, {6, 2, 3}}, {1, 6, 3},
                {{.along = 1, .first = 1}});
  builder.apply("transposed", op_family::convolution, {{1, 4, 5}, {4, 6, 3}}, {1, 6, 7},
                {{.along = 1, .first = 1, .per_input = 0}});
  builder.apply("relu", op_family::elementwise, {{9}}, {9}, {});
  builder.apply("shapeless", op_family::matmul, {{2, -1}, {-1, 4}}, {2, 4}, {{}});
  builder.apply("stray", op_family::matmul, {{2}}, {2}, {{.along = 0, .first = 1, .last = 1}});
  builder.apply("lstm", op_family::recurrent, {{2}}, {2}, {});
  builder.apply("loop", op_family::control_flow, {{2}}, {2}, {});
  builder.draft().nodes.back().bodies.push_back(body.build());

  const auto [macs, operators] =
      analyze(builder.build(), fxgraph::multiply_accumulates{}, fxgraph::operator_counts{});
  CHECK(macs.by_operator == named_counts{{"addmm", 24}, {"grouped", 108}, {"transposed", 360}});
  CHECK(macs.total == 492);
  CHECK(macs.uncounted == named_counts{{"loop", 1}, {"lstm", 1}, {"shapeless", 1}, {"stray", 1}});
  CHECK(operators.size() == 9);
}
