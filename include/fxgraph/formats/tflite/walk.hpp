#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <fxgraph/formats/tflite/schema.hpp>

namespace fxgraph::tflite {

/// A table with its layout.
struct record {
  flat::table fields;
  std::optional<std::string_view> layout;  ///< None for a union member that is too new.
  const char* name;

  /// A table of the type that `letter` leads to; of a union, its member number `choice`.
  record(const flat::table& table, char letter, unsigned choice = 1)
      : fields(table),
        layout(nth_part(nested_type(letter)->layouts, ',', choice - 1)),
        name(nested_type(letter)->name) {}

  /// The tables that a slot leads to.
  std::vector<record> children(unsigned index) const {
    const table_type& type = *nested_type((*layout)[index]);
    const flat::field place{index, type.name};
    std::vector<record> found;
    if (type.reached_by == link::list) {
      for (const flat::table& child : fields.tables(place)) found.emplace_back(child, type.letter);
    } else if (const auto child = fields.find(place)) {
      const unsigned choice = type.reached_by == link::one ? 1 : fields.choice({index - 1, name});
      if (choice != 0) found.emplace_back(*child, type.letter, choice);
    }
    return found;
  }

  /// Whether it holds something that a later schema added. Such a field cannot be copied, since
  /// nothing tells a number from an offset.
  bool is_too_new() const {
    constexpr unsigned slots_ahead = 32;
    if (!layout) return true;
    for (unsigned i = 0; i < slots_ahead; ++i) {
      if (fields.has({static_cast<unsigned>(layout->size()) + i, name})) return true;
    }
    return false;
  }
};

/// Calls `visit(table, field, letter)` for each slot of `from` and of all tables below it, present
/// or not. The schema has no cycle, so the depth is at most seven.
void walk(const record& from, auto&& visit) {
  for (unsigned index = 0; from.layout && index < from.layout->size(); ++index) {
    const char letter = (*from.layout)[index];
    visit(from.fields, flat::field{index, from.name}, letter);
    if (!from.fields.has({index, from.name}) || nested_type(letter) == nullptr) continue;
    for (const record& child : from.children(index)) walk(child, visit);
  }
}

/// The indices under `from` that have the letter `one`, or the letter `many` of a vector.
inline std::vector<std::int32_t> indices_under(const record& from, char one, char many) {
  std::vector<std::int32_t> found;
  walk(from, [&](const flat::table& fields, flat::field place, char letter) {
    if (letter == one) found.push_back(fields.scalar<std::int32_t>(place));
    if (letter != many) return;
    for (const auto index : fields.numbers<std::int32_t>(place)) found.push_back(index);
  });
  return found;
}

/// Stands for an optional tensor that is left out.
inline constexpr std::int32_t no_tensor = -1;

/// `index`, if it is below `count`. Else `holder` fails.
inline std::uint32_t checked_index(const flat::table& holder, std::int64_t index, std::size_t count,
                                   const char* what) {
  if (index < 0 || std::cmp_greater_equal(index, count)) {
    holder.fail("it names ", what, " ", index, ", but there are ", count);
  }
  return static_cast<std::uint32_t>(index);
}

}  // namespace fxgraph::tflite
