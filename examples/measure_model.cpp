// Measures a model with queries and built-in analyzers, and then the features that it sends.

#include <cstddef>
#include <iostream>
#include <string>
#include <vector>

#include <fxgraph/fxgraph.hpp>

fxgraph::graph small_model() {
  fxgraph::graph_builder builder;
  auto features = builder.input("x", 64);
  int width = 16;
  for (const std::string layer : {"encoder.fc", "head"}) {
    const auto weight = [&](const std::string& name, const fxgraph::shape& dims) {
      return builder.add_value({.name = layer + name,
                                .kind = fxgraph::value_kind::weight,
                                .dtype = fxgraph::dtype::float32,
                                .shape = dims});
    };
    features = builder.call(
        layer, {features, weight(".weight", {width / 2, width}), weight(".bias", {width / 2})}, 32);
    width /= 2;
  }
  builder.output(features);
  return builder.build();
}

void measure_weights(const fxgraph::graph& model) {
  // [query]
  using namespace fxgraph;
  const auto ten_largest = each_weight.where(equals(of::dtype, dtype::float32))
                               .group_by(of::module)
                               .measure(of::bytes, accumulators::top(10));

  const auto [largest, bits] = analyze(model, ten_largest, model_bits{{"encoder"}});
  for (const auto& [module, weights] : largest) {
    std::cout << module << ": " << weights[0].name << ", " << weights[0].value << " bytes\n";
  }
  // [/query]
  std::cout << "encoder: " << bits.encoder << " of " << bits.model << " bits\n";
}

void measure_samples(const std::vector<std::vector<std::byte>>& compressed_features) {
  // [samples]
  fxgraph::analyzable sizes(fxgraph::file_size_analyzer{fxgraph::size_unit::KB});
  sizes.activate();
  for (const auto& sample : compressed_features) sizes.analyze(sample);
  const auto summary = sizes.summarize();
  // [/samples]
  std::cout << summary.count << " samples: " << summary.mean << " KB, deviation "
            << summary.deviation << '\n';
}

int main() {
  measure_weights(small_model());
  measure_samples({std::vector<std::byte>(1024), std::vector<std::byte>(2048)});
}
