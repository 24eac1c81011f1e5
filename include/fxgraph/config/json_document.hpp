#pragma once

#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <fxgraph/config/json_tape.hpp>

namespace fxgraph {

class json_view;

/// How keys are matched. People type them in any case; programs do not.
enum class json_keys : bool { exact, any_case };

/// Parsed, read-only JSON. The text must outlive it, and it must outlive its views.
class json_document {
 public:
  /// Accepts a byte-order mark and comments. Throws `input_error`. Linear.
  explicit json_document(std::string_view text, json_keys keys = json_keys::exact)
      : text_(text), tape_(detail::tape_recorder::record(text)), keys_(keys) {}
  json_document(const json_document&) = delete;
  json_document& operator=(const json_document&) = delete;

  json_view root() const;

 private:
  friend json_view;

  std::string_view text_;
  detail::json_tape tape_;
  json_keys keys_;
};

/// One value of a document. Asking it for what it is not throws `input_error`, which gives the path
/// to the value and what was expected there.
class json_view {
 public:
  class iterator;
  struct range;

  json_view(const json_document& document, std::uint32_t index)
      : document_(&document), index_(index) {}

  json_kind kind() const { return token().kind; }
  bool is(json_kind wanted) const { return kind() == wanted; }

  /// Its key in the object that holds it.
  std::string_view key() const { return stored(token().key); }

  bool boolean() const { return expect(json_kind::boolean, "true or false").content != 0; }
  std::string_view string() const { return stored(span_of(expect(json_kind::string, "a string"))); }
  double real() const {
    if (is(json_kind::integer)) return static_cast<double>(integer());
    return std::bit_cast<double>(expect(json_kind::real, "a number").content);
  }
  std::int64_t integer() const {
    if (is(json_kind::real) && std::trunc(real()) == real()) {
      if (std::abs(real()) >= 0x1p53) fail(text(), " is too large to be read exactly");
      return static_cast<std::int64_t>(real());
    }
    return static_cast<std::int64_t>(expect(json_kind::integer, "a whole number").content);
  }
  std::uint64_t count() const {
    if (integer() < 0) fail("expected a number that is not negative");
    return static_cast<std::uint64_t>(integer());
  }

  /// A size of at most `max_bytes`: a number, or a text such as "256 MiB".
  byte_count bytes() const {
    if (!is(json_kind::string)) {
      if (count() > max_bytes) fail("the size is over the limit of 1 EiB");
      return count();
    }
    try {
      return parse_bytes(string());
    } catch (const input_error& cause) {
      fail(cause.what());
    }
  }

  /// The items of an array, and the members of an object.
  range items() const;
  range members() const;

  /// A member that is present and not null. Linear in the members; a repeated key is an error.
  std::optional<json_view> find(std::string_view name) const;
  json_view operator[](std::string_view name) const {
    const auto found = find(name);
    if (!found) fail("expected a field '", name, "'");
    return *found;
  }

  /// The items or members of a field; none if the field is absent.
  range items_of(std::string_view name) const;
  range members_of(std::string_view name) const;

  /// The value as JSON. An array or object is exactly as it stands in the source.
  std::string text() const {
    if (is(json_kind::array) || is(json_kind::object)) return std::string(source());
    if (is(json_kind::string)) return nlohmann::json(string()).dump();
    if (is(json_kind::integer)) return std::to_string(integer());
    if (is(json_kind::real)) return nlohmann::json(real()).dump();
    if (is(json_kind::boolean)) return boolean() ? "true" : "false";
    return "null";
  }
  std::string_view source() const {
    const auto span =
        span_of(is(json_kind::array) ? token() : expect(json_kind::object, "an object"));
    return document_->text_.substr(span.offset, span.size);
  }

  /// "nodes[3].inputs". Linear in the document, so meant for errors.
  std::string path() const;

  [[noreturn]] void fail(const detail::text_part auto&... cause) const {
    throw input_error(index_ == 0 ? "" : path() + ": ", cause...);
  }

 private:
  const detail::json_token& token() const { return document_->tape_.tokens[index_]; }
  const detail::json_token& expect(json_kind wanted, const char* description) const {
    if (!is(wanted)) fail("expected ", description, ", found ", text().substr(0, 40));
    return token();
  }
  static detail::text_span span_of(const detail::json_token& token) {
    return std::bit_cast<detail::text_span>(token.content);
  }
  std::string_view stored(detail::text_span span) const {
    return {document_->tape_.strings.data() + span.offset, span.size};
  }
  bool has_key(std::string_view name) const {
    if (key() == name) return true;
    return document_->keys_ == json_keys::any_case && key().size() == name.size() &&
           detail::lower_case(key()) == name;
  }
  range children() const;

  const json_document* document_;
  std::uint32_t index_;
};

class json_view::iterator {
 public:
  using value_type = json_view;
  using difference_type = std::ptrdiff_t;

  iterator() = default;
  iterator(const json_document* document, std::uint32_t index)
      : document_(document), index_(index) {}

  json_view operator*() const { return {*document_, index_}; }
  iterator& operator++() {
    index_ = (**this).token().end;
    return *this;
  }
  iterator operator++(int) { return std::exchange(*this, ++iterator(*this)); }
  bool operator==(const iterator&) const = default;

 private:
  const json_document* document_ = nullptr;
  std::uint32_t index_ = 0;
};

struct json_view::range {
  iterator first{};
  iterator last{};

  iterator begin() const { return first; }
  iterator end() const { return last; }
  bool empty() const { return first == last; }
};

inline json_view json_document::root() const { return {*this, 0}; }

inline json_view::range json_view::children() const {
  return {{document_, index_ + 1}, {document_, token().end}};
}

inline json_view::range json_view::items() const {
  expect(json_kind::array, "a list");
  return children();
}

inline json_view::range json_view::members() const {
  expect(json_kind::object, "an object");
  return children();
}

inline json_view::range json_view::items_of(std::string_view name) const {
  const auto field = find(name);
  return field ? field->items() : range{};
}

inline json_view::range json_view::members_of(std::string_view name) const {
  const auto field = find(name);
  return field ? field->members() : range{};
}

inline std::optional<json_view> json_view::find(std::string_view name) const {
  std::optional<json_view> found;
  for (const json_view member : members()) {
    if (!member.has_key(name)) continue;
    if (found) fail("the field '", name, "' is given twice");
    found = member;
  }
  return found && found->is(json_kind::null) ? std::nullopt : found;
}

inline std::string json_view::path() const {
  std::string text;
  for (json_view outer = document_->root(); outer.index_ != index_;) {
    std::size_t position = 0;
    auto child = outer.children().begin();
    for (; (*child).token().end <= index_; ++child) ++position;
    text += outer.is(json_kind::array) ? detail::concat("[", position, "]")
                                       : detail::concat(text.empty() ? "" : ".", (*child).key());
    outer = *child;
  }
  return text;
}

}  // namespace fxgraph
