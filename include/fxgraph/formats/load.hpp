#pragma once

#include <concepts>
#include <filesystem>
#include <optional>
#include <string>

#include <fxgraph/analysis/registry.hpp>
#include <fxgraph/formats/diagnose.hpp>
#include <fxgraph/formats/executorch/etrecord.hpp>
#include <fxgraph/formats/executorch/ptd.hpp>
#include <fxgraph/formats/executorch/pte.hpp>
#include <fxgraph/formats/graph_json/format.hpp>
#include <fxgraph/formats/model.hpp>
#include <fxgraph/formats/onnx/format.hpp>
#include <fxgraph/formats/pt2/format.hpp>
#include <fxgraph/formats/safetensors/format.hpp>
#include <fxgraph/formats/tflite/format.hpp>
#include <fxgraph/formats/torch_save/format.hpp>

namespace fxgraph {

/// A file format: it knows its own files by their content, and reads them. Both may throw
/// `input_error` with the place and the cause; the file's name is added for them.
template <class F>
concept model_format = keyed<F> && requires(const F& format, const byte_source& source) {
  { format.recognises(source) } -> std::same_as<bool>;
  { format.read(source, read_options{}) } -> std::same_as<model>;
};

/// The built-in formats. The first that recognises a file reads it.
using builtin_formats =
    registry<pt2_format, pte_format, ptd_format, etrecord_format, tflite_format, torch_save_format,
             safetensors_format, graph_json_format, onnx_format>;

namespace detail {

inline void check_dims_are_known(const model& loaded, const read_options& options) {
  for (const auto& [name, size] : options.dims) {
    std::string known;
    bool found = false;
    for (const method& entry : loaded.methods) {
      for (const symbol& candidate : entry.symbols) {
        found = found || candidate.name == name;
        known += concat(known.empty() ? "" : ", ", candidate.name, " (", candidate.origin, ")");
      }
    }
    if (found) continue;
    throw input_error("no dimension is called '", name, "'; ",
                      known.empty() ? "the file names no dimension" : "the model has " + known);
  }
}

}  // namespace detail

/// Reads a model in whichever of `formats` it is. Only its metadata is touched, and nothing in it
/// is executed. Throws `input_error` with the file's name, the place and the cause.
template <model_format... Formats>
model read_model(const byte_source& source, const read_options& options,
                 const registry<Formats...>& formats) {
  return within(source.name(), [&] {
    std::optional<model> loaded;
    formats.for_each([&](const auto& format) {
      if (loaded || !format.recognises(source)) return;
      loaded = format.read(source, options);
      loaded->format = format.key;
    });
    if (!loaded) {
      const std::string cause = detail::diagnose(source.bytes());
      if (!cause.empty()) throw input_error(cause);
      throw input_error("not a model in a known format (", formats.key_list(), ")");
    }
    detail::check_dims_are_known(*loaded, options);
    return std::move(*loaded);
  });
}

/// `read_model` on a file, with the built-in formats. Also throws `io_error`.
inline model load_model(const std::filesystem::path& path, const read_options& options = {}) {
  return read_model(byte_source::open(path), options, builtin_formats{});
}

}  // namespace fxgraph
