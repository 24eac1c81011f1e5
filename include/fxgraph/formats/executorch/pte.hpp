#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/formats/executorch/data_store.hpp>
#include <fxgraph/formats/executorch/method_reader.hpp>
#include <fxgraph/formats/executorch/xnnpack.hpp>

namespace fxgraph {
namespace executorch {

/// Reads a program: finds the data of its tensors and delegates, and labels every byte.
class program_reader {
 public:
  program_reader(const byte_source& source, const delegate_readers& readers)
      : model_{.files = {{source}}},
        file_(open_program(source)),
        tables_(file_.tables),
        root_(tables_.root()),
        segments_(file_.segments(root_, slot::segments)),
        constant_buffers_(root_.tables(slot::constant_buffers)),
        inline_blobs_(root_.tables(slot::inline_blobs)),
        store_(model_),
        readers_(&readers),
        room_for_blobs_(4 * source.size()),
        room_for_copies_((std::size_t{1} << 19) + file_.tables.size() / 4) {}

  /// Call it once. Throws `input_error`.
  model read() {
    if (const auto constants = root_.find(slot::constant_segment)) constants_ = divide(*constants);
    for (const flat::table& entry : root_.tables(slot::mutable_segments)) {
      initial_values_.push_back(divide(entry));
    }
    for (const flat::table& entry : root_.tables(slot::named_data)) {
      store_.offer(entry.string(slot::key), segment_of(entry, slot::key_segment));
    }
    for (const flat::table& fields : plans_of(root_)) {
      within(detail::concat("method ", read_name(fields, slot::plan_name)),
             [&] { add_method(fields); });
    }
    add_unclaimed_data();
    map_bytes();
    return std::move(model_);
  }

 private:
  /// A segment that holds many tensors. Only their offsets are stored; number 0 is a placeholder.
  struct divided_segment {
    byte_source whole{};
    std::vector<std::uint64_t> offsets{};
  };

  const byte_source& segment_of(const flat::table& owner, flat::field index) const {
    return item_at(segments_, owner.scalar<std::uint32_t>(index), owner, "segment");
  }

  divided_segment divide(const flat::table& fields) const {
    auto offsets = fields.numbers<std::uint64_t>(slot::offsets);
    if (offsets.size() <= 1) return {};
    return {segment_of(fields, slot::parent_segment), std::move(offsets)};
  }

  static byte_source part_of(const divided_segment& segment, std::size_t index,
                             const evalue& tensor) {
    const auto start = item_at(segment.offsets, index, tensor.fields, "constant");
    const auto next =
        index + 1 < segment.offsets.size() ? segment.offsets[index + 1] : segment.whole.size();
    return segment.whole.slice(start, tensor.bytes.value_or(std::max(next, start) - start),
                               detail::concat("constant ", index));
  }

  byte_source data_of(const evalue& tensor, std::size_t index,
                      const std::optional<flat::table>& extra) const {
    if (tensor.place) {
      const auto segment = extra ? extra->scalar<std::uint64_t>(slot::mutable_segment) : 0;
      return part_of(item_at(initial_values_, segment, tensor.fields, "mutable segment"), index,
                     tensor);
    }
    if (!constants_.offsets.empty()) return part_of(constants_, index, tensor);
    const byte_source buffer =
        item_at(constant_buffers_, index, tensor.fields, "constant").bytes(slot::inline_bytes);
    return buffer.slice(0, tensor.bytes.value_or(buffer.size()),
                        detail::concat("constant ", index));
  }

  /// The weight that a tensor is, if it has stored data.
  std::optional<value> weight_of(const evalue& tensor) {
    const auto extra = tensor.fields.find(slot::extra);
    const auto index = tensor.fields.scalar<std::uint32_t>(slot::data_index);
    const bool is_external = extra && extra->scalar<std::uint8_t>(slot::is_external) != 0;
    if (!is_external && index == 0) return std::nullopt;
    value weight{.name = std::string(extra ? read_name(*extra, slot::tensor_name) : ""),
                 .bytes = tensor.bytes,
                 .kind = value_kind::weight,
                 .dtype = dtype_of_code(tensor.scalar_type),
                 .shape = tensor.shape};
    const std::size_t id =
        is_external ? store_.ask(weight.name) : store_.at(data_of(tensor, index, extra));
    if (weight.name.empty()) {
      weight.name = store_.name(id, detail::concat(tensor.place ? "buffer_" : "constant_", index));
    }
    weight.storage = storage_info{id};
    weight.is_buffer = tensor.place.has_value();
    claimed_.insert(id);
    return weight;
  }

  const known_delegate& delegate_of(const flat::table& fields) {
    const flat::table reference = fields[slot::processed];
    const auto index = reference.scalar<std::uint32_t>(slot::blob_index);
    const bool is_in_segment = reference.scalar<std::uint8_t>(slot::is_in_segment) != 0;
    const byte_source blob =
        is_in_segment ? segment_of(reference, slot::blob_index)
                      : item_at(inline_blobs_, index, reference, "blob").bytes(slot::inline_bytes);
    const std::string backend_id(read_name(fields, slot::backend_id));
    const auto [found, is_new] = delegates_.try_emplace({blob.offset(), backend_id});
    if (!is_new) return found->second;

    if (blob.size() > room_for_blobs_) reference.fail("the delegates' blobs overlap");
    room_for_blobs_ -= blob.size();

    const std::string name = detail::concat("delegate_", blobs_.size());
    delegate_contents contents = within(name, [&] { return readers_->read(backend_id, blob); });
    known_delegate& known = found->second = {blobs_.size(), std::move(contents.body)};
    for (const delegate_constant& constant : contents.constants) {
      const std::size_t id = constant.data ? store_.at(*constant.data) : store_.ask(constant.key);
      const auto made_up = detail::concat(name, "/constant_", known.weights.size());
      known.weights.push_back(executorch::weight_of(constant, store_.name(id, made_up), id));
      claimed_.insert(id);
    }
    const std::size_t parts = known.body ? known.body->values.size() + known.body->nodes.size() : 0;
    known.copy_cost = known.weights.size() + parts;
    room_for_copies_ += known.copy_cost;
    blobs_.push_back(blob);
    model_.delegates.push_back(
        {.name = name, .backend_id = backend_id, .details = std::move(contents.details)});
    return known;
  }

  void add_method(const flat::table& fields) {
    const execution_plan plan(fields);
    plan_links links;
    for (evalue_id id = 0; id < plan.values.size(); ++id) {
      auto weight = plan.values[id].is_tensor() ? weight_of(plan.values[id]) : std::nullopt;
      if (weight) links.weights.emplace(id, std::move(*weight));
    }
    for (const flat::table& entry : plan.delegates) links.delegates.push_back(&delegate_of(entry));
    model_.methods.push_back(method_reader(plan, links, model_.delegates, room_for_copies_).read());
  }

  /// Named data that only an opaque blob refers to.
  void add_unclaimed_data() {
    for (std::size_t id = 0; id < model_.storages.size(); ++id) {
      if (claimed_.contains(id)) continue;
      for (const std::string& key : model_.storages[id].keys) {
        model_.loose_weights.push_back({.name = key,
                                        .bytes = model_.storages[id].disk_bytes,
                                        .kind = value_kind::weight,
                                        .storage = storage_info{id}});
      }
    }
  }

  void map_bytes() {
    byte_ledger ledger;
    store_.label(ledger);
    for (std::size_t i = 0; i < blobs_.size(); ++i) {
      model_.delegates[i].bytes = ledger.fill(section::delegates, blobs_[i]);
    }
    ledger.fill(section::padding, constants_.whole);
    for (const divided_segment& segment : initial_values_)
      ledger.fill(section::padding, segment.whole);
    file_.label_rest(segments_, ledger);
    model_file& whole = model_.files.front();
    ledger.copy_to(whole.map);
    whole.map.tile(whole.source.size(), "test_cases");  // Only a bundle has anything left.
  }

  model model_;
  container file_;
  flat::buffer tables_;
  flat::table root_;
  std::vector<byte_source> segments_;
  std::vector<flat::table> constant_buffers_;
  std::vector<flat::table> inline_blobs_;
  divided_segment constants_;
  std::vector<divided_segment> initial_values_;
  data_store store_;
  std::set<std::size_t> claimed_;
  const delegate_readers* readers_;
  byte_count room_for_blobs_;  // Backends may share a blob, which is then read for each.
  std::size_t room_for_copies_;
  std::map<std::pair<std::uint64_t, std::string>, known_delegate> delegates_;
  std::vector<byte_source> blobs_;
};

}  // namespace executorch

/// An ExecuTorch program, alone or bundled with its test cases.
struct pte_format {
  static constexpr std::string_view key = "pte";
  delegate_readers delegates{builtin_delegates{}};

  static bool recognises(const byte_source& source) { return executorch::is_program(source); }

  model read(const byte_source& source, const read_options& /*options*/) const {
    return executorch::program_reader(source, delegates).read();
  }
};

}  // namespace fxgraph
