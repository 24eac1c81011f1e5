#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <numeric>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/core/graph.hpp>
#include <fxgraph/formats/tflite/contents.hpp>
#include <fxgraph/formats/tflite/table_copier.hpp>
#include <fxgraph/split/partition.hpp>

// A shard is its tables, then its weights. A flatbuffer's offsets point forward, so a buffer's data
// can lie past all that the builder holds and still be an ordinary vector, which every runtime
// reads. Only what would end near 2 GiB, beyond their reach, goes by its offset in the file.

namespace fxgraph::tflite {

/// The key of each shard's one signature.
inline constexpr std::string_view shard_signature = "serving_default";
/// Weights begin at a multiple of this.
inline constexpr std::uint64_t payload_alignment = 64;

/// Bytes to be copied to `distance` past the tables, with their 32-bit length just before them.
struct payload {
  byte_source bytes{};
  std::uint64_t distance = 0;
};

/// Numbers things in the order in which they are first asked for.
class numbering {
 public:
  std::int32_t operator()(std::int32_t old) {
    const auto [found, is_new] = numbers_.try_emplace(old, static_cast<std::int32_t>(olds_.size()));
    if (is_new) olds_.push_back(static_cast<std::uint32_t>(old));
    return found->second;
  }

  /// Collects `make(old)` for each, including those that `make` asks for.
  std::vector<built> build_each(auto make) {
    std::vector<built> made;
    while (made.size() < olds_.size()) made.push_back(make(std::uint32_t{olds_[made.size()]}));
    return made;
  }

 private:
  std::map<std::int32_t, std::int32_t> numbers_;
  std::vector<std::uint32_t> olds_;
};

/// The flatbuffer of one shard, without its weights. It holds just what its operators refer to,
/// directly or not. Requires a file that the reader has accepted.
class shard_tables {
 public:
  /// File offsets are right if `own_size` is the size of `bytes()`, which does not depend on it.
  /// Throws `input_error` for what cannot be copied.
  shard_tables(const byte_source& source, std::uint32_t subgraph, const graph& whole,
               const shard& part, std::uint64_t own_size)
      : file_(source), own_size_(own_size) {
    out_.Align(payload_alignment);  // The builder then pads its whole size to this.
    buffers_.push_back({});
    const built metadata = copy_metadata();
    subgraphs_(static_cast<std::int32_t>(subgraph));
    built signature;
    const built subgraphs = list(subgraphs_.build_each([&](std::uint32_t index) {
      tensors_ = {};
      if (index != subgraph) return copy_body(file_.subgraphs[index]);
      signature = make_signature(whole, part);
      return make_subgraph(file_.subgraphs[index], part.nodes, part.inputs, part.outputs);
    }));
    const built codes = list(codes_.build_each(
        [this](std::uint32_t index) { return copier_.copy({file_.codes[index], 'C'}); }));
    std::vector<built> buffers;
    buffers.reserve(buffers_.size());
    for (const payload& data : buffers_) buffers.push_back(make_buffer(data));
    const built root =
        make_table({{slot::operator_codes, codes},
                    {slot::subgraphs, subgraphs},
                    {slot::buffers, list(buffers)},
                    {slot::metadata, metadata},
                    {slot::signatures, list({signature})}},
                   {{slot::version, file_.root.scalar<std::int32_t>(slot::version)}});
    out_.Finish(root, identifier.data());
  }

  std::string_view bytes() const {
    return {reinterpret_cast<const char*>(out_.GetBufferPointer()), out_.GetSize()};
  }
  const std::vector<payload>& payloads() const { return payloads_; }

  /// What an index of the kind `letter` becomes. Asking brings the thing into the shard.
  std::int32_t index(char letter, std::int32_t old) {
    switch (letter) {
      case 't': return old == no_tensor ? old : tensors_(old);
      case 'g': return subgraphs_(old);
      case 'c': return codes_(old);
      case 'b': return buffer_for(file_.data(file_.root, old));
      // Old converters gave a bias the axis of its filter, which LiteRT refuses. It has just one.
      default: return rank_ == 1 ? 0 : old;
    }
  }

  /// What a file offset becomes. Asking brings its bytes into the shard.
  std::uint64_t address(const flat::table& fields, flat::field offset) {
    const byte_source bytes = file_.outside(fields, offset);
    if (bytes.size() == 0) return 0;
    const auto [found, is_new] = options_at_.try_emplace({bytes.offset(), bytes.size()});
    if (is_new) found->second = place(bytes).distance;
    return own_size_ + found->second;
  }

 private:
  payload place(const byte_source& bytes) {
    const std::uint64_t end =
        payloads_.empty() ? 0 : payloads_.back().distance + payloads_.back().bytes.size();
    const std::uint64_t blocks =
        (end + sizeof(std::uint32_t) + payload_alignment - 1) / payload_alignment;
    return payloads_.emplace_back(payload{bytes, blocks * payload_alignment});
  }

  std::int32_t buffer_for(const byte_source& bytes) {
    if (bytes.size() == 0) return 0;
    const auto [found, is_new] =
        buffer_at_.try_emplace(bytes.offset(), static_cast<std::int32_t>(buffers_.size()));
    if (is_new) buffers_.push_back(place(bytes));
    return found->second;
  }

  built make_buffer(const payload& data) {
    const auto start = out_.StartTable();
    if (data.distance + data.bytes.size() >= 2_GiB - max_tables_size - 1_MiB) {
      out_.AddElement<std::uint64_t>(vtable_entry(slot::offset), own_size_ + data.distance, 0);
      out_.AddElement<std::uint64_t>(vtable_entry(slot::size), data.bytes.size(), 0);
    } else if (data.bytes.size() > 0) {
      // The field will lie 4 bytes before all that is built, and the length 4 before the data.
      out_.Align(sizeof(std::uint32_t));
      out_.AddElement<std::uint32_t>(vtable_entry(slot::data),
                                     static_cast<std::uint32_t>(out_.GetSize() + data.distance), 0);
    }
    return out_.EndTable(start);
  }

  built list(const std::vector<built>& tables) { return out_.CreateVector(tables).Union(); }
  built text(std::string_view letters) { return out_.CreateString(letters).Union(); }

  built make_table(std::initializer_list<std::pair<flat::field, built>> targets,
                   std::initializer_list<std::pair<flat::field, std::int32_t>> numbers = {}) {
    const auto start = out_.StartTable();
    for (const auto& [place, target] : targets) out_.AddOffset(vtable_entry(place), target);
    for (const auto& [place, number] : numbers) out_.AddElement(vtable_entry(place), number, 0);
    return out_.EndTable(start);
  }

  /// Other entries describe the whole model's tensors and operators, and would mislead a runtime.
  built copy_metadata() {
    constexpr std::array kept{"min_runtime_version", "reduced_precision_support",
                              "keep_stablehlo_constant"};
    std::vector<built> entries;
    for (const flat::table& entry : file_.root.tables(slot::metadata)) {
      if (std::ranges::contains(kept, entry.string(slot::metadata_name)))
        entries.push_back(copier_.copy({entry, 'M'}));
    }
    return list(entries);
  }

  built make_signature(const graph& whole, const shard& part) {
    const auto ports = [&](const std::vector<value_id>& ids) {
      std::vector<built> made;
      made.reserve(ids.size());
      for (const value_id id : ids) {
        made.push_back(make_table({{slot::port_name, text(whole.values[id].name)}},
                                  {{slot::port_tensor, tensors_(static_cast<std::int32_t>(id))}}));
      }
      return list(made);
    };
    return make_table({{slot::signature_inputs, ports(part.inputs)},
                       {slot::signature_outputs, ports(part.outputs)},
                       {slot::signature_key, text(shard_signature)}});
  }

  built copy_body(const flat::table& from) {
    std::vector<node_id> all(from.tables(slot::operators).size());
    std::ranges::iota(all, 0);
    return make_subgraph(from, all, from.numbers<value_id>(slot::graph_inputs),
                         from.numbers<value_id>(slot::graph_outputs));
  }

  built tensor_list(const std::vector<value_id>& ids) {
    std::vector<std::int32_t> indices;
    indices.reserve(ids.size());
    for (const value_id id : ids) indices.push_back(index('t', static_cast<std::int32_t>(id)));
    return out_.CreateVector(indices).Union();
  }

  built make_subgraph(const flat::table& from, const std::vector<node_id>& nodes,
                      const std::vector<value_id>& inputs, const std::vector<value_id>& outputs) {
    const built input_list = tensor_list(inputs);
    const built output_list = tensor_list(outputs);
    const auto old_operators = from.tables(slot::operators);
    std::vector<built> operators;
    operators.reserve(nodes.size());
    for (const node_id id : nodes) operators.push_back(copy_operator(old_operators[id]));
    const auto old_tensors = from.tables(slot::tensors);
    const auto tensors =
        tensors_.build_each([&](std::uint32_t id) { return copy_tensor(old_tensors[id]); });
    return make_table({{slot::tensors, list(tensors)},
                       {slot::graph_inputs, input_list},
                       {slot::graph_outputs, output_list},
                       {slot::operators, list(operators)},
                       {slot::graph_name, text(from.string(slot::graph_name))}});
  }

  built copy_operator(const flat::table& op) {
    if (file_.kind_of(op).name == "DISPATCH_OP") {
      throw input_error(
          "it is compiled for an accelerator (DISPATCH_OP); split it before compiling");
    }
    return copier_.copy({op, 'R'});
  }

  built copy_tensor(const flat::table& tensor) {
    if (tensor.scalar<std::uint32_t>(slot::external_buffer) != 0) {
      throw input_error("weight '", tensor.string(slot::tensor_name),
                        "' is in an external buffer; convert the model with its weights inside");
    }
    rank_ = tensor.numbers<std::int32_t>(slot::shape).size();
    return copier_.copy({tensor, 'N'});
  }

  contents file_;
  std::uint64_t own_size_;
  flatbuffers::FlatBufferBuilder out_;
  table_copier<shard_tables> copier_{out_, *this};
  numbering subgraphs_;
  numbering codes_;
  numbering tensors_;     // Of the subgraph in hand.
  std::size_t rank_ = 0;  // Of the tensor in hand.
  std::vector<payload> payloads_;
  std::vector<payload> buffers_;
  std::map<std::uint64_t, std::int32_t> buffer_at_;  // By the offset of its bytes in the source.
  std::map<std::pair<std::uint64_t, byte_count>, std::uint64_t> options_at_;  // Their distances.
};

}  // namespace fxgraph::tflite
