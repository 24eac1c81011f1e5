#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

#include <fxgraph/core/bytes.hpp>

// A model's JSON runs to megabytes and is only ever read. So nlohmann's parser fills two flat
// arrays in place of a tree, which takes half the time and a third of the memory. Each object also
// keeps its place in the text, so that a writer can copy it unchanged.

namespace fxgraph {

/// The limits on a JSON document that is read.
inline constexpr byte_count max_json_bytes = 1_GiB;
inline constexpr std::size_t max_json_values = std::size_t{1} << 27;
inline constexpr std::size_t max_json_depth = 256;

/// The type of a JSON value.
enum class json_kind : std::uint8_t { null, boolean, integer, real, string, array, object };

namespace detail {

struct text_span {
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
};

/// One JSON value. What it contains follows it directly.
struct json_token {
  std::uint64_t content = 0;  // A number's bits, or a span: of `strings`, or of the source.
  text_span key{};
  std::uint32_t end = 0;  // The token after all that this one contains.
  json_kind kind = json_kind::null;
};

struct json_tape {
  std::vector<json_token> tokens;
  std::string strings;
};

/// Reads characters through a pointer that the caller can watch, as SAX events carry no position.
struct watched_iterator {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  const char** at;

  reference operator*() const { return **at; }
  watched_iterator& operator++() {
    ++*at;
    return *this;
  }
  bool operator==(const watched_iterator& other) const { return *at == *other.at; }
};

/// The SAX handler.
class tape_recorder {
 public:
  /// Throws `input_error` with the line and column of a syntax error, or the limit that was passed.
  static json_tape record(std::string_view text) {
    if (text.size() > max_json_bytes) throw input_error("the JSON is over the limit of 1 GiB");
    if (text.empty()) throw input_error("not valid JSON: it is empty");
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
      throw input_error("this JSON is UTF-16 text; save it as UTF-8");
    }
    tape_recorder recorder(text);
    const char* end = text.data() + text.size();
    nlohmann::json::sax_parse(watched_iterator{&recorder.at_}, watched_iterator{&end}, &recorder,
                              nlohmann::json::input_format_t::json, true, true);
    return std::move(recorder.tape_);
  }

  bool null() { return add(json_kind::null, 0); }
  bool boolean(bool value) { return add(json_kind::boolean, value ? 1 : 0); }
  bool number_integer(std::int64_t value) {
    return add(json_kind::integer, static_cast<std::uint64_t>(value));
  }
  bool number_unsigned(std::uint64_t value) {
    if (value > INT64_MAX) return number_float(static_cast<double>(value), {});
    return add(json_kind::integer, value);
  }
  bool number_float(double value, const std::string&) {
    return add(json_kind::real, std::bit_cast<std::uint64_t>(value));
  }
  bool string(const std::string& text) {
    return add(json_kind::string, std::bit_cast<std::uint64_t>(store(text)));
  }
  bool key(const std::string& text) {
    key_ = store(text);
    return true;
  }
  bool start_object(std::size_t) { return open(json_kind::object); }
  bool start_array(std::size_t) { return open(json_kind::array); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }
  static bool binary(nlohmann::json::binary_t&) { return false; }

  [[noreturn]] static bool parse_error(std::size_t, const std::string&,
                                       const nlohmann::json::exception& cause) {
    const std::string_view message = cause.what();  // "[json.exception.NAME] MESSAGE"
    throw input_error("not valid JSON: ", message.substr(message.find("] ") + 2, 300));
  }

 private:
  explicit tape_recorder(std::string_view text) : begin_(text.data()), at_(text.data()) {
    // Each value but the first follows one of these, so the limit is known before memory is spent.
    std::size_t most_values = 1;
    for (const char c : text) most_values += c == ',' || c == '[' || c == '{' ? 1U : 0U;
    if (most_values > max_json_values) {
      throw input_error("the JSON is over the limit of 2^27 values, going by its commas");
    }
    tape_.tokens.reserve(most_values);
    tape_.strings.reserve(text.size());
  }

  text_span store(const std::string& text) {
    const auto offset = static_cast<std::uint32_t>(tape_.strings.size());
    tape_.strings += text;
    return {offset, static_cast<std::uint32_t>(text.size())};
  }

  bool add(json_kind kind, std::uint64_t content) {
    const auto index = static_cast<std::uint32_t>(tape_.tokens.size());
    tape_.tokens.push_back({content, std::exchange(key_, {}), index + 1, kind});
    return true;
  }

  bool open(json_kind kind) {
    if (open_.size() == max_json_depth) throw input_error("the JSON nests over 256 levels deep");
    open_.push_back(tape_.tokens.size());
    return add(kind, position() - 1);
  }

  bool close() {
    json_token& token = tape_.tokens[open_.back()];
    open_.pop_back();
    const auto offset = static_cast<std::uint32_t>(token.content);
    token.content = std::bit_cast<std::uint64_t>(text_span{offset, position() - offset});
    token.end = static_cast<std::uint32_t>(tape_.tokens.size());
    return true;
  }

  std::uint32_t position() const { return static_cast<std::uint32_t>(at_ - begin_); }

  const char* begin_;
  const char* at_;
  json_tape tape_;
  text_span key_;
  std::vector<std::size_t> open_;
};

}  // namespace detail
}  // namespace fxgraph
