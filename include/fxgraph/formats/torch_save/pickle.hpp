#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <system_error>
#include <unordered_map>
#include <utility>
#include <vector>

#include <fxgraph/formats/io/binary.hpp>

// Reads a Python pickle as inert data. A class is only its name, and a call is only a record of
// what would have been called, so nothing is ever run.

namespace fxgraph::pickle {

/// A pickle with more objects, or with containers nested deeper, is refused.
inline constexpr std::size_t max_objects = std::size_t{1} << 23;
inline constexpr std::size_t max_nesting = 256;

/// What an `object` is, which decides the fields of it that are in use.
enum class kind : std::uint8_t {
  none,
  boolean,
  integer,
  opaque,  ///< A float, or an integer of over 64 bits.
  text,
  bytes,
  global,      ///< `module` and `text` name a class or function.
  sequence,    ///< A tuple, list or set, of `items`.
  dict,        ///< Keys and values alternate in `entries`.
  call,        ///< `callee(*arguments)`, which may then be given items, entries and a state.
  persistent,  ///< `arguments` is the id of something stored outside the pickle.
};

/// An object's index in its `document`.
using object_id = std::uint32_t;

/// Objects refer to each other by id, since a pickle may share them and fill them in later.
struct object {
  pickle::kind kind = pickle::kind::none;
  std::uint16_t nesting = 0;  ///< Of the items that it was made with.
  object_id callee = 0;       // Object 0 is always None.
  object_id arguments = 0;
  object_id state = 0;
  std::int64_t number = 0;
  std::string_view text{};
  std::string_view module{};
  std::vector<object_id> items{};
  std::vector<object_id> entries{};
};

/// The objects of one pickle of protocol 1 to 5. The bytes must outlive it.
class document {
 public:
  /// Linear, and without recursion. Throws `input_error` for damage, and past the limits.
  explicit document(std::string_view bytes) : in_(bytes, "the pickle"), objects_(1) {
    for (auto code = in_.read<std::uint8_t>(); code != '.'; code = in_.read<std::uint8_t>()) {
      if (!read_scalar(code) && !read_container(code) && !read_call(code) && !read_control(code)) {
        refuse_opcode(code);
      }
      if (stack_.size() + marks_.size() + memo_.size() + references_ > 4 * max_objects) {
        fail("holds over 2^25 references");
      }
    }
    root_ = pop();
  }

  const object& root() const { return objects_[root_]; }
  const object& operator[](object_id id) const { return objects_[id]; }
  object_id root_id() const { return root_; }
  std::size_t size() const { return objects_.size(); }
  /// How many bytes the pickle took.
  std::size_t length() const { return in_.position(); }

 private:
  bool read_scalar(std::uint8_t code) {
    switch (code) {
      case 'N': return push({});
      case 0x88: return push({.kind = kind::boolean, .number = 1});
      case 0x89: return push({.kind = kind::boolean});
      case 'J': return push_integer(in_.read<std::int32_t>());
      case 'K': return push_integer(in_.read<std::uint8_t>());
      case 'M': return push_integer(in_.read<std::uint16_t>());
      case 0x8a: return push_long(in_.take(in_.read<std::uint8_t>()));
      case 0x8b: return push_long(in_.take(in_.read<std::uint32_t>()));
      case 'I': return push_decimal(read_line());
      case 'L': return push_decimal(read_line(), "L");
      case 'G': return push({.kind = kind::opaque, .text = in_.take(8)});
      case 'U':
      case 0x8c: return push_string<std::uint8_t>(kind::text);
      case 'T':
      case 'X': return push_string<std::uint32_t>(kind::text);
      case 0x8d: return push_string<std::uint64_t>(kind::text);
      case 'C': return push_string<std::uint8_t>(kind::bytes);
      case 'B': return push_string<std::uint32_t>(kind::bytes);
      case 0x8e:
      case 0x96: return push_string<std::uint64_t>(kind::bytes);
      default: return false;
    }
  }

  bool read_container(std::uint8_t code) {
    switch (code) {
      case ')':
      case ']':
      case 0x8f: return push({.kind = kind::sequence});
      case '}': return push({.kind = kind::dict});
      case 0x85:
      case 0x86:
      case 0x87: return push({.kind = kind::sequence, .items = pop_last(code - 0x84U)});
      case 't':
      case 'l':
      case 0x91: return push({.kind = kind::sequence, .items = pop_marked()});
      case 'a': return extend(&object::items, pop_last(1));
      case 'e':
      case 0x90: return extend(&object::items, pop_marked());
      case 's': return extend(&object::entries, pop_last(2));
      case 'u': return extend(&object::entries, pop_marked());
      default: return false;
    }
  }

  bool read_call(std::uint8_t code) {
    switch (code) {
      case 'c': {
        const std::string_view module = read_line();
        return push({.kind = kind::global, .text = read_line(), .module = module});
      }
      case 0x93: {
        const auto names = pop_last(2);
        if (objects_[names[0]].kind != kind::text || objects_[names[1]].kind != kind::text) {
          fail("names a class by something other than text");
        }
        return push({.kind = kind::global,
                     .text = objects_[names[1]].text,
                     .module = objects_[names[0]].text});
      }
      case 0x82:  // A class that goes by a number, which only the loading program can look up.
      case 0x83:
      case 0x84:
        in_.take(1U << (code - 0x82U));
        return push({.kind = kind::global, .text = "(extension)", .module = "copyreg"});
      case 'R':
      case 0x81: return push_call(pop_last(2));
      case 0x92: {
        const object_id keywords = pop();
        return push_call(pop_last(2)) && extend(&object::entries, objects_[keywords].entries);
      }
      case 'o': {  // Python 2's old kind of class, and then its arguments.
        std::vector<object_id> parts = pop_marked();
        if (parts.empty()) fail("takes from an empty stack");
        push({.kind = kind::sequence, .items = {parts.begin() + 1, parts.end()}});
        return push_call({parts[0], pop()});
      }
      case 'b': {
        const object_id state = pop();
        objects_[top()].state = state;
        return true;
      }
      case 'Q': return push({.kind = kind::persistent, .arguments = pop()});
      default: return false;
    }
  }

  bool read_control(std::uint8_t code) {
    switch (code) {
      case 0x80:
        if (in_.read<std::uint8_t>() > 5) fail("states a protocol newer than 5");
        break;
      case 0x95: in_.take(8); break;
      case '(': marks_.push_back(stack_.size()); break;
      case '0': reachable() > 0 ? pop_last(1) : pop_marked(); break;
      case '1': pop_marked(); break;
      case '2': stack_.push_back(top()); break;
      case 'q': memo_[in_.read<std::uint8_t>()] = top(); break;
      case 'r': memo_[in_.read<std::uint32_t>()] = top(); break;
      case 0x94: memo_.insert_or_assign(static_cast<std::uint32_t>(memo_.size()), top()); break;
      case 'h': recall(in_.read<std::uint8_t>()); break;
      case 'j': recall(in_.read<std::uint32_t>()); break;
      default: return false;
    }
    return true;
  }

  [[noreturn]] void fail(std::string_view cause) const {
    throw input_error("the pickle ", cause, " at its byte ", in_.position() - 1);
  }

  [[noreturn]] void refuse_opcode(std::uint8_t code) const {
    if (std::string_view("FPSVdgip").contains(static_cast<char>(code))) {
      fail("uses protocol 0, which is not read,");
    }
    if (code == 0x97 || code == 0x98) fail("refers to a buffer that is kept outside it");
    fail(detail::concat("has the unknown opcode ", code));
  }

  bool push(object made) {
    if (objects_.size() == max_objects) fail("holds over 2^23 objects");
    for (const object_id item : made.items) {
      if (objects_[item].nesting == max_nesting) fail("nests over 256 deep");
      made.nesting = std::max(made.nesting, static_cast<std::uint16_t>(objects_[item].nesting + 1));
    }
    references_ += made.items.size();
    stack_.push_back(static_cast<object_id>(objects_.size()));
    objects_.push_back(std::move(made));
    return true;
  }
  bool push_integer(std::int64_t number) { return push({.kind = kind::integer, .number = number}); }

  bool push_call(const std::vector<object_id>& parts) {
    return push({.kind = kind::call, .callee = parts[0], .arguments = parts[1]});
  }

  /// Protocol 1 writes booleans and large integers so, and Python 2 did in every protocol.
  bool push_decimal(std::string_view digits, std::string_view suffix = "") {
    const bool is_boolean = suffix.empty() && (digits == "00" || digits == "01");
    if (digits.ends_with(suffix)) digits.remove_suffix(suffix.size());
    object made{.kind = is_boolean ? kind::boolean : kind::integer};
    const char* end = digits.data() + digits.size();
    const auto read = std::from_chars(digits.data(), end, made.number);
    if (read.ec == std::errc::invalid_argument) fail("has a number without digits");
    if (read.ptr != end) fail("has a number that is not decimal");
    if (read.ec != std::errc()) made = {.kind = kind::opaque, .text = digits};
    return push(std::move(made));
  }

  template <class Length>
  bool push_string(kind type) {
    return push({.kind = type, .text = in_.take(in_.read<Length>())});
  }

  bool push_long(std::string_view digits) {
    if (digits.size() > 8) return push({.kind = kind::opaque, .text = digits});
    const bool negative = !digits.empty() && (digits.back() & 0x80) != 0;
    std::string extended(digits);
    extended.resize(8, negative ? '\xff' : '\0');
    return push_integer(binary_reader(extended, "").read<std::int64_t>());
  }

  bool extend(std::vector<object_id> object::* list, const std::vector<object_id>& more) {
    if (list == &object::entries && more.size() % 2 != 0) fail("has a key without a value");
    auto& target = objects_[top()].*list;
    target.append_range(more);
    references_ += more.size();
    return true;
  }

  std::string_view read_line() {
    const std::string_view line = in_.take(std::min(in_.rest().find('\n'), in_.rest().size()));
    in_.take(1);
    return line;
  }

  void recall(std::uint32_t key) {
    const auto found = memo_.find(key);
    if (found == memo_.end()) fail("refers to an object that it never stored");
    stack_.push_back(found->second);
  }

  /// What lies under a mark is out of reach until the mark is taken.
  std::size_t reachable() const { return stack_.size() - (marks_.empty() ? 0 : marks_.back()); }

  object_id top() const {
    if (reachable() == 0) fail("takes from an empty stack");
    return stack_.back();
  }
  object_id pop() { return pop_last(1)[0]; }

  std::vector<object_id> pop_last(std::size_t count) {
    if (count > reachable()) fail("takes from an empty stack");
    std::vector<object_id> taken(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return taken;
  }

  std::vector<object_id> pop_marked() {
    if (marks_.empty()) fail("lacks a mark");
    std::vector<object_id> taken = pop_last(reachable());
    marks_.pop_back();
    return taken;
  }

  binary_reader in_;
  std::deque<object> objects_;  // A vector would need thrice the memory as it grew.
  std::vector<object_id> stack_;
  std::vector<std::size_t> marks_;
  std::unordered_map<std::uint32_t, object_id> memo_;
  std::size_t references_ = 0;
  object_id root_ = 0;
};

}  // namespace fxgraph::pickle
