#pragma once

#include <concepts>
#include <cstdint>
#include <string_view>
#include <tuple>
#include <utility>

#include <fxgraph/analysis/accumulators.hpp>
#include <fxgraph/analysis/analyzer.hpp>
#include <fxgraph/analysis/serialized_size.hpp>

namespace fxgraph {

/// A struct with `on_sample(sample)` and `result()`. It measures what a model produces as it runs,
/// such as compressed features, where an `analyzer` measures the model.
template <class A, class Sample>
concept sample_analyzer = std::copy_constructible<A> && detail::gives_result<A> &&
                          requires(A& a, const Sample& sample) { a.on_sample(sample); };

/// A unit for the sizes of samples. Each is 1,024 of the one before.
enum class size_unit : std::uint32_t { B = 1, KB = 1U << 10, MB = 1U << 20 };

/// The name of a unit: "B", "KB" or "MB".
constexpr std::string_view name_of(size_unit unit) {
  if (unit == size_unit::B) return "B";
  return unit == size_unit::KB ? "KB" : "MB";
}

/// Sets `unit` from its name in a configuration. Throws `input_error` unless that is B, KB or MB.
inline void parse_setting(std::string_view name, size_unit& unit) {
  for (const size_unit listed : {size_unit::B, size_unit::KB, size_unit::MB}) {
    if (name != name_of(listed)) continue;
    unit = listed;
    return;
  }
  throw input_error("'", name, "' is not one of: B, KB, MB");
}

/// The count, mean and deviation of some sizes, in one unit.
struct size_summary : accumulators::moments {
  size_unit unit = size_unit::KB;

  void fields(auto&& field) const { field("unit", unit), moments::fields(field); }
};

/// A sample analyzer of the mean and deviation of sizes that are given in bytes.
struct file_size_accumulator {
  static constexpr std::string_view key = "FileSizeAccumulator";
  static constexpr std::string_view summary = "Mean and deviation of given sizes";

  size_unit unit = size_unit::KB;
  accumulators::mean sizes{};

  void settings(auto&& setting) { setting("unit", unit); }

  template <class Size>
    requires std::constructible_from<double, const Size&>
  void on_sample(const Size& bytes) {
    sizes.add(static_cast<double>(bytes) / static_cast<double>(unit));
  }
  size_summary result() const { return {sizes.result(), unit}; }
};

/// A sample analyzer of the mean and deviation of the samples' `serialized_size`.
struct file_size_analyzer {
  static constexpr std::string_view key = "FileSizeAnalyzer";
  static constexpr std::string_view summary = "Mean and deviation of the samples' sizes";

  file_size_analyzer() = default;
  explicit file_size_analyzer(size_unit unit) : sizes_{unit} {}

  void settings(auto&& setting) { sizes_.settings(setting); }
  void on_sample(const serializable auto& sample) { sizes_.on_sample(serialized_size(sample)); }
  size_summary result() const { return sizes_.result(); }

 private:
  file_size_accumulator sizes_;
};

/// Sample analyzers behind a switch, to keep in a model's class or inherit from. It starts off, and
/// `analyze` then costs one branch.
template <class... Analyzers>
class analyzable {
 public:
  explicit analyzable(Analyzers... analyzers) : fresh_(std::move(analyzers)...), running_(fresh_) {}

  void activate() { is_active_ = true; }
  void deactivate() { is_active_ = false; }
  bool is_active() const { return is_active_; }

  template <class Sample>
  void analyze(const Sample& sample) {
    constexpr bool fits = (sample_analyzer<Analyzers, Sample> && ...);
    static_assert(fits,
                  "fxgraph: an analyzer does not take this sample. It needs on_sample and "
                  "result(); for the size of your own type, specialise fxgraph::sample_traits.");
    if constexpr (fits) {
      if (is_active_) std::apply([&](auto&... each) { (each.on_sample(sample), ...); }, running_);
    }
  }

  /// A tuple of the results so far, or the result itself for a single analyzer.
  auto summarize() const {
    return std::apply([](const auto&... each) { return detail::results_of(each...); }, running_);
  }

  /// Forgets the samples. The settings and the switch stay.
  void clear() { running_ = fresh_; }

 private:
  std::tuple<Analyzers...> fresh_;
  std::tuple<Analyzers...> running_;
  bool is_active_ = false;
};

/// A type that can be switched, summarised and cleared as an `analyzable` can.
template <class T>
concept is_analyzable = requires(T& object) {
  object.activate();
  object.deactivate();
  object.summarize();
  object.clear();
};

}  // namespace fxgraph
