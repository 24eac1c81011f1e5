#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fxgraph/core/error.hpp>

namespace fxgraph {

/// A type that takes numbers one at a time through `add`, and says what they came to in `result()`.
/// The built-in ones also merge: after `a += b`, `a` is as if it had been given the numbers of
/// both.
template <class A, class Number>
concept accumulator = std::copy_constructible<A> && requires(A& a, const Number& number) {
  a.add(number);
  std::as_const(a).result();
};

/// The built-in accumulators, and their results.
namespace accumulators {

/// An accumulator of how many numbers there were.
struct count {
  std::size_t seen = 0;

  void add(const auto&) { ++seen; }
  void operator+=(const count& other) { seen += other.seen; }
  std::size_t result() const { return seen; }
};

/// An accumulator of the sum. An unsigned sum that would wrap throws `input_error`.
template <class Number = std::uint64_t>
struct sum {
  using number_type = Number;
  Number total{};

  void add(Number number) {
    total += number;
    if (std::unsigned_integral<Number> && total < number) throw input_error("a sum overflows");
  }
  void operator+=(const sum& other) { add(other.total); }
  Number result() const { return total; }
};

/// The result of `min_max`.
template <class Number>
struct extremes {
  Number min{};
  Number max{};

  void fields(auto&& field) const { field("min", min), field("max", max); }
  bool operator==(const extremes&) const = default;
};

/// An accumulator of the least and the greatest number. It gives nothing if there were none.
template <class Number = std::uint64_t>
struct min_max {
  using number_type = Number;
  std::optional<extremes<Number>> seen{};

  void add(Number number) {
    if (!seen) seen = {number, number};
    seen = {std::min(seen->min, number), std::max(seen->max, number)};
  }
  void operator+=(const min_max& other) {
    if (other.seen) add(other.seen->min), add(other.seen->max);
  }
  auto result() const { return seen; }
};

/// The result of `mean`. Without a number to go by, `mean` and `deviation` are NaN.
struct moments {
  std::size_t count = 0;
  double mean = 0;
  double deviation = 0;  ///< Of the population: the variance is divided by `count`.

  void fields(auto&& field) const {
    field("count", count), field("mean", mean), field("deviation", deviation);
  }
};

/// An accumulator of mean and deviation, in constant memory. It sums squared distances from the
/// running mean (Welford), since a plain sum of squares loses a small spread around a large mean.
class mean {
 public:
  using number_type = double;

  void add(double number) { merge(1, number, 0); }
  void operator+=(const mean& other) {
    if (other.count_ > 0) merge(other.count_, other.mean_, other.squares_);
  }
  moments result() const {  // The builtins spare every user <cmath>.
    if (count_ == 0) return {0, __builtin_nan(""), __builtin_nan("")};
    return {count_, mean_, __builtin_sqrt(squares_ / static_cast<double>(count_))};
  }

 private:
  void merge(std::size_t more, double their_mean, double their_squares) {
    const double distance = their_mean - mean_;
    const double share = static_cast<double>(more) / static_cast<double>(count_ + more);
    squares_ += their_squares + distance * distance * share * static_cast<double>(count_);
    mean_ += distance * share;
    count_ += more;
  }

  std::size_t count_ = 0;
  double mean_ = 0;
  double squares_ = 0;
};

/// A number with its name, as `top` lists it.
template <class Number>
struct ranked {
  std::string name{};
  Number value{};

  void fields(auto&& field) const { field("name", name), field("value", value); }
  bool operator==(const ranked&) const = default;
};

/// An accumulator of the `k` greatest numbers with their names. The greatest comes first; of
/// equals, the earliest. O(k) memory. A number that does not make the list costs one comparison,
/// and one that does costs O(k).
template <class Number = std::uint64_t>
class top {
 public:
  using number_type = Number;

  explicit top(std::size_t k) : k_(k) {}

  void add(Number number, std::string_view name = {}) {
    if (best_.size() == k_) {
      if (k_ == 0 || !(best_.back().value < number)) return;
      best_.pop_back();
    }
    const auto stays_ahead = [&](const auto& other) { return !(other.value < number); };
    best_.insert(std::partition_point(best_.begin(), best_.end(), stays_ahead),
                 {std::string(name), number});
  }
  void operator+=(const top& other) {
    for (const auto& [name, value] : other.result()) add(value, name);
  }
  std::vector<ranked<Number>> result() const { return best_; }

 private:
  std::size_t k_;
  std::vector<ranked<Number>> best_;
};

/// One bin of a `histogram`: the numbers from `from` up to, but without, `to`. The first and last
/// bins have an open end.
template <class Number>
struct bin {
  std::optional<Number> from{};
  std::optional<Number> to{};
  std::size_t count = 0;

  void fields(auto&& field) const { field("from", from), field("to", to), field("count", count); }
  bool operator==(const bin&) const = default;
};

/// An accumulator of counts in the bins that `edges` part. With n edges there are n + 1 bins, so no
/// number is lost. O(log n) a number. Throws `input_error` if the edges do not rise, or differ in a
/// merge.
template <class Number = std::uint64_t>
class histogram {
 public:
  using number_type = Number;

  explicit histogram(std::initializer_list<std::type_identity_t<Number>> edges)
      : histogram(std::vector<Number>(edges)) {}
  explicit histogram(std::vector<Number> edges)
      : edges_(std::move(edges)), counts_(edges_.size() + 1) {
    for (std::size_t i = 1; i < edges_.size(); ++i) {
      if (!(edges_[i - 1] < edges_[i])) throw input_error("a histogram's edges must rise");
    }
  }

  void add(Number number) {
    const auto above = std::upper_bound(edges_.begin(), edges_.end(), number);
    ++counts_[static_cast<std::size_t>(above - edges_.begin())];
  }
  void operator+=(const histogram& other) {
    if (edges_ != other.edges_) throw input_error("histograms with different edges do not merge");
    for (std::size_t i = 0; i < counts_.size(); ++i) counts_[i] += other.counts_[i];
  }
  std::vector<bin<Number>> result() const {
    std::vector<bin<Number>> bins(counts_.size());
    for (std::size_t i = 0; i < bins.size(); ++i) bins[i].count = counts_[i];
    for (std::size_t i = 0; i < edges_.size(); ++i) bins[i].to = bins[i + 1].from = edges_[i];
    return bins;
  }

 private:
  std::vector<Number> edges_;
  std::vector<std::size_t> counts_;
};

}  // namespace accumulators
}  // namespace fxgraph
