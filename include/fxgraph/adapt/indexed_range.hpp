#pragma once

#include <cstddef>
#include <ranges>
#include <type_traits>
#include <utility>
#include <vector>

#include <fxgraph/core/bytes.hpp>
#include <fxgraph/core/view_range.hpp>

namespace fxgraph::detail {

/// Constant-time access to any forward range, without copying an element. A range that lacks
/// random access gets a table of iterators.
template <std::ranges::forward_range R>
class indexed_range {
  static constexpr bool direct = std::ranges::random_access_range<R> && std::ranges::sized_range<R>;

 public:
  explicit indexed_range(R&& range) : range_(std::forward<R>(range)) { index(); }

  // Iterators may point into an owned view, so each new owner makes its own.
  indexed_range(const indexed_range& other) : range_(other.range_) { index(); }
  // NOLINTNEXTLINE(performance-noexcept-move-constructor): it allocates the table.
  indexed_range(indexed_range&& other) : range_(std::move(other.range_)) { index(); }
  indexed_range& operator=(const indexed_range&) = delete;
  indexed_range& operator=(indexed_range&&) = delete;
  ~indexed_range() = default;

  std::size_t size() const {
    if constexpr (direct) {
      return static_cast<std::size_t>(std::ranges::size(range_.get()));
    } else {
      return places_.size();
    }
  }

  decltype(auto) operator[](std::size_t i) const {
    if constexpr (direct) {
      return std::ranges::begin(range_.get())[static_cast<std::ranges::range_difference_t<R>>(i)];
    } else {
      return *places_[i];
    }
  }

 private:
  void index() {
    if constexpr (!direct) {
      auto& range = range_.get();
      for (auto it = std::ranges::begin(range); it != std::ranges::end(range); ++it) {
        places_.push_back(it);
      }
    }
  }

  held_range<R> range_;
  std::vector<std::ranges::iterator_t<R&>> places_;
};

}  // namespace fxgraph::detail
