#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <fxgraph/core/text.hpp>

namespace fxgraph {

/// Whether `text` matches `pattern`, in which `*` is any run of characters and `?` any one.
constexpr bool matches_wildcards(std::string_view pattern, std::string_view text) {
  std::size_t at = 0;
  std::size_t star = std::string_view::npos;  // Only the latest star is ever worth widening.
  std::size_t resume = 0;
  for (std::size_t read = 0; read < text.size();) {
    if (at < pattern.size() && pattern[at] == '*') {
      star = at++;
      resume = read;
    } else if (at < pattern.size() && (pattern[at] == '?' || pattern[at] == text[read])) {
      ++at;
      ++read;
    } else if (star != std::string_view::npos) {
      at = star + 1;
      read = ++resume;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', at) == std::string_view::npos;
}

/// The outermost module around `path` that matches `pattern`, in whole components: "layer1"
/// is around "layer1.conv" but not "layer10".
constexpr std::optional<std::string_view> enclosing_module(std::string_view pattern,
                                                           std::string_view path) {
  for (std::size_t end = 1; end <= path.size(); ++end) {
    if (end < path.size() && path[end] != '.') continue;
    if (matches_wildcards(pattern, path.substr(0, end))) return path.substr(0, end);
  }
  return std::nullopt;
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
  void consider(std::string_view candidate) {
    if (candidate.empty()) return;
    const std::size_t distance = distance_to(detail::lower_case(candidate));
    if (distance >= least_) return;
    least_ = distance;
    nearest_ = candidate;
  }

  /// Offers the module `path` and each module around it.
  void consider_modules(std::string_view path) {
    for (std::size_t end = 1; end <= path.size(); ++end) {
      if (end == path.size() || path[end] == '.') consider(path.substr(0, end));
    }
  }

  /// "; did you mean 'x'?", or nothing if there was no candidate.
  std::string hint() const {
    return nearest_.empty() ? "" : detail::concat("; did you mean '", nearest_, "'?");
  }

 private:
  std::size_t distance_to(std::string_view other) {
    row_.resize(typed_.size() + 1);
    for (std::size_t i = 0; i < row_.size(); ++i) row_[i] = i;
    for (const char c : other) {
      std::size_t diagonal = row_[0]++;
      for (std::size_t i = 1; i < row_.size(); ++i) {
        const std::size_t replaced = diagonal + (typed_[i - 1] == c ? 0 : 1);
        diagonal = row_[i];
        row_[i] = std::min(replaced, std::min(row_[i], row_[i - 1]) + 1);
      }
    }
    // A path with its outer modules left off is the commonest slip.
    const bool is_tail = other.size() > typed_.size() && other.ends_with(typed_) &&
                         other[other.size() - typed_.size() - 1] == '.';
    return is_tail ? 1 : row_.back();
  }

  std::string typed_;
  std::string nearest_;
  std::size_t least_ = std::string::npos;
  std::vector<std::size_t> row_;
};

}  // namespace fxgraph
