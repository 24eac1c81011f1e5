#include <array>

#include <fxgraph/formats/load.hpp>
#include <fxgraph/report/operator_list.hpp>

#include "targets.hpp"

namespace fuzz {
namespace {

using namespace fxgraph;

/// Files of other formats are refused, which keeps the fuzzer on these.
template <class... Formats>
void read_and_use(const byte_source& source) {
  use_model(source,
            [](const byte_source& file) { return read_model(file, {}, registry<Formats...>{}); });
}

void read_program(const byte_source& source) {
  allowing_refusal([&] {
    operator_list list;
    list.add_program(source);
    list.yaml();
  });
  read_and_use<pte_format, ptd_format>(source);
}

void read_zip(const byte_source& source) {
  const zip::archive files(source);
  zip::inflater contents(source);
  byte_map map;
  files.map_bytes(map, [&](const zip::entry&, const zip::blob& data) {
    map.add(section::tensors, data.packed.offset(), data.packed.size());
    allowing_refusal([&] { contents.verify(data); });
  });
  map.tile(source.size(), section::unreferenced);
}

void read_formula(const byte_source& source) {
  pt2::formula_parser::parse(source.bytes(), {{"s0", 3}, {"s27", 32}});
}

}  // namespace

model read_any(const byte_source& source, const read_options& options) {
  return read_model(source, options, builtin_formats{});
}

std::span<const target> model_targets() {
  static constexpr std::array all{
      target{"etrecord", read_and_use<etrecord_format>},
      target{"executorch", read_program},
      target{"formula", read_formula},
      target{"graph_json", read_and_use<graph_json_format>},
      target{"onnx", read_and_use<onnx_format>},
      target{"pt2", read_and_use<pt2_format>},
      target{"safetensors", read_and_use<safetensors_format>},
      target{"tflite", read_and_use<tflite_format>},
      target{"torch_save", read_and_use<torch_save_format>},
      target{"zip", read_zip},
  };
  return all;
}

}  // namespace fuzz
