#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include <fxgraph/formats/model.hpp>

namespace fuzz {

/// A parser, and what is done with its result. It may refuse its input with `input_error`,
/// `constraint_error` or `io_error`. Any other exception is a finding.
struct target {
  std::string_view name;
  void (*run)(const fxgraph::byte_source&);
};

std::span<const target> model_targets();
std::span<const target> text_targets();

/// Reads a model in whichever format it is.
fxgraph::model read_any(const fxgraph::byte_source& source, const fxgraph::read_options& = {});

using reader = fxgraph::model (*)(const fxgraph::byte_source&);

/// Reads a model and does what the commands would: measures, analyzes, draws, splits and writes it.
void use_model(const fxgraph::byte_source& source, reader read);

/// Runs `work`, which may refuse as a target may.
void allowing_refusal(auto work) try { work(); } catch (const fxgraph::input_error&) {
} catch (const fxgraph::constraint_error&) {
} catch (const fxgraph::io_error&) {
}

/// A path, with nothing there yet, in a folder that this process has to itself.
std::filesystem::path scratch_file(std::string_view name);

}  // namespace fuzz
