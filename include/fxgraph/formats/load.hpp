#pragma once

#include <filesystem>

#include <fxgraph/formats/executorch/etrecord.hpp>
#include <fxgraph/formats/executorch/ptd.hpp>
#include <fxgraph/formats/executorch/pte.hpp>
#include <fxgraph/formats/graph_json/format.hpp>
#include <fxgraph/formats/onnx/format.hpp>
#include <fxgraph/formats/pt2/format.hpp>
#include <fxgraph/formats/read_model.hpp>
#include <fxgraph/formats/safetensors/format.hpp>
#include <fxgraph/formats/tflite/format.hpp>
#include <fxgraph/formats/torch_save/format.hpp>

namespace fxgraph {

/// The built-in formats. The first that recognises a file reads it.
using builtin_formats =
    registry<pt2_format, pte_format, ptd_format, etrecord_format, tflite_format, torch_save_format,
             safetensors_format, graph_json_format, onnx_format>;

/// `read_model` on a file, with the built-in formats. Also throws `io_error`.
inline model load_model(const std::filesystem::path& path, const read_options& options = {}) {
  return read_model(byte_source::open(path), options, builtin_formats{});
}

}  // namespace fxgraph
