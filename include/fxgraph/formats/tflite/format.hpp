#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/formats/tflite/graph_reader.hpp>
#include <fxgraph/formats/tflite/sections.hpp>
#include <fxgraph/formats/tflite/writer.hpp>

namespace fxgraph {
namespace tflite {

/// The file neither names its varying dimensions nor relates them, so one symbol stands for all.
inline constexpr std::string_view varying_symbol = "dynamic";

/// Reads a whole file. Each signature is a method, and so is each other subgraph that nothing
/// calls.
class file_reader {
 public:
  file_reader(const byte_source& source, const read_options& options)
      : model_{.files = {{source}}}, file_(source), shared_{file_, {file_, model_.storages}} {
    if (const auto given = options.dims.find(varying_symbol); given != options.dims.end())
      assumed_size_ = given->second;
  }

  /// Call it once. Throws `input_error` for a file that is damaged or past a limit.
  model read() {
    constexpr std::uint32_t known_version = 3;
    if (const auto version = file_.root.scalar<std::uint32_t>(slot::version);
        version != known_version) {
      throw input_error("its schema version is ", version, "; only ", known_version, " is read");
    }
    origin_->source = file_.source;
    origin_->appended = section_finder(file_, model_).map_bytes();
    find_calls();
    for (const flat::table& signature : file_.root.tables(slot::signatures)) {
      const auto index =
          checked_index(signature, signature.scalar<std::uint32_t>(slot::signature_graph),
                        is_used_.size(), "subgraph");
      add_method(std::string(signature.string(slot::signature_key)), index, signature);
    }
    if (model_.methods.empty() && !is_used_.empty()) add_method("main", 0);
    for (std::uint32_t index = 0; index < is_used_.size(); ++index) {
      if (!is_used_[index]) add_uncalled(index);
    }
    return std::move(model_);
  }

 private:
  void find_calls() {
    is_used_.resize(file_.subgraphs.size());
    for (const flat::table& subgraph : file_.subgraphs) {
      for (const flat::table& op : subgraph.tables(slot::operators)) {
        for (const std::uint32_t index : file_.called_by(op)) is_used_[index] = true;
        if (file_.kind_of(op).is_opaque) opaque_operator_ = file_.kind_of(op).name;
      }
    }
  }

  void add_uncalled(std::uint32_t index) {
    add_method(detail::concat("subgraph_", index), index);
    if (!opaque_operator_) return;
    origin_->obstacle = detail::concat("nothing that fxgraph can read calls subgraph ", index,
                                       ", so an operator such as '", *opaque_operator_,
                                       "' may; a shard would lack it");
  }

  void add_method(std::string name, std::uint32_t index,
                  const std::optional<flat::table>& signature = {}) {
    is_used_[index] = true;
    method made{.name = name.empty() ? detail::concat("subgraph_", index) : std::move(name),
                .writer = std::make_shared<writer>(origin_, index)};
    shared_.has_variables = false;
    shared_.varying = {};  // If no input varies, a size that does depends on the data.
    if (has_varying_input(file_.subgraphs[index])) {
      shared_.varying = dim(std::string(varying_symbol), assumed_size_);
      made.symbols.push_back(
          {std::string(varying_symbol), assumed_size_, "every dimension that varies"});
    }
    made.graph = within(made.name, [&] { return graph_reader(shared_, index).read(signature); });
    if (shared_.has_variables) {
      made.side_effect = "has variables";
      made.notes.emplace_back(
          "the model has variables: their shard must stay loaded between runs, and no other "
          "signature shares them");
    }
    model_.methods.push_back(std::move(made));
  }

  static bool has_varying_input(const flat::table& subgraph) {
    const auto tensors = subgraph.tables(slot::tensors);
    return std::ranges::any_of(subgraph.numbers<std::int32_t>(slot::graph_inputs), [&](auto index) {
      const flat::table& input = tensors[checked_index(subgraph, index, tensors.size(), "tensor")];
      return std::ranges::contains(input.numbers<std::int32_t>(slot::shape_signature), -1);
    });
  }

  model model_;
  contents file_;
  reading shared_;
  std::shared_ptr<origin> origin_ = std::make_shared<origin>();
  std::uint64_t assumed_size_ = 1;  // What converters put in place of such a dimension.
  std::vector<bool> is_used_;       // By subgraph.
  std::optional<std::string> opaque_operator_;
};

}  // namespace tflite

/// What LiteRT and TensorFlow Lite run.
struct tflite_format {
  static constexpr std::string_view key = "tflite";

  static bool recognises(const byte_source& source) {
    return flat::has_identifier(source.bytes(), tflite::identifier);
  }

  static model read(const byte_source& source, const read_options& options) {
    return tflite::file_reader(source, options).read();
  }
};

}  // namespace fxgraph
