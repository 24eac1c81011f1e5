#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <flatbuffers/string.h>
#include <flatbuffers/table.h>
#include <flatbuffers/verifier.h>

#include <fxgraph/formats/io/byte_source.hpp>

// Reads a flatbuffer without its schema's generated code. The verifier checks each field as it is
// asked for, so what is never read is never touched. Every fault throws `input_error` with the
// field's name and its byte in the file.

namespace fxgraph::flat {

/// A field of a table. Slots count from zero in the schema's order, deprecated fields included. A
/// union takes two, and is named by the first.
struct field {
  unsigned slot;
  const char* name;  ///< For messages, such as "Tensor.sizes".
};

/// A type that a scalar field can be read as.
template <class T>
concept number = std::is_arithmetic_v<T> && !std::same_as<T, bool>;

/// Whether `bytes` begin a flatbuffer with this four-letter identifier.
constexpr bool has_identifier(std::string_view bytes, std::string_view identifier) {
  return bytes.size() >= 8 && bytes.substr(4, 4) == identifier;
}

class table;

/// One flatbuffer. It must outlive its tables. What lies past 2 GiB is out of its reach.
class buffer {
 public:
  explicit buffer(byte_source source)
      : source_(std::move(source)),
        reach_(std::min<std::size_t>(source_.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1)),
        verifier_(start(), reach_, 1, UINT32_MAX),
        allowance_(16 * reach_ + (1U << 20)) {}
  buffer(const buffer&) = delete;
  buffer& operator=(const buffer&) = delete;

  table root();

 private:
  friend table;

  const std::uint8_t* start() const {
    return reinterpret_cast<const std::uint8_t*>(source_.bytes().data());
  }
  std::size_t position(const std::uint8_t* at) const {
    return static_cast<std::size_t>(at - start());
  }

  void require(bool is_sound, const std::uint8_t* at, const char* name) const {
    if (is_sound) return;
    throw input_error(
        name, " at byte ", source_.offset() + position(at), " is damaged, or points past byte ",
        source_.offset() + reach_,
        reach_ < source_.size() ? ", a FlatBuffer's limit of 2 GiB" : ", where the data ends");
  }

  const std::uint8_t* follow(const std::uint8_t* at, const char* name) const {
    const auto distance = verifier_.VerifyOffset(position(at));
    require(distance != 0, at, name);
    return at + distance;
  }

  /// Offsets may share a target, so a small file could otherwise unfold without bound.
  void charge(std::size_t bytes, const char* name) {
    if (bytes > allowance_) {
      throw input_error(name, ": the tables unfold to over 16 times their size");
    }
    allowance_ -= bytes;
  }

  byte_source source_;
  std::size_t reach_;
  flatbuffers::Verifier verifier_;
  std::size_t allowance_;
};

/// A table of a `buffer`. Cheap to copy. An absent string or vector reads as empty.
class table {
 public:
  bool has(field wanted) const { return address(wanted) != nullptr; }

  /// Read a bool as `std::uint8_t`.
  template <number Number>
  Number scalar(field wanted, Number otherwise = 0) const {
    const std::uint8_t* at = address(wanted);
    if (at == nullptr) return otherwise;
    owner_->require(owner_->verifier_.Verify<Number>(owner_->position(at)), at, wanted.name);
    return flatbuffers::ReadScalar<Number>(at);
  }

  std::string_view string(field wanted) const {
    const auto [first, count] = elements(wanted, 1);
    const bool is_terminated = !has(wanted) || owner_->position(first + count) < owner_->reach_;
    owner_->require(is_terminated, first, wanted.name);
    owner_->charge(count, wanted.name);
    return {reinterpret_cast<const char*>(first), count};
  }

  template <number Number>
  std::vector<Number> numbers(field wanted) const {
    const auto [first, count] = elements(wanted, sizeof(Number));
    owner_->charge(count * sizeof(Number), wanted.name);
    std::vector<Number> list(count);
    for (std::size_t i = 0; i < count; ++i) {
      list[i] = flatbuffers::ReadScalar<Number>(first + i * sizeof(Number));
    }
    return list;
  }

  /// A vector of bytes in place, untouched. It knows its offset in the file.
  byte_source bytes(field wanted) const {
    const auto [first, count] = elements(wanted, 1);
    return owner_->source_.slice(count == 0 ? 0 : owner_->position(first), count, wanted.name);
  }

  std::optional<table> find(field wanted) const {
    const std::uint8_t* at = address(wanted);
    return at == nullptr ? std::nullopt : std::optional(table(*owner_, at, wanted.name));
  }

  /// A table that must be present.
  table operator[](field wanted) const {
    const auto found = find(wanted);
    if (!found) fail("it lacks ", wanted.name);
    return *found;
  }

  std::vector<table> tables(field wanted) const {
    const auto [first, count] = elements(wanted, sizeof(flatbuffers::uoffset_t));
    std::vector<table> list;
    list.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
      list.push_back(table(*owner_, first + i * sizeof(flatbuffers::uoffset_t), wanted.name));
    }
    return list;
  }

  /// Which member a union holds, counted from one; zero for none.
  unsigned choice(field wanted) const { return scalar<std::uint8_t>(wanted); }
  /// The member that a union holds, which must be present.
  table chosen(field wanted) const { return (*this)[{wanted.slot + 1, wanted.name}]; }

  /// For a fault in what the table says, such as an index that is out of range.
  [[noreturn]] void fail(const detail::text_part auto&... cause) const {
    throw input_error(name_, " at byte ", owner_->source_.offset() + owner_->position(start_), ": ",
                      cause...);
  }

 private:
  friend buffer;

  /// The table that the offset at `link` points to.
  table(buffer& owner, const std::uint8_t* link, const char* name)
      : owner_(&owner), start_(owner.follow(link, name)), name_(name) {
    owner.require(raw().VerifyTableStart(owner.verifier_), start_, name);
    owner.verifier_.EndTable();
    owner.charge(sizeof(flatbuffers::uoffset_t), name);
  }

  const flatbuffers::Table& raw() const {
    return *reinterpret_cast<const flatbuffers::Table*>(start_);
  }

  const std::uint8_t* address(field wanted) const {
    const auto offset =
        raw().GetOptionalFieldOffset(static_cast<flatbuffers::voffset_t>(4 + 2 * wanted.slot));
    if (offset == 0) return nullptr;
    owner_->require(owner_->position(start_) + offset < owner_->reach_, start_, wanted.name);
    return start_ + offset;
  }

  std::pair<const std::uint8_t*, std::size_t> elements(field wanted, std::size_t width) const {
    const std::uint8_t* link = address(wanted);
    if (link == nullptr) return {start_, 0};
    const std::uint8_t* at = owner_->follow(link, wanted.name);
    owner_->require(owner_->verifier_.VerifyVectorOrString(at, width), at, wanted.name);
    return {at + sizeof(flatbuffers::uoffset_t),
            flatbuffers::ReadScalar<flatbuffers::uoffset_t>(at)};
  }

  buffer* owner_;
  const std::uint8_t* start_;
  const char* name_;
};

inline table buffer::root() { return {*this, start(), "the root table"}; }

}  // namespace fxgraph::flat
