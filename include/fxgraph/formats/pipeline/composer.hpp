#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include <fxgraph/formats/convert/examples.hpp>
#include <fxgraph/formats/write_split.hpp>
#include <fxgraph/plan/plan_builder.hpp>

namespace fxgraph {

/// A `plan_builder` for models from files, which also gathers what belongs in the plan's files.
/// Mistakes throw `input_error`.
class composer : private plan_builder {
 public:
  using plan_builder::external;
  using plan_builder::has;
  using plan_builder::tensors;
  using plan_builder::type_of;

  composer() = default;
  composer(composer&&) = default;  // A copy would point into the original.

  /// A tensor whose raw little-endian `elements` are written with the plan.
  tensor_id constant(std::string name, dtype type, shape dims, const byte_source& elements) {
    detail::check_size({.dtype = type, .shape = dims}, elements.name(), elements.size());
    const tensor_id tensor = plan_builder::constant(std::move(name), type, std::move(dims));
    files_.raw[constant_path(tensor)] = elements;
    if (elements.file() != nullptr) files_.inputs.emplace_back(elements.name());
    return tensor;
  }

  /// Lets a key stand for a method of a model, cut into `parts`.
  void define(const std::string& key, model loaded, const std::string& method_name,
              partition parts) {
    const method& source = loaded.select(method_name);
    if (!source.side_effect.empty()) {
      throw input_error(loaded.path(), ": the model ", source.side_effect,
                        ", which a plan cannot pass from call to call; let it take the value and "
                        "return the new one");
    }
    plan alone = within(loaded.path(), [&] { return plan_for(source, parts, key); });
    plan_builder::define(key, alone);
    // Moving a model leaves its methods where they are.
    entries_.push_back({key, std::move(loaded), &source, std::move(parts), std::move(alone)});
  }

  /// Calls the model of a key, and returns its results.
  tensors call(const std::string& key, const tensors& inputs, const std::string& phase = "main",
               std::size_t step = 0) {
    tensors results = plan_builder::call(key, inputs, phase, step);
    std::ranges::find(entries_, key, &entry::key)->calls.push_back(inputs);
    return results;
  }

  /// The plan alone, which needs no model to be one that can be written.
  using plan_builder::finish;

  /// `steps`, from `finish`, ready for `write_plan`. It points into this composer.
  pending_plan prepare(plan steps) const {
    pending_plan whole{std::move(steps), files_};
    for (const entry& each : entries_) {
      if (each.calls.empty()) continue;
      file_set own = detail::files_of_split(each.loaded, *each.source, each.parts, each.alone);
      whole.files.shards.merge(own.shards);
      whole.files.raw.merge(own.raw);
      whole.files.inputs.append_range(own.inputs);
    }
    return whole;
  }

  /// `given`, and for other tensors the example in the file of a model that reads them.
  example_tensors examples(const plan& steps, example_tensors given = {}) const {
    for (const entry& each : entries_) {
      add_stored_examples(each.loaded, *each.source, steps, each.calls, given);
    }
    return given;
  }

 private:
  struct entry {
    std::string key;
    model loaded;
    const method* source;
    partition parts;
    plan alone;
    std::vector<tensors> calls{};  ///< The inputs of each.
  };

  std::deque<entry> entries_;  // In the order of definition, which decides whose example is taken.
  file_set files_;
};

}  // namespace fxgraph
