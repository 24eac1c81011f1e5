#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include <fxgraph/formats/convert/converter.hpp>
#include <fxgraph/formats/convert/examples.hpp>
#include <fxgraph/formats/convert/parity.hpp>
#include <fxgraph/formats/convert/signature.hpp>
#include <fxgraph/formats/write_plan.hpp>
#include <fxgraph/plan/make_plan.hpp>

namespace fxgraph {
namespace detail {

inline std::string converted_name(const std::string& shard_file) {
  return std::filesystem::path(shard_file).replace_extension(".tflite");
}

/// Such a tensor only carries a size, which a converted shard has built in.
inline bool is_empty(const port& tensor) { return bytes_of(tensor) == 0U; }

/// A converted shard takes only the sizes that were assumed.
inline void fix_size(port& tensor) {
  if (!bytes_of(tensor)) {
    throw input_error("'", tensor.name, "' is ", format_type(tensor),
                      ", but only tensors of a known size can be converted");
  }
  for (dim& each : *tensor.shape) each.symbol.clear();
}

/// The plan with the names of the converted files, and with fixed sizes.
inline plan plan_to_convert(const pending_plan& pending) {
  plan steps = pending.steps;
  steps.files.clear();
  for (plan_shard& part : steps.shards) {
    steps.files.push_back(part.model = converted_name(part.model));
  }
  for (const auto& [path, content] : pending.files.raw) steps.files.push_back(path);
  for (external& given : steps.externals) {
    if (given.literal.empty()) fix_size(given.tensor);
  }
  for (action& step : steps.actions) {
    for (port& input : step.inputs) fix_size(input);
    for (port& output : step.outputs) fix_size(output);
  }
  for (const port& output : steps.outputs) {
    if (is_empty(output)) {
      throw input_error("the result '", output.name,
                        "' has no elements, so it cannot be converted");
    }
  }
  return steps;
}

/// Follows a plan through a converter. The tensors are files in the hidden folder of the output.
class conversion_run {
 public:
  conversion_run(const file_set& files, const output_folder& output, const converter& convert)
      : files_(&files), output_(&output), convert_(&convert) {}

  void supply(const port& tensor, const byte_source& elements) const {
    check_size(tensor, concat(elements.name(), ": the example for '", tensor.name, "'"),
               elements.size());
    output_file(file_of(tensor.tensor)).copy(elements);
  }

  /// Converts and checks an action. Once every shard has been, the rest are only renamed.
  void take(action& step) {
    if (shards_.size() < files_->shards.size()) run(step);
    const checked_shard& checked = shards_.at(step.model);
    adopt(checked.signature, step);
    step.max_abs_errors = checked.errors;
    step.model = converted_name(step.model);
  }

 private:
  struct checked_shard {
    converted_signature signature;
    std::vector<double> errors;  ///< Of its latest call that was run.
  };

  std::filesystem::path place_of(const std::string& name) const {
    return std::filesystem::absolute(output_->staged(name));
  }
  std::filesystem::path file_of(tensor_id tensor, const char* role = "") const {
    return place_of(concat("work/", tensor_key(tensor), role, ".bin"));
  }

  static void adopt(const converted_signature& signature, action& step) {
    std::erase_if(step.inputs, is_empty);
    std::erase_if(step.outputs, is_empty);
    step.signature = signature.key;
    rename_ports(step.inputs, signature.inputs, "inputs");
    rename_ports(step.outputs, signature.outputs, "outputs");
  }

  void run(const action& step) {
    conversion job{place_of("work/" + step.model), place_of(converted_name(step.model))};
    for (const port& input : step.inputs) {
      job.inputs.push_back({input.dtype, *input.shape, file_of(input.tensor)});
    }
    for (const port& output : step.outputs) {
      job.outputs.push_back({output.dtype, *output.shape, file_of(output.tensor, ".expected"),
                             file_of(output.tensor)});
      if (is_empty(output)) output_file(job.outputs.back().actual).write("");
    }
    if (!shards_.contains(step.model)) write_shard(files_->shards.at(step.model), job.source);
    const std::string place =
        concat(converted_name(step.model), " (", step.phase, ", step ", step.step, ")");
    about(place, [&] { (*convert_)(job); });
    try {
      shards_[step.model] = judge(job, step);
    } catch (const error& cause) {
      throw constraint_error(place, ": ", cause.what());
    }
    for (const auto& output : job.outputs) std::filesystem::remove(output.expected);
    for (const tensor_id dead : step.release) std::filesystem::remove(file_of(dead));
  }

  static byte_source written(const std::filesystem::path& path, std::string_view what) {
    if (!std::filesystem::exists(path)) throw input_error("the converter did not write ", what);
    return byte_source::open(path);
  }

  static checked_shard judge(const conversion& job, const action& step) {
    checked_shard checked{signature_in(written(job.target, "it")), {}};
    action renamed = step;
    adopt(checked.signature, renamed);
    for (std::size_t i = 0; i < job.outputs.size(); ++i) {
      const port& output = step.outputs[i];
      if (is_empty(output)) continue;
      try {
        const byte_source expected = written(job.outputs[i].expected, "what was expected");
        const byte_source actual = written(job.outputs[i].actual, "it");
        if (expected.size() != bytes_of(output) || actual.size() != expected.size()) {
          throw input_error(format_type(output), " takes ", *bytes_of(output),
                            " bytes, but the source gave ", expected.size(),
                            " and the converted shard ", actual.size());
        }
        checked.errors.push_back(largest_error(output.dtype, expected.bytes(), actual.bytes()));
      } catch (const error& cause) {
        throw constraint_error("output '", output.name, "': ", cause.what());
      }
    }
    return checked;
  }

  const file_set* files_;
  const output_folder* output_;
  const converter* convert_;
  std::map<std::string, checked_shard> shards_;
};

}  // namespace detail

/// Writes a plan as `write_plan` does, but with each shard converted to TFLite. Each is checked on
/// the tensors that reach it from `examples` through the converted shards before it. Returns the
/// plan as it was written. If the converter or a check fails, it throws `constraint_error` and the
/// folder stays as it was.
inline plan write_converted(const pending_plan& pending, const std::filesystem::path& folder,
                            const converter& convert, const example_tensors& examples) {
  plan steps = detail::plan_to_convert(pending);
  detail::writing([&] {
    output_folder output = detail::claim(folder, steps, pending.files);
    detail::conversion_run run(pending.files, output, convert);
    for (const external& given : steps.externals) {
      if (!given.literal.empty()) continue;
      const tensor_id tensor = given.tensor.tensor;
      if (is_required(given) && !examples.contains(tensor)) {
        throw input_error("converting needs an example of the input '", given.tensor.name, "'");
      }
      run.supply(given.tensor,
                 is_stored(given) ? pending.files.raw.at(given.path) : examples.at(tensor));
    }
    for (action& step : steps.actions) run.take(step);
    detail::schedule_releases(steps);
    detail::stage({.raw = pending.files.raw}, output, {});
    detail::commit(output, steps);
  });
  return steps;
}

}  // namespace fxgraph
