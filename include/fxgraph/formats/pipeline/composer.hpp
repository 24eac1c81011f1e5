#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <list>
#include <map>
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

  /// `elements` are raw and little-endian.
  tensor_id constant(std::string name, dtype type, shape dims, const byte_source& elements) {
    const port declared{.dtype = type, .shape = dims};
    if (const auto bytes = bytes_of(declared); bytes && bytes != elements.size()) {
      throw input_error(format_type(declared), " takes ", *bytes, " bytes, but ", elements.name(),
                        " has ", elements.size());
    }
    const tensor_id tensor = plan_builder::constant(std::move(name), type, std::move(dims));
    files_.raw[constant_path(tensor)] = elements;
    if (elements.file() != nullptr) files_.inputs.emplace_back(elements.name());
    return tensor;
  }

  /// Lets a key stand for a method of a model, cut into `parts`.
  void define(const std::string& key, model loaded, const std::string& method_name,
              partition parts) {
    entry& added = entries_.emplace_back(entry{key, std::move(loaded), std::move(parts)});
    added.source = &added.loaded.select(method_name);
    if (!added.source->side_effect.empty()) {
      throw input_error(added.loaded.path(), ": the model ", added.source->side_effect,
                        ", which a plan cannot pass from call to call; let it take the value and "
                        "return the new one");
    }
    plan_builder::define(key, within(added.loaded.path(),
                                     [&] { return plan_for(*added.source, added.parts, key); }));
    by_key_[key] = &added;
  }

  tensors call(const std::string& key, const tensors& inputs, const std::string& phase = "main",
               std::size_t step = 0) {
    tensors results = plan_builder::call(key, inputs, phase, step);
    by_key_.at(key)->calls.push_back(inputs);
    return results;
  }

  /// The plan alone, which needs no model to be one that can be written.
  using plan_builder::finish;

  /// `steps`, from `finish`, ready for `write_plan`. It points into this composer.
  pending_plan prepare(plan steps) const {
    pending_plan whole{std::move(steps), files_};
    for (const entry& each : entries_) {
      if (each.calls.empty()) continue;
      file_set own = prepare_split(each.loaded, *each.source, each.parts, each.key).files;
      whole.files.shards.merge(own.shards);
      whole.files.raw.merge(own.raw);
      whole.files.inputs.insert(whole.files.inputs.end(), own.inputs.begin(), own.inputs.end());
    }
    return whole;
  }

  /// `given`, and for other tensors the example in the file of a model that reads them.
  example_tensors examples(const plan& steps, example_tensors given = {}) const {
    for (const entry& each : entries_)
      add_stored_examples(each.loaded, *each.source, steps, each.calls, given);
    return given;
  }

 private:
  struct entry {
    std::string key;
    model loaded;
    partition parts;
    const method* source = nullptr;
    std::vector<tensors> calls{};  ///< The inputs of each.
  };

  std::list<entry> entries_;
  std::map<std::string, entry*> by_key_;
  file_set files_;
};

}  // namespace fxgraph
