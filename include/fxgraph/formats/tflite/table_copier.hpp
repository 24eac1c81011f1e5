#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>
#include <vector>

#include <flatbuffers/flatbuffer_builder.h>

#include <fxgraph/core/bytes.hpp>
#include <fxgraph/formats/tflite/walk.hpp>

namespace fxgraph::tflite {

/// The most that a shard's tables may take, weights apart.
inline constexpr byte_count max_tables_size = 256_MiB;

/// A finished table, vector or string of a builder.
using built = flatbuffers::Offset<void>;

/// Where a builder wants the field.
constexpr flatbuffers::voffset_t vtable_entry(flat::field place) {
  return static_cast<flatbuffers::voffset_t>(4 + 2 * place.slot);
}

/// Says what an index or an offset becomes in the copy.
template <class R>
concept renumbering = requires(R& numbers, const flat::table& fields, flat::field place) {
  { numbers.index('t', std::int32_t{}) } -> std::same_as<std::int32_t>;
  { numbers.address(fields, place) } -> std::same_as<std::uint64_t>;
};

/// Copies tables of any type into a new flatbuffer, by their layouts.
template <class Renumbering>
class table_copier {
 public:
  table_copier(flatbuffers::FlatBufferBuilder& out, Renumbering& numbers)
      : out_(&out), numbers_(&numbers) {
    static_assert(renumbering<Renumbering>);
    out.ForceDefaults(true);  // The layouts know no defaults, so what is present stays present.
  }

  /// Throws `input_error` for a field that is newer than the layouts.
  built copy(const record& from) {
    if (from.is_too_new()) {
      from.fields.fail("it holds a field of ", from.name,
                       " that is newer than this fxgraph, so it cannot be copied");
    }
    const std::string_view layout = *from.layout;
    std::vector<built> targets(layout.size());  // A builder takes a table's targets first.
    for (unsigned index = 0; index < layout.size(); ++index) {
      if (from.fields.has({index, from.name})) targets[index] = copy_target(from, index);
    }
    const auto start = out_->StartTable();
    for (unsigned index = 0; index < layout.size(); ++index) {
      const flat::field place{index, from.name};
      out_->AddOffset(vtable_entry(place), targets[index]);
      copy_scalar(from.fields, place, layout[index]);
    }
    return out_->EndTable(start);
  }

 private:
  built copy_target(const record& from, unsigned index) {
    const char letter = (*from.layout)[index];
    const flat::field place{index, from.name};
    if (const table_type* type = nested_type(letter)) {
      std::vector<built> children;
      for (const record& child : from.children(index)) children.push_back(copy(child));
      if (type->reached_by == link::list) return out_->CreateVector(children).Union();
      return children.empty() ? built() : children.front();
    }
    if (element_width(letter) == 0) return {};
    if (out_->GetSize() + from.fields.bytes(place).size() * element_width(letter) >
        max_tables_size) {
      throw input_error("a shard's graph would take over ", format_bytes(max_tables_size));
    }
    switch (letter) {
      case 's': return out_->CreateString(from.fields.string(place)).Union();
      case 'B': return copy_vector<std::uint8_t>(from.fields, place);
      case 'H': return copy_vector<std::uint16_t>(from.fields, place);
      case 'I': return copy_vector<std::uint32_t>(from.fields, place);
      case 'L': return copy_vector<std::uint64_t>(from.fields, place);
      default: return copy_indices(from.fields, place, letter == 'T' ? 't' : 'g');
    }
  }

  template <class Number>
  built copy_vector(const flat::table& fields, flat::field place) {
    const auto numbers = fields.numbers<Number>(place);
    // The schema asks for 16 at most, and kernels read some byte vectors as wider numbers.
    if (sizeof(Number) < 4) out_->ForceVectorAlignment(numbers.size(), sizeof(Number), 16);
    return out_->CreateVector(numbers).Union();
  }

  built copy_indices(const flat::table& fields, flat::field place, char letter) {
    auto indices = fields.numbers<std::int32_t>(place);
    for (std::int32_t& index : indices) index = numbers_->index(letter, index);
    return out_->CreateVector(indices).Union();
  }

  void copy_scalar(const flat::table& fields, flat::field place, char letter) {
    const auto add = [&](auto number) {
      out_->AddElement(vtable_entry(place), number, decltype(number){});
    };
    if (std::string_view("tgbcz").contains(letter)) {
      // An absent index is 0, which may become another.
      const std::int32_t index = numbers_->index(letter, fields.scalar<std::int32_t>(place));
      if (index != 0) add(index);
    } else if (fields.has(place)) {
      if (letter == '1') add(fields.scalar<std::uint8_t>(place));
      if (letter == '4') add(fields.scalar<std::uint32_t>(place));
      if (letter == '8') add(fields.scalar<std::uint64_t>(place));
      if (letter == 'a') add(numbers_->address(fields, place));
    }
  }

  flatbuffers::FlatBufferBuilder* out_;
  Renumbering* numbers_;
};

}  // namespace fxgraph::tflite
