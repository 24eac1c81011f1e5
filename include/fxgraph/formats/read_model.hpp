#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <utility>

#include <fxgraph/analysis/registry.hpp>
#include <fxgraph/formats/diagnose.hpp>
#include <fxgraph/formats/model.hpp>

namespace fxgraph {

/// A file format: it knows its own files by their content, and reads them. Both may throw
/// `input_error` with the place and the cause; the file's name is added for them.
template <class F>
concept model_format = keyed<F> && requires(const F& format, const byte_source& source) {
  { format.recognises(source) } -> std::same_as<bool>;
  { format.read(source, read_options{}) } -> std::same_as<model>;
};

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

}  // namespace fxgraph
