#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include <fxgraph/core/error.hpp>
#include <fxgraph/core/names.hpp>

namespace fxgraph {

/// A type that names itself with `static constexpr std::string_view key`.
template <class T>
concept keyed = std::copy_constructible<T> && requires {
  { T::key } -> std::convertible_to<std::string_view>;
};

namespace detail {

template <std::size_t Size>
struct literal_key {
  char text[Size]{};  // NOLINT(modernize-avoid-c-arrays): a string literal is one.
  constexpr literal_key(const char (&literal)[Size]) {  // NOLINT(modernize-avoid-c-arrays)
    for (std::size_t i = 0; i < Size; ++i) text[i] = literal[i];
  }
};

template <literal_key Key, class Entry>
struct keyed_entry : Entry {
  static constexpr std::string_view key = Key.text;
};

}  // namespace detail

/// Gives a key to an entry that has none, such as a query: `with_key<"nodes">(each_node.count())`.
template <detail::literal_key Key, class Entry>
constexpr auto with_key(Entry entry) {
  return detail::keyed_entry<Key, Entry>{std::move(entry)};
}

/// A fixed set of strategies, analyzers or formats, one object of each type, found by key. It is an
/// ordinary value: nothing registers itself, and `with` makes a larger one.
template <keyed... Entries>
class registry {
 public:
  static constexpr std::array<std::string_view, sizeof...(Entries)> keys{Entries::key...};

  constexpr registry()
    requires(sizeof...(Entries) > 0)
  = default;
  constexpr explicit registry(Entries... entries) : entries_(std::move(entries)...) {}

  /// This registry and some more entries.
  template <keyed... More>
  constexpr registry<Entries..., More...> with(More... more) const {
    return registry<Entries..., More...>(std::get<Entries>(entries_)..., std::move(more)...);
  }

  static constexpr bool contains(std::string_view key) { return count(key) > 0; }

  /// The keys as text, such as "greedy, ordered, best".
  static std::string key_list() { return joined(keys); }

  /// Calls `function` with each entry in turn.
  constexpr void for_each(auto&& function) const { (function(std::get<Entries>(entries_)), ...); }

  /// Returns `function(entry)` for the entry with this key; the result type must be the same for
  /// all entries. Throws `input_error`, listing the keys, if there is none.
  template <std::size_t Index = 0>
  constexpr decltype(auto) visit(std::string_view key, auto&& function) const {
    if constexpr (Index + 1 < sizeof...(Entries)) {
      if (key != keys[Index]) return visit<Index + 1>(key, function);
    } else if (key != keys[Index]) {
      throw input_error("'", key, "' is not one of: ", key_list());
    }
    return function(std::get<Index>(entries_));
  }

 private:
  static constexpr std::size_t count(std::string_view key) {
    return (std::size_t{0} + ... + (key == Entries::key ? 1 : 0));
  }
  static_assert(((count(Entries::key) == 1) && ...), "fxgraph: two entries have the same key.");

  std::tuple<Entries...> entries_;
};

}  // namespace fxgraph
