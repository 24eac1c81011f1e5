#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/formats/executorch/byte_ledger.hpp>
#include <fxgraph/formats/executorch/delegate.hpp>
#include <fxgraph/formats/pt2/graph_reader.hpp>
#include <fxgraph/formats/pt2/non_finite.hpp>
#include <fxgraph/formats/zip/blob.hpp>

// In an ETRecord, the first argument of a delegate call is a string of JSON: the blob, the graph
// that it was compiled from, and its named data, which is a string of JSON again.

namespace fxgraph::executorch {

/// The bytes that a string encodes. Throws `input_error`.
inline std::string decode_base64(json_view field) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  std::uint32_t bits = 0;
  unsigned held = 0;
  for (const char letter : field.string().substr(0, field.string().find('='))) {
    const std::size_t digit = digits.find(letter);
    if (digit == std::string_view::npos) field.fail("expected base64");
    bits = bits << 6U | static_cast<std::uint32_t>(digit);
    held += 6;
    if (held < 8) continue;
    held -= 8;
    bytes += static_cast<char>(bits >> held);
  }
  return bytes;
}

/// Adds the delegates of one graph of an ETRecord to its model.
class lowered_reader {
 public:
  /// `entry` is the graph's JSON in the archive.
  lowered_reader(model& loaded, zip::blob entry, byte_ledger& ledger,
                 const delegate_readers& readers)
      : model_(&loaded), entry_(std::move(entry)), ledger_(&ledger), readers_(&readers) {}

  /// `target` must be what `pt2::graph_reader` made of `fields`.
  void add_delegates(json_view fields, graph& target) {
    auto call = target.nodes.begin();
    for (const json_view written : fields["nodes"].items()) {
      auto body = call->bodies.begin();
      std::optional<json_view> lowered;
      for (const json_view argument : written["inputs"].items()) {
        const json_view chosen = pt2::alternative(argument["arg"]);
        if (chosen.key() == "as_graph") add_delegates(chosen["graph"], *body++);
        if (chosen.key() == "as_string" && !lowered) lowered = chosen;
      }
      if (call->family == op_family::delegate && lowered) {
        within(call->name, [&] { add_delegate(lowered->string(), *call, target); });
      }
      ++call;
    }
  }

 private:
  /// Labels a run of base64 and returns its length on disk. No level of JSON escapes such text, so
  /// it stands in the file as it is. Runs must be claimed in the order of the file.
  byte_count claim(std::string_view label, std::string_view text) {
    if (entry_.method != zip::stored || !is_in_step_) return 0;
    if (text.contains('"')) throw input_error("its ", label, " are not base64");
    const std::string_view bytes = entry_.packed.bytes();
    // Only a string's start can match, which keeps the search linear.
    for (auto at = bytes.find('"', cursor_); at != std::string_view::npos;
         at = bytes.find('"', at + 1)) {
      if (!bytes.substr(at + 1).starts_with(text)) continue;
      cursor_ = at + 1 + text.size();
      ledger_->claim(label, entry_.packed.slice(at + 1, text.size(), label));
      return text.size();
    }
    is_in_step_ = false;
    return 0;
  }

  void add_delegate(std::string_view text, node& call, graph& owner) {
    const std::optional<std::string> quoted = pt2::quote_non_finite(text);
    const json_document document(quoted ? *quoted : text);
    const json_view fields = document.root();
    const auto blob = byte_source::own("processed_bytes", decode_base64(fields["processed_bytes"]));
    const std::string backend_id(fields["backend_id"].string());
    delegate_contents contents = readers_->read(backend_id, blob);
    const std::string& argument = call.attributes.front().name;
    const delegate_blob& added = model_->delegates.emplace_back(delegate_blob{
        argument.empty() ? detail::concat("lowered_module_", model_->delegates.size()) : argument,
        backend_id, blob.size(), claim(section::delegates, fields["processed_bytes"].string()),
        std::move(contents.details)});
    note_delegate(call, added, model_->delegates.size() - 1);
    call.bodies.push_back(read_original(fields["original_module"]));

    for (const char* field : {"original_state_dict", "original_constants"}) {
      if (const auto saved = fields.find(field)) claim("delegate_sources", saved->string());
    }
    if (const auto store = fields.find("named_data_store")) {
      add_named_data(json_document(store->string()).root(), contents, added.name, call, owner);
    }
  }

  static graph read_original(json_view program) {
    const read_options options;
    pt2::program_context context{pt2::symbol_table(program, options), true};
    return pt2::graph_reader::read_body(program["graph_module"]["graph"], context).first;
  }

  void add_named_data(json_view store, const delegate_contents& contents, const std::string& name,
                      node& call, graph& owner) {
    std::vector<delegate_constant> buffers;
    const std::size_t first = model_->storages.size();
    for (const json_view buffer : store["buffers"].items()) {
      const json_view encoded = buffer.is(json_kind::object) ? buffer["buffer"] : buffer;
      const std::string_view text = encoded.string();
      buffers.push_back({.bytes = (text.find_last_not_of('=') + 1) * 3 / 4});
      model_->storages.push_back(
          {.disk_bytes = claim(section::tensors, text), .is_anonymous = true});
    }
    std::map<std::string_view, const delegate_constant*> described;
    for (const delegate_constant& constant : contents.constants)
      described[constant.key] = &constant;
    const auto describe = [&](json_view entry) {
      const std::size_t index =
          (entry.is(json_kind::object) ? entry["buffer_index"] : entry).count();
      if (index >= buffers.size()) entry.fail("there is no such buffer");
      if (const auto found = described.find(entry.key()); found != described.end()) {
        buffers[index].dtype = found->second->dtype;
        buffers[index].shape = found->second->shape;
      }
    };
    for (const json_view entry : store.members_of("pte_data")) describe(entry);
    for (const json_view file : store.members_of("external_data")) {
      for (const json_view entry : file.members()) describe(entry);
    }
    for (std::size_t i = 0; i < buffers.size(); ++i) {
      call.inputs.push_back(static_cast<value_id>(owner.values.size()));
      owner.values.push_back(
          weight_of(buffers[i], detail::concat(name, "/constant_", i), first + i));
    }
  }

  model* model_;
  zip::blob entry_;
  byte_ledger* ledger_;
  const delegate_readers* readers_;
  std::size_t cursor_ = 0;
  bool is_in_step_ = true;
};

}  // namespace fxgraph::executorch
