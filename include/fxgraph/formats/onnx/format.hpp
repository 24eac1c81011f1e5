#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <fxgraph/formats/onnx/cut_rules.hpp>
#include <fxgraph/formats/onnx/storages.hpp>
#include <fxgraph/formats/onnx/writer.hpp>

namespace fxgraph {
namespace onnx {

/// Tells the user what is unknown, where that changes a split.
inline std::vector<std::string> notes_on(const method& read) {
  std::vector<std::string> notes;
  std::string flags;
  for (const symbol& open : read.symbols) {
    if (!open.size) flags += detail::concat(" --dim ", open.name, "=N");
  }
  if (!flags.empty()) notes.push_back("some sizes are unknown; to weigh every cut, give" + flags);
  for (const node& step : read.graph.nodes) {
    for (const value_id id : step.outputs) {
      const value& result = read.graph.values[id];
      if (result.dtype != dtype::unknown && result.shape) continue;
      notes.push_back(
          detail::concat("no cut crosses a value of unknown dtype or rank; the first is '",
                         result.name, "', from ", step.op));
      return notes;
    }
  }
  return notes;
}

}  // namespace onnx

/// ONNX models from IR version 3 on, with their external data.
struct onnx_format {
  static constexpr std::string_view key = "onnx";

  /// There is no magic number, so this asks that the first fields be a model's, the IR version
  /// among them. Those of a later ONNX may follow it, and the last may be cut off.
  static bool recognises(const byte_source& source) try {
    protozero::pbf_reader fields(source.bytes().data(), source.size());
    bool has_version = false;
    bool has_other = false;
    while (fields.next()) {
      using tag = onnx::model_tag;
      const std::uint32_t read = fields.tag();
      const bool is_number = read == tag::ir_version || read == tag::model_version;
      const bool is_listed =
          read <= tag::opset_import || read == tag::metadata || read == tag::function;
      const auto expected = is_number ? onnx::wire_type::varint : onnx::wire_type::length_delimited;
      if (is_listed && fields.wire_type() == expected) {
        (read == tag::ir_version ? has_version : has_other) = true;
      } else if (!has_version) {
        return false;
      }
      if (has_version && has_other) return true;
      fields.skip();
    }
    return false;
  } catch (const protozero::exception&) {
    return false;
  }

  static model read(const byte_source& source, const read_options& options) {
    const auto program =
        std::make_shared<onnx::program>(onnx::program{source, onnx::parser(source).parse()});
    model loaded{.files = {{source}}};
    onnx::storage_mapper(program->model, loaded).map();
    onnx::expansion_check::apply(program->model);

    method& main = loaded.methods.emplace_back(method{.name = "main"});
    onnx::reading shared(program->model, options, source.size());
    std::tie(main.graph, program->origins) =
        onnx::graph_reader(shared, program->model.graph).read_main();
    onnx::cut_rules::apply(main.graph);
    main.symbols = shared.dimensions.symbols();
    main.notes = onnx::notes_on(main);

    program->storages = loaded.storages;
    for (const onnx::tensor_proto& tensor : program->model.tensors) {
      if (tensor.external) program->external_at[tensor.message.data()] = &tensor;
    }
    main.writer = std::make_shared<onnx::writer>(program);
    return loaded;
  }
};

}  // namespace fxgraph
