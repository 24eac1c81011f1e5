// Teaches the reader of ExecuTorch programs about one more backend.

#include <iostream>
#include <string_view>
#include <vector>

#include <fxgraph/formats/executorch/pte.hpp>
#include <fxgraph/report/size_json.hpp>

// [deserializer]
struct header_reader {
  static constexpr std::string_view key = "XnnpackBackend";  // The backend's id.

  static fxgraph::delegate_contents read(const fxgraph::byte_source& blob) {
    return {.details = {{"header", blob.slice(4, 4, "the header").copy()}}};
  }
};

int main() {
  // To keep the built-in ones: fxgraph::builtin_delegates{}.with(my_reader{})
  const fxgraph::registry<header_reader> deserializers;
  const fxgraph::pte_format format{fxgraph::delegate_readers(deserializers)};
  const auto file = fxgraph::byte_source::open("tests/fixtures/executorch/xnnpack.pte");
  const std::vector models{format.read(file, {})};
  std::cout << fxgraph::size_json(fxgraph::measure_size(models))["delegate_blob_data"][0] << '\n';
}
// [/deserializer]
