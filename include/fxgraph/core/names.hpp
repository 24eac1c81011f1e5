#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <fxgraph/core/text.hpp>

namespace fxgraph {

namespace detail {

/// The length of the shortest start of `text` that matches `pattern` and that `may_end` accepts.
constexpr std::optional<std::size_t> shortest_match(std::string_view pattern, std::string_view text,
                                                    auto may_end) {
  std::size_t at = 0;
  std::size_t star = std::string_view::npos;  // Only the latest star is ever worth widening.
  std::size_t resume = 0;
  std::size_t read = 0;
  while (at < pattern.size() || !may_end(read)) {
    if (at < pattern.size() && pattern[at] == '*') {
      star = at++;
      resume = read;
      continue;
    }
    if (read == text.size()) return std::nullopt;
    if (at < pattern.size() && (pattern[at] == '?' || pattern[at] == text[read])) {
      ++at;
      ++read;
    } else if (star != std::string_view::npos) {
      at = star + 1;
      read = ++resume;
    } else {
      return std::nullopt;
    }
  }
  return read;
}

constexpr bool ends_component(std::string_view path, std::size_t end) {
  return end > 0 && (end == path.size() || path[end] == '.');
}

}  // namespace detail

/// Whether a `pattern` matches a `text`, with `*` for any run of characters and `?` for any one.
constexpr bool matches_wildcards(std::string_view pattern, std::string_view text) {
  const auto is_whole = [&](std::size_t end) { return end == text.size(); };
  return detail::shortest_match(pattern, text, is_whole).has_value();
}

/// The outermost module around `path` that matches `pattern`, in whole components: "layer1"
/// is around "layer1.conv" but not "layer10".
constexpr std::optional<std::string_view> enclosing_module(std::string_view pattern,
                                                           std::string_view path) {
  const auto end = detail::shortest_match(
      pattern, path, [&](std::size_t at) { return detail::ends_component(path, at); });
  return end ? std::optional(path.substr(0, *end)) : std::nullopt;
}

/// The module that a dotted name belongs to: "encoder.fc" for "encoder.fc.weight".
constexpr std::string_view parent_path(std::string_view path) {
  const auto dot = path.rfind('.');
  return path.substr(0, dot == std::string_view::npos ? 0 : dot);
}

/// The first `depth` components of a dotted path; all of it for 0.
constexpr std::string_view leading_path(std::string_view path, std::size_t depth) {
  for (std::size_t end = 0; end < path.size(); ++end) {
    if (path[end] == '.' && --depth == 0) return path.substr(0, end);
  }
  return path;
}

/// The texts of a range with `separator` between them, such as "a, b, c".
std::string joined(const auto& texts, std::string_view separator = ", ") {
  std::string list;
  for (const auto& text : texts) list.append(list.empty() ? "" : separator).append(text);
  return list;
}

/// A search for the name that is nearest to a mistyped one, by edit distance.
class name_suggester {
 public:
  explicit name_suggester(std::string_view typed) : typed_(detail::lower_case(typed)) {}

  /// Offers a candidate. Takes the product of the two lengths.
  void consider(std::string_view candidate) { compare(candidate, false); }

  /// Offers the module `path` and each module around it, at the same cost.
  void consider_modules(std::string_view path) { compare(path, true); }

  /// "; did you mean 'x'?", or nothing if there was no candidate.
  std::string hint() const {
    return nearest_.empty() ? "" : detail::concat("; did you mean '", nearest_, "'?");
  }

 private:
  /// After each character, the row ends with the distance to the text so far.
  void compare(std::string_view candidate, bool by_components) {
    const std::string lowered = detail::lower_case(candidate);
    row_.resize(typed_.size() + 1);
    for (std::size_t i = 0; i < row_.size(); ++i) row_[i] = i;
    for (std::size_t end = 1; end <= lowered.size(); ++end) {
      std::size_t diagonal = row_[0]++;
      for (std::size_t i = 1; i < row_.size(); ++i) {
        const std::size_t replaced = diagonal + (typed_[i - 1] == lowered[end - 1] ? 0 : 1);
        diagonal = row_[i];
        row_[i] = std::min(replaced, std::min(row_[i], row_[i - 1]) + 1);
      }
      if (by_components ? !detail::ends_component(lowered, end) : end < lowered.size()) continue;
      const std::size_t distance = is_tail_of({lowered.data(), end}) ? 1 : row_.back();
      if (distance >= least_) continue;
      least_ = distance;
      nearest_ = candidate.substr(0, end);
    }
  }

  /// A path with its outer modules left off is the commonest slip.
  bool is_tail_of(std::string_view path) const {
    return path.size() > typed_.size() && path.ends_with(typed_) &&
           path[path.size() - typed_.size() - 1] == '.';
  }

  std::string typed_;
  std::string nearest_;
  std::size_t least_ = std::string::npos;
  std::vector<std::size_t> row_;
};

}  // namespace fxgraph
