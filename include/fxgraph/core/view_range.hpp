#pragma once

#include <cstddef>
#include <iterator>
#include <ranges>
#include <type_traits>
#include <utility>

namespace fxgraph {
namespace detail {

/// Refers to a range if `R` is a reference, and owns it otherwise.
template <class R>
class held_range {
 public:
  explicit held_range(R&& range) : range_(std::move(range)) {}
  R& get() const { return range_; }

 private:
  // Views such as filter cache their begin, and so are never const.
  mutable std::remove_const_t<R> range_;
};

template <class R>
class held_range<R&> {
 public:
  explicit held_range(R& range) : range_(&range) {}
  R& get() const { return *range_; }

 private:
  R* range_;
};

}  // namespace detail

/// A range of ids, seen as views of the nodes or values that they name. It allocates nothing.
template <class View, class Ids>
class view_range {
  using graph_type = View::graph_type;
  using id_iterator = std::ranges::iterator_t<Ids&>;
  using id_sentinel = std::ranges::sentinel_t<Ids&>;

 public:
  class iterator {
   public:
    using value_type = View;
    using reference = View;
    using difference_type = std::ptrdiff_t;
    using iterator_category = std::forward_iterator_tag;

    iterator() = default;
    iterator(const graph_type* graph, id_iterator at) : graph_(graph), at_(std::move(at)) {}

    View operator*() const { return View(*graph_, static_cast<std::size_t>(*at_)); }
    iterator& operator++() {
      ++at_;
      return *this;
    }
    iterator operator++(int) { return {graph_, at_++}; }
    bool operator==(const iterator& other) const { return at_ == other.at_; }
    bool reached(const id_sentinel& end) const { return at_ == end; }

   private:
    const graph_type* graph_ = nullptr;
    id_iterator at_{};
  };

  struct sentinel {
    id_sentinel end{};
    bool operator==(const iterator& it) const { return it.reached(end); }
  };

  view_range(const graph_type& graph, Ids&& ids) : graph_(&graph), ids_(std::forward<Ids>(ids)) {}

  iterator begin() const { return {graph_, std::ranges::begin(ids_.get())}; }
  auto end() const {
    if constexpr (std::same_as<id_iterator, id_sentinel>) {
      return iterator(graph_, std::ranges::end(ids_.get()));
    } else {
      return sentinel{std::ranges::end(ids_.get())};
    }
  }

  /// Constant time if the ids are a sized range, and linear otherwise.
  std::size_t size() const { return static_cast<std::size_t>(std::ranges::distance(ids_.get())); }
  bool empty() const { return begin() == end(); }

  /// Constant time if the ids have random access. Requires `index < size()`.
  View operator[](std::size_t index) const {
    const auto steps = static_cast<std::iter_difference_t<id_iterator>>(index);
    return *iterator(graph_, std::ranges::next(std::ranges::begin(ids_.get()), steps));
  }

 private:
  const graph_type* graph_;
  detail::held_range<Ids> ids_;
};

namespace detail {

template <class View, class Ids>
view_range<View, Ids> as_views(const typename View::graph_type& graph, Ids&& ids) {
  return {graph, std::forward<Ids>(ids)};
}

}  // namespace detail
}  // namespace fxgraph
