#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <flatbuffers/flexbuffers.h>

#include <fxgraph/formats/model.hpp>
#include <fxgraph/formats/tflite/contents.hpp>
#include <fxgraph/formats/zip/archive.hpp>

namespace fxgraph::tflite {

/// Labels every byte of a file, and finds its delegates and the zip of files appended to it.
class section_finder {
 public:
  section_finder(const contents& file, model& target) : file_(&file), model_(&target) {}

  /// Returns the appended zip, if there is one. Checks every offset in the file on its way.
  std::optional<zip::archive> map_bytes() {
    walk({file_->root, 'm'}, [this](const flat::table& fields, flat::field place, char letter) {
      extend_tables(fields, place, letter);
    });
    for (const flat::table& subgraph : file_->subgraphs) {
      for (const flat::table& tensor : subgraph.tables(slot::tensors)) claim_tensor(tensor);
      for (const flat::table& op : subgraph.tables(slot::operators)) claim_operator(op);
    }
    claim_other_buffers();

    byte_map claimed;
    std::uint64_t end = tables_end_;
    for (const auto& [place, label] : claims_) {
      claimed.add(label, place.first, place.second);
      end = std::max(end, place.first + place.second);
    }
    auto appended = within("the appended files", [&] { return map_zip(end, claimed); });
    claimed.tile(file_->source.size(), "");
    byte_map& map = model_->files.front().map;
    for (const labelled_range& range : claimed.ranges()) {
      range.label.empty() ? label_gap(range, map) : map.add(range.label, range.offset, range.size);
    }
    return appended;
  }

 private:
  /// No field says where the flatbuffer ends, but only a few small tables can follow this mark.
  static constexpr std::uint64_t last_tables_size = 256;

  void extend_tables(const flat::table& fields, flat::field place, char letter) {
    if (!fields.has(place)) return;
    if (const unsigned width = element_width(letter); width > 0) {
      const byte_source vector = elements(fields, place, width);
      tables_end_ = std::max(tables_end_, vector.offset() + vector.size());
    } else if (const table_type* type = nested_type(letter);
               type && type->reached_by == link::list) {
      std::uint64_t at = fields.bytes(place).offset();
      for (const std::uint32_t distance : fields.numbers<std::uint32_t>(place)) {
        tables_end_ = std::max(tables_end_, std::exchange(at, at + sizeof(distance)) + distance);
      }
    }
  }

  byte_source elements(const flat::table& fields, flat::field place, unsigned width) const {
    const byte_source first = fields.bytes(place);
    return file_->source.slice(first.offset(), first.size() * width, place.name);
  }

  /// Returns whether these bytes had no owner yet.
  bool claim(std::string_view label, const byte_source& bytes) {
    return bytes.size() > 0 && claims_.try_emplace({bytes.offset(), bytes.size()}, label).second;
  }

  void claim_tensor(const flat::table& tensor) {
    claim(section::tensors, file_->data(tensor, slot::buffer));
    const auto claim_vectors = [&](flat::field part, char type, std::string_view label) {
      if (!tensor.has(part)) return;
      walk({tensor[part], type}, [&](const flat::table& fields, flat::field place, char letter) {
        if (const unsigned width = element_width(letter); width > 0)
          claim(label, elements(fields, place, width));
      });
    };
    claim_vectors(slot::quantization, 'q', "quantization");
    claim_vectors(slot::sparsity, 'p', "sparse_indices");
  }

  void claim_operator(const flat::table& op) {
    const operator_kind& kind = file_->kind_of(op);
    byte_source blob = file_->custom_options(op);
    if (kind.family != op_family::delegate || kind.name == "DISPATCH_OP")
      claim("custom_options", blob);
    if (kind.family != op_family::delegate) return;
    if (kind.name == "DISPATCH_OP") blob = bytecode(op, blob);
    if (!claim(section::delegates, blob)) return;
    model_->delegates.push_back(
        {detail::concat("delegate_", model_->delegates.size()), kind.name, blob.size()});
  }

  /// The options of a DISPATCH_OP are a FlexBuffer that says where its compiled code is.
  byte_source bytecode(const flat::table& op, const byte_source& options) const {
    constexpr std::uint64_t longest = 4_KiB;  // They hold two numbers and a name.
    if (options.size() > longest) op.fail("the options of its DISPATCH_OP are over 4 KiB long");
    const std::string_view text = options.bytes();
    const std::vector<std::uint8_t> aligned(text.begin(), text.end());
    std::vector<std::uint8_t> visited;
    if (!flexbuffers::VerifyBuffer(aligned.data(), aligned.size(), &visited)) {
      op.fail("the options of its DISPATCH_OP are damaged");
    }
    const auto fields = flexbuffers::GetRoot(aligned).AsMap();
    const auto number = [&](const char* key) {
      if (!fields[key].IsIntOrUint()) op.fail("the options of its DISPATCH_OP lack ", key);
      return fields[key].AsUInt64();
    };
    return file_->source.slice(number("bytecode_offset"), number("bytecode_size"), "compiled code");
  }

  void claim_other_buffers() {
    const flat::table& root = file_->root;
    for (const flat::table& entry : root.tables(slot::metadata))
      claim("metadata", file_->data(entry, slot::metadata_buffer));
    for (const auto index : root.numbers<std::int32_t>(slot::metadata_buffers))
      claim("metadata", file_->data(root, index));
    for (const flat::table& buffer : file_->buffers)
      claim(section::unreferenced, file_->bytes_in(buffer));
  }

  std::optional<zip::archive> map_zip(std::uint64_t end, byte_map& map) const {
    const byte_source& source = file_->source;
    const std::string_view next = source.bytes().substr(end, last_tables_size);
    const auto start = std::min(next.find(zip::local_signature), next.find(zip::end_signature));
    if (start == std::string_view::npos) return std::nullopt;
    zip::archive files = open_zip(source.slice(end + start, source.size() - end - start, "it"));
    files.map_bytes(map, [&](const zip::entry&, const zip::blob& data) {
      map.add("appended_files", data.packed.offset(), data.packed.size());
    });
    return files;
  }

  /// Its offsets count from its own start if `cat` appended it, and from the file's if a zip tool
  /// did.
  zip::archive open_zip(const byte_source& tail) const try {
    return zip::archive(tail);
  } catch (const input_error&) {
    return zip::archive(file_->source);
  }

  void label_gap(const labelled_range& gap, byte_map& map) const {
    const std::uint64_t end = gap.offset + gap.size;
    std::uint64_t rest = std::clamp(tables_end_, gap.offset, end);
    if (gap.offset <= tables_end_ && end - rest <= last_tables_size) rest = end;
    map.add(section::graph, gap.offset, rest - gap.offset);
    const std::uint64_t alignment = end == file_->source.size() ? 0 : end & (~end + 1);
    const bool is_padding = end - rest < std::max<std::uint64_t>(alignment, 128);
    map.add(is_padding ? section::padding : section::unreferenced, rest, end - rest);
  }

  const contents* file_;
  model* model_;
  std::uint64_t tables_end_ = 0;
  std::map<std::pair<std::uint64_t, byte_count>, std::string_view> claims_;
};

}  // namespace fxgraph::tflite
