#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/core/names.hpp>
#include <fxgraph/formats/pipeline/composer.hpp>
#include <fxgraph/formats/pipeline/declarations.hpp>

namespace fxgraph {

/// The most calls of shards that a pipeline file may unfold to.
inline constexpr std::size_t max_pipeline_actions = 100'000;

/// What a pipeline file describes.
struct pipeline {
  composer models;
  plan steps{};
  example_tensors examples{};  ///< Those that the file gives.
};

/// How the models of a pipeline are read and split.
struct pipeline_tools {
  std::function<model(const std::filesystem::path&, const read_options&)> load;
  std::function<partition(const method&, const split_options&)> split;
  std::vector<byte_count> budgets{};  ///< If given, in place of the file's own `budget`.
};

namespace detail {

class pipeline_reader {
 public:
  pipeline_reader(json_view root, std::filesystem::path folder, const pipeline_tools& tools)
      : root_(root), folder_(std::move(folder)), tools_(&tools) {}

  pipeline read() {
    if (!root_.is(json_kind::object) || !root_.find("steps")) {
      throw input_error("expected a pipeline: an object with models, steps and outputs");
    }
    allow_fields(root_, {"fxgraph_pipeline", "title", "budget", "models", "inputs", "constants",
                         "steps", "outputs"});
    if (const auto version = root_.find("fxgraph_pipeline"); version && version->integer() != 1) {
      version->fail("this fxgraph reads only version 1");
    }
    for (const json_view entry : root_["models"].members()) declare(models_, entry);
    for (const json_view entry : root_.members_of("inputs")) {
      declare(inputs_, entry);
      if (!has_step(entry.key())) add_input(std::string(entry.key()), entry);
    }
    for (const json_view entry : root_.members_of("constants")) {
      declare(inputs_, entry);
      add_constant(entry);
    }
    run_steps(root_["steps"], std::nullopt, 0);
    made_.steps = made_.models.finish(outputs());
    for (const auto& [tensor, example] : examples_) {  // Only now are all types known.
      made_.examples[tensor] =
          declared_elements(example, made_.models.type_of(tensor), folder_, typed_bytes_);
    }
    return std::move(made_);
  }

 private:
  using declarations = std::map<std::string, json_view, std::less<>>;
  static constexpr std::string_view step_mark = "{step}";

  static bool has_step(std::string_view name) { return name.find(step_mark) != name.npos; }

  static std::string at_step(std::string_view name, std::size_t step) {
    if (!has_step(name)) return std::string(name);
    const auto mark = name.find(step_mark);
    return concat(name.substr(0, mark), step, name.substr(mark + step_mark.size()));
  }

  static void declare(declarations& known, json_view entry) {
    if (!known.emplace(entry.key(), entry).second) entry.fail("this name is given twice");
  }

  [[noreturn]] static void fail_to_find(json_view name, std::string_view text, const char* what,
                                        const auto& known) {
    name_suggester nearest(text);
    for (const auto& entry : known) nearest.consider(entry.first);
    name.fail("no ", what, " is called '", text, "'", nearest.hint());
  }

  tensor_id add_input(const std::string& name, json_view entry) {
    const port type = declared_type(entry);
    const auto kind = entry.find("kind");
    const std::string fields = own_fields(entry);
    const std::string kind_name(kind ? kind->string() : "input");
    const tensor_id tensor = at(entry, [&] {
      return made_.models.external(name, type.dtype, type.shape, kind_name, fields);
    });
    if (const auto example = entry.find("example")) examples_.emplace(tensor, *example);
    return tensors_[name] = tensor;
  }

  void add_constant(json_view entry) {
    allow_fields(entry, {"dtype", "shape", "value"});
    if (has_step(entry.key())) {
      entry.fail("a constant is the same in every step; give each its own name");
    }
    const port type = declared_type(entry);
    if (!bytes_of(type)) entry.fail("a constant needs a dtype and a shape");
    const byte_source elements = declared_elements(entry["value"], type, folder_, typed_bytes_);
    const std::string name(entry.key());
    tensors_[name] =
        at(entry, [&] { return made_.models.constant(name, type.dtype, *type.shape, elements); });
  }

  void run_steps(json_view steps, const std::optional<std::string>& phase, std::size_t step) {
    for (const json_view entry : steps.items()) {
      const auto inner = entry.find("steps");
      if (inner) {
        allow_fields(entry, {"steps", "repeat", "phase"});
      } else {
        allow_fields(entry, {"call", "inputs", "outputs", "repeat", "phase"});
      }
      const auto named = entry.find("phase");
      const auto own_phase = named ? std::optional<std::string>(named->string()) : phase;
      const auto repeat = entry.find("repeat");
      const std::size_t count = repeat ? repeat->count() : 1;
      if (count > max_pipeline_actions) refuse_length(entry);
      for (std::size_t turn = 0; turn < count; ++turn) {
        if (++turns_ > 16 * max_pipeline_actions) refuse_length(entry);
        if (inner) {
          run_steps(*inner, own_phase, step * count + turn);
        } else {
          run_call(entry, own_phase, step * count + turn);
        }
      }
    }
  }

  [[noreturn]] static void refuse_length(json_view entry) {
    entry.fail("the pipeline unfolds to more than ", max_pipeline_actions, " calls of shards");
  }

  void run_call(json_view entry, const std::optional<std::string>& phase, std::size_t step) {
    const std::string key(entry["call"].string());
    if (!models_.contains(key)) fail_to_find(entry["call"], key, "model", models_);
    composer::tensors inputs;
    for (const json_view name : entry.items_of("inputs")) {
      inputs.push_back(tensor_named(name, step));
    }
    const auto results = at(entry, [&] {
      if (!made_.models.has(key)) define(key, inputs);
      return within(concat("step ", step),
                    [&] { return made_.models.call(key, inputs, phase.value_or(key), step); });
    });
    actions_ += shard_counts_[key];
    if (actions_ > max_pipeline_actions) refuse_length(entry);

    const auto names = entry["outputs"].items();
    if (const auto count = std::ranges::distance(names);
        std::cmp_not_equal(count, results.size())) {
      entry["outputs"].fail("'", key, "' gives ", results.size(), ", but ", count,
                            " are named; write null for one that is not needed");
    }
    auto result = results.begin();
    for (const json_view name : names) {
      const tensor_id tensor = *result++;
      if (name.is(json_kind::null)) continue;
      tensors_[at_step(name.string(), step)] = tensor;
      if (has_step(name.string()) &&
          !series_[std::string(name.string())].emplace(step, tensor).second) {
        name.fail("'", at_step(name.string(), step),
                  "' is given twice, and the first would be lost");
      }
    }
  }

  tensor_id tensor_named(json_view name, std::size_t step) {
    const std::string text = at_step(name.string(), step);
    if (const auto found = tensors_.find(text); found != tensors_.end()) return found->second;
    const auto for_each_step = inputs_.find(name.string());
    if (for_each_step == inputs_.end()) fail_to_find(name, text, "tensor", tensors_);
    return add_input(text, for_each_step->second);
  }

  /// Reads and splits a model, with its symbols at the sizes of its first call.
  void define(const std::string& key, const composer::tensors& inputs) {
    model_entry wanted = declared_model(models_.at(key), folder_);
    model loaded = tools_->load(wanted.file, wanted.reading);
    if (bind_symbols(loaded.select(wanted.method), inputs, wanted.reading)) {
      loaded = tools_->load(wanted.file, wanted.reading);
    }
    if (wanted.splitting.budgets.empty() && !wanted.splitting.shards) {
      const auto shared = root_.find("budget");
      wanted.splitting.budgets = tools_->budgets;
      if (shared && tools_->budgets.empty()) wanted.splitting.budgets = {shared->bytes()};
    }
    partition parts = about(loaded.path(), [&] {
      return tools_->split(loaded.select(wanted.method), wanted.splitting);
    });
    shard_counts_[key] = parts.size();
    made_.models.define(key, std::move(loaded), wanted.method, std::move(parts));
  }

  /// Returns whether a size has changed.
  bool bind_symbols(const method& source, const composer::tensors& inputs,
                    read_options& reading) const {
    bool has_changed = false;
    auto input = inputs.begin();
    for (const value_id id : source.graph.inputs) {
      const value& wanted = source.graph.values[id];
      if (!wanted.literal.empty() || input == inputs.end()) continue;
      const auto& given = made_.models.type_of(*input++).shape;
      if (!wanted.shape || !given || given->size() != wanted.shape->size()) continue;
      for (std::size_t axis = 0; axis < given->size(); ++axis) {
        const dim& varying = (*wanted.shape)[axis];
        const auto size = (*given)[axis].size;
        if (!size || !std::ranges::contains(source.symbols, varying.symbol, &symbol::name)) {
          continue;
        }
        if (reading.dims.emplace(varying.symbol, *size).second && size != varying.size) {
          has_changed = true;
        }
      }
    }
    return has_changed;
  }

  std::vector<std::pair<std::string, tensor_id>> outputs() const {
    std::vector<std::pair<std::string, tensor_id>> named;
    for (const json_view name : root_["outputs"].items()) {
      const std::string text(name.string());
      if (const auto series = series_.find(text); series != series_.end()) {
        for (const auto& [step, tensor] : series->second) {
          named.emplace_back(at_step(text, step), tensor);
        }
      } else {
        if (!tensors_.contains(text)) fail_to_find(name, text, "tensor", tensors_);
        named.emplace_back(text, tensors_.at(text));
      }
    }
    return named;
  }

  json_view root_;
  std::filesystem::path folder_;
  const pipeline_tools* tools_;
  pipeline made_;
  declarations models_;
  declarations inputs_;                       // And constants.
  std::map<std::string, tensor_id> tensors_;  // What each name stands for now.
  std::map<std::string, std::map<std::size_t, tensor_id>> series_;
  std::map<std::string, std::size_t> shard_counts_;
  std::map<tensor_id, json_view> examples_;
  std::size_t actions_ = 0;
  std::size_t turns_ = 0;
  byte_count typed_bytes_ = 0;
};

}  // namespace detail

/// Reads a pipeline file, and splits its models. Errors name the file and the step.
inline pipeline read_pipeline(const std::filesystem::path& path, const pipeline_tools& tools) {
  const byte_source source = byte_source::open(path);
  return about(source.name(), [&] {
    const json_document document(source.bytes(), json_keys::any_case);
    return detail::pipeline_reader(document.root(), path.parent_path(), tools).read();
  });
}

}  // namespace fxgraph
