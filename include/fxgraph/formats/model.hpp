#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <fxgraph/core/graph.hpp>
#include <fxgraph/core/names.hpp>
#include <fxgraph/formats/byte_map.hpp>
#include <fxgraph/formats/io/byte_source.hpp>
#include <fxgraph/formats/notes.hpp>
#include <fxgraph/formats/shard_writer.hpp>

namespace fxgraph {

/// A dimension that varies at run time.
struct symbol {
  std::string name{};
  std::optional<std::uint64_t> size{};  ///< What the sizes in the graph assume.
  std::string origin{};                 ///< Such as "dimension 0 of x".
};

/// One graph of a model: a method, or a signature.
struct method {
  std::string name{};
  fxgraph::graph graph{};
  std::vector<symbol> symbols{};
  std::shared_ptr<const shard_writer> writer{};  ///< Null if the format has none.
  std::vector<std::string> notes{};           ///< What had to be assumed that can change a split.
  std::optional<byte_count> planned_bytes{};  ///< The memory that the file sets aside to run it.
  bool is_earlier_stage = false;              ///< Of an export; another graph stands for the model.
  /// What a call changes that no tensor of a plan shows, such as "writes to an input".
  std::string side_effect{};
};

/// A run of stored weights. `storage_info::id` is its index in `model::storages`.
struct stored_data {
  std::optional<byte_count> disk_bytes{};  ///< Unknown if they are in a file that is not at hand.
  std::optional<byte_source> raw{};        ///< Its bytes, if the file holds them as plain elements.
  std::vector<std::string> keys{};  ///< By which one file asks for it, and another offers it.
  bool is_anonymous = false;        ///< The file has no name for it, so the reader made one up.
};

/// What a backend's deserializer has to say about a blob.
using delegate_details = std::map<std::string, std::variant<std::int64_t, std::string>>;

/// The part of a program that a backend compiled for itself.
struct delegate_blob {
  std::string name{};
  std::string backend_id{};
  byte_count bytes = 0;  ///< Without the weights in it that are listed as tensors.
  std::optional<byte_count> encoded_bytes{};  ///< On disk, if the file holds it as text.
  delegate_details details{};
};

/// Something stored that is not a tensor, such as an epoch or an instance of a class.
struct stored_object {
  std::string name{};
  std::string type{};
};

/// One file of a model, and what each of its bytes is for.
struct model_file {
  byte_source source{};
  byte_map map{};
};

/// What a reader makes of a file. It keeps the file open.
struct model {
  std::string format{};
  std::vector<model_file> files{};  ///< The one that was opened, then any that it refers to.
  std::vector<method> methods{};
  std::vector<stored_data> storages{};
  std::vector<delegate_blob> delegates{};
  std::vector<stored_object> objects{};
  std::vector<value> loose_weights{};  ///< Stored, but part of no graph that could be read.

  /// The name of the file that was opened.
  const std::string& path() const { return files.front().source.name(); }

  /// The delegate that a node calls, if it calls one.
  const delegate_blob* delegate_of(const node& call) const {
    const attribute* noted =
        call.family == op_family::delegate ? find_note(call, note::delegate) : nullptr;
    if (noted == nullptr) return nullptr;
    std::size_t index = delegates.size();
    std::from_chars(noted->text.data(), noted->text.data() + noted->text.size(), index);
    return index < delegates.size() ? &delegates[index] : nullptr;
  }

  /// The method of this name; with no name, the only one. Throws `input_error`, listing them.
  const method& select(std::string_view name = {}) const {
    if (name.empty() && std::ranges::count(methods, false, &method::is_earlier_stage) == 1) {
      return *std::ranges::find(methods, false, &method::is_earlier_stage);
    }
    std::vector<std::string_view> names;
    for (const method& candidate : methods) {
      if (!name.empty() && candidate.name == name) return candidate;
      names.push_back(candidate.name);
    }
    const auto problem =
        name.empty() ? "choose a method" : detail::concat("no method '", name, "'");
    const std::string list = joined(names);
    throw input_error(path(), ": ", problem, "; it has: ", list.empty() ? "none" : list);
  }
};

/// Whether a graph has weights and nothing else.
inline bool is_checkpoint(const graph& whole) {
  return whole.nodes.empty() && whole.inputs.empty() && whole.outputs.empty() &&
         !whole.values.empty();
}

/// What a reader is told besides the file.
struct read_options {
  /// Sizes for symbolic dimensions, in place of those that the file suggests.
  std::map<std::string, std::uint64_t, std::less<>> dims{};
};

}  // namespace fxgraph
